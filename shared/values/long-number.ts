import { compareNumber } from "lossless-json";

/** A number that a JavaScript number would round, such as the id 8202522731445525542, kept as it was written. */
export class LongNumber {
  /** How many were handed to `JSON.stringify`, which can only write them as text. `stringifyJson` watches it. */
  static stringified = 0;

  constructor(readonly digits: string) {}

  toString(): string {
    return this.digits;
  }

  toJSON(): string {
    LongNumber.stringified++;
    return this.digits;
  }
}

export type Numeric = number | LongNumber;

export function isNumeric(value: unknown): value is Numeric {
  return typeof value === "number" || value instanceof LongNumber;
}

/** The value of a JSON number: an ordinary number if it prints as the same value, and stays clear of rounded integers. */
export function parseNumber(digits: string): Numeric {
  const value = Number(digits);
  if (/^-?\d+$/.test(digits)) return Number.isSafeInteger(value) ? value : new LongNumber(digits);
  return Number.isFinite(value) && compareNumber(digits, String(value)) === 0 ? value : new LongNumber(digits);
}

export function compareNumbers(a: Numeric, b: Numeric): number {
  return typeof a === "number" && typeof b === "number" ? Math.sign(a - b) : compareNumber(String(a), String(b));
}
