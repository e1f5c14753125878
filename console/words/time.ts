import { DAY, HOUR, MINUTE, SECOND } from "../../shared/values/duration.ts";

const UNITS: [name: string, size: number][] = [
  ["d", DAY],
  ["h", HOUR],
  ["m", MINUTE],
  ["s", SECOND],
];

/** A length of time in its two largest units: `2h 10m`. */
export function span(ms: number): string {
  const index = UNITS.findIndex(([, size]) => ms >= size);
  const [major, minor] = [UNITS[index], UNITS[index + 1]];
  if (!major) return `${Math.round(ms)}ms`;
  const rest = minor ? Math.floor((ms % major[1]) / minor[1]) : 0;
  return `${Math.floor(ms / major[1])}${major[0]}${rest > 0 ? ` ${rest}${minor?.[0]}` : ""}`;
}

/** `5m ago` or `in 1m 30s`. Seconds matter in a countdown, but in the past they only make the page restless. */
export function relative(time: string, now: number): string {
  const ahead = Date.parse(time) - now;
  if (ahead >= SECOND) return `in ${span(ahead < 10 * MINUTE ? ahead : Math.round(ahead / MINUTE) * MINUTE)}`;
  if (ahead > -SECOND) return "just now";
  return `${span(-ahead < MINUTE ? -ahead : Math.floor(-ahead / MINUTE) * MINUTE)} ago`;
}

/** For something that is yet to happen, and may be a little overdue. */
export function upcoming(time: string, now: number): string {
  return Date.parse(time) - now < SECOND ? "shortly" : relative(time, now);
}

const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
const tick = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});

export function absolute(time: string): string {
  return moment.format(new Date(time));
}

export function axisLabel(time: number): string {
  return tick.format(time);
}
