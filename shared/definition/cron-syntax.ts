import { Failure } from "../values/failure.ts";

export interface Cron {
  minutes: number[];
  hours: number[];
  /** Reads the date in UTC. */
  matchesDay(date: Date): boolean;
}

interface Field {
  name: string;
  min: number;
  max: number;
  words?: string[];
}

const MINUTE: Field = { name: "minute", min: 0, max: 59 };
const HOUR: Field = { name: "hour", min: 0, max: 23 };
const DAY: Field = { name: "day of month", min: 1, max: 31 };
const MONTH: Field = {
  name: "month",
  min: 1,
  max: 12,
  words: "jan feb mar apr may jun jul aug sep oct nov dec".split(" "),
};
const WEEKDAY: Field = { name: "day of week", min: 0, max: 7, words: "sun mon tue wed thu fri sat".split(" ") };

/** Reads five-field Unix cron. Throws an `invalid` failure that names the field at fault. */
export function parseCron(pattern: string): Cron {
  const texts = pattern.trim().toLowerCase().split(/\s+/);
  if (texts.length !== 5) {
    throw new Failure(
      "invalid",
      "must have five fields (minute, hour, day of month, month, day of week), as in 30 2 * * mon-fri",
    );
  }
  const [minute, hour, day, month, weekday] = texts as [string, string, string, string, string];
  const [minutes, hours, days, months] = [
    valuesOf(minute, MINUTE),
    valuesOf(hour, HOUR),
    valuesOf(day, DAY),
    valuesOf(month, MONTH),
  ];
  const weekdays = valuesOf(weekday, WEEKDAY).map((value) => value % 7);
  // As in Unix: when both kinds of day are given, either will do.
  const eitherDay = !day.startsWith("*") && !weekday.startsWith("*");
  return {
    minutes,
    hours,
    matchesDay(date) {
      const [byDay, byWeekday] = [days.includes(date.getUTCDate()), weekdays.includes(date.getUTCDay())];
      return months.includes(date.getUTCMonth() + 1) && (eitherDay ? byDay || byWeekday : byDay && byWeekday);
    },
  };
}

function valuesOf(text: string, field: Field): number[] {
  const { name, min, max, words } = field;
  const values = new Set<number>();
  for (const term of text.split(",")) {
    const [matched, first, last, step] = /^(?:\*|(\w+)(?:-(\w+))?)(?:\/([1-9]\d*))?$/.exec(term) ?? [];
    const from = first === undefined ? min : numberOf(first, field);
    let to = last !== undefined ? numberOf(last, field) : first === undefined || step ? max : from;
    // Sunday is both 0 and 7, so that fri-sun is a range.
    if (field === WEEKDAY && to === 0 && from > 0) to = 7;
    if (!matched || !(min <= from && from <= to && to <= max) || Number(step) > max + 1) {
      const named = words ? ` or ${words[0]} to ${words.at(-1)}` : "";
      const allowed = `${min} to ${max}${named}, a rising range a-b, *, a step such as */2, or a list of these`;
      throw new Failure("invalid", `the ${name} cannot be ${JSON.stringify(term)}; it may be ${allowed}`);
    }
    for (let value = from; value <= to; value += Number(step ?? 1)) values.add(value);
  }
  return [...values].sort((a, b) => a - b);
}

function numberOf(word: string, { min, words = [] }: Field): number {
  if (words.includes(word)) return min + words.indexOf(word);
  return /^\d+$/.test(word) ? Number(word) : Number.NaN;
}
