import { InvalidArgumentError } from "commander";
import { DURATION_PATTERN, parseDuration } from "../../shared/values/duration.ts";

export function integer(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

export const port = integer(0, 65_535);

export function duration(text: string): number {
  if (DURATION_PATTERN.test(text)) return parseDuration(text);
  throw new InvalidArgumentError("Give a duration such as 15s, 5m, 6h or 2d.");
}

const ISO_TIME = /^\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/;

export function time(text: string): number {
  if (ISO_TIME.test(text) && !Number.isNaN(Date.parse(text))) return Date.parse(text);
  throw new InvalidArgumentError("Give a time with its zone, such as 2027-01-04T08:00:00Z.");
}

export function httpUrl(text: string): string {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return text.replace(/\/+$/, "");
  throw new InvalidArgumentError("Give an address such as http://127.0.0.1:4100.");
}

/** A duration stays one, since it counts back from the server's time. */
export function since(text: string): string {
  if (DURATION_PATTERN.test(text)) return text;
  if (/^\d{4}-/.test(text)) return new Date(time(text)).toISOString();
  throw new InvalidArgumentError("Give a duration such as 2d, or a time such as 2027-01-04T08:00:00Z.");
}

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
