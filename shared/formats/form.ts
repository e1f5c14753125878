import { type Json, type JsonObject, toText } from "../values/json.ts";
import { decodeText } from "./text.ts";

/** A name that comes once gives its value, and a repeated name a list. */
export function groupFields(fields: Iterable<[string, Json]>): JsonObject {
  const groups = new Map<string, Json[]>();
  for (const [name, value] of fields) groups.get(name)?.push(value) ?? groups.set(name, [value]);
  return Object.fromEntries(
    [...groups].map(([name, values]) => [name, values.length > 1 ? values : (values[0] as Json)]),
  );
}

export function parseQuery(query: string): JsonObject {
  return query === "" ? {} : groupFields(new URLSearchParams(query));
}

/** `URLSearchParams` knows only UTF-8, and in a form the charset applies to the escaped bytes as well. */
export function parseForm(
  bytes: Uint8Array,
  charset: string | undefined,
  readValue: (bytes: Uint8Array, charset: string | undefined) => Json = decodeText,
): JsonObject {
  if (bytes.length === 0) return {};
  const decode = (part: string): Json => {
    const raw = part.replace(/\+|%([0-9a-f]{2})/gi, (_, hex = "20") => String.fromCharCode(Number.parseInt(hex, 16)));
    return /[\x80-\xff]/.test(raw) ? readValue(Buffer.from(raw, "latin1"), charset) : raw;
  };
  const text = Buffer.from(bytes)
    .toString("latin1")
    .replace(/^\xef\xbb\xbf|\r?\n$/g, "");
  return groupFields(
    Array.from(text.matchAll(/(?=[^&])([^&=]*)=?([^&]*)/g), ([, name = "", value = ""]) => [
      toText(decode(name)),
      decode(value),
    ]),
  );
}

/** A list repeats its name, and null is left out. An object is one value, as JSON, so that data can add no field. */
export function flattenFields(fields: JsonObject): [string, string][] {
  return Object.entries(fields).flatMap(([name, field]) =>
    (Array.isArray(field) ? field : [field])
      .filter((value) => value !== null && value !== undefined)
      .map((value): [string, string] => [name, toText(value)]),
  );
}

export function encodeForm(fields: JsonObject): string {
  return new URLSearchParams(flattenFields(fields)).toString();
}
