import { DAY, HOUR, MINUTE, SECOND } from "../../shared/values/duration.ts";

const UNITS = [
  ["d", DAY],
  ["h", HOUR],
  ["m", MINUTE],
  ["s", SECOND],
] as const;

/** The two largest units that are not zero: `2d 3h`, `1m 45s`. */
export function roughly(ms: number): string {
  if (ms < SECOND) return ms > 0 ? `${Math.round(ms)}ms` : "0s";
  const parts = UNITS.flatMap(([unit, size], index) => {
    const amount = Math.floor((ms % (UNITS[index - 1]?.[1] ?? Infinity)) / size);
    return amount > 0 ? `${amount}${unit}` : [];
  });
  return parts.slice(0, 2).join(" ");
}

export function relative(time: string, now: number): string {
  const ahead = Date.parse(time) - now;
  if (Math.abs(ahead) < SECOND) return "now";
  return ahead > 0 ? `in ${roughly(ahead)}` : `${roughly(-ahead)} ago`;
}

export const toSecond = (time: string): string => time.replace(/\.\d+Z$/, "Z");

export const moment = (time: string, now: number): string => `${toSecond(time)} (${relative(time, now)})`;

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** The token is in the fragment, which a browser sends to no server. */
export const consoleLink = (url: string, token: string): string => `${url}/#token=${encodeURIComponent(token)}`;
