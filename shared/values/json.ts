import { parse as parseExactly, stringify as stringifyExactly } from "lossless-json";
import { Failure } from "./failure.ts";
import { LongNumber, parseNumber } from "./long-number.ts";

export type Json = null | boolean | number | LongNumber | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export const MAX_NESTING = 200;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof LongNumber);
}

/**
 * Like `JSON.parse`, but no number loses a digit. Throws an `invalid` failure that names line and cause.
 * Mulligan's own records and answers wrap data that may already be at the limit: read those with `Infinity`.
 */
export function parseJson(source: string, maxNesting = MAX_NESTING): Json {
  const text = source.startsWith("\uFEFF") ? source.slice(1) : source;
  if (!survey(text, maxNesting).hasLongNumber) {
    try {
      return JSON.parse(text);
    } catch {
      // The native message has no position and quotes the text, which may hold a secret. The parser below does better.
    }
  }
  try {
    return parseExactly(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue }) as Json;
  } catch (error) {
    const [, cause = "unreadable", position = 0] = /^(.*) at position (\d+)$/s.exec((error as Error).message) ?? [];
    throw new Failure("invalid", `not valid JSON at ${place(text, Number(position))}: ${cause}`);
  }
}

/** Like `JSON.stringify`, but long numbers are written as numbers, and `undefined` as null. */
export function stringifyJson(value: unknown, indent?: number): string {
  const before = LongNumber.stringified;
  const text = JSON.stringify(value, null, indent) ?? "null";
  return LongNumber.stringified === before ? text : (stringifyExactly(value, undefined, indent, AS_DIGITS) as string);
}

/** The same text for the same value, whatever the order of its keys. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (!isJsonObject(value)) return stringifyJson(value);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  const members = keys.sort().map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`);
  return `{${members.join(",")}}`;
}

/** A value as it reads inside a longer string: text as it is, anything else as JSON. */
export function toText(value: Json): string {
  return typeof value === "string" ? value : stringifyJson(value);
}

const AS_DIGITS = [{ test: (value: unknown) => value instanceof LongNumber, stringify: String }];
const NUMBER = /\d+(?:\.\d+)?([eE][+-]?\d+)?/y;

/** One quick pass that refuses deep nesting before anything is built, and tells whether the native parser will do. */
function survey(text: string, maxNesting: number): { hasLongNumber: boolean } {
  let depth = 0;
  let hasLongNumber = false;
  for (let at = 0; at < text.length; at++) {
    const char = text[at] as string;
    if (char === '"') {
      at = closingQuote(text, at);
    } else if (char === "{" || char === "[") {
      if (++depth > maxNesting) {
        throw new Failure("invalid", `JSON nesting is deeper than the limit of ${maxNesting} at ${place(text, at)}`);
      }
    } else if (char === "}" || char === "]") {
      depth--;
    } else if (char >= "0" && char <= "9" && !hasLongNumber) {
      NUMBER.lastIndex = at;
      const [digits, exponent] = NUMBER.exec(text) as RegExpExecArray;
      // A double holds any 15 digits.
      if (digits.length > 15 || exponent) hasLongNumber = parseNumber(digits) instanceof LongNumber;
      at += digits.length - 1;
    }
  }
  return { hasLongNumber };
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

function place(text: string, position: number): string {
  const lines = text.slice(0, position).split("\n");
  return `line ${lines.length}, column ${(lines.at(-1) as string).length + 1}`;
}
