import { invalidField } from "../../values/refusal.ts";

/** Opaque to callers, so that what it holds can change. */
export function toCursor(position: string): string {
  return Buffer.from(`after ${position}`).toString("base64url");
}

export function fromCursor(cursor: string | undefined, form = /^[\x21-\x7e]{1,200}$/): string | undefined {
  if (cursor === undefined) return undefined;
  const text = Buffer.from(cursor, "base64url").toString();
  const position = text.slice("after ".length);
  if (text.startsWith("after ") && form.test(position)) return position;
  throw invalidField("cursor", "must be the `next` of an earlier answer from this list");
}

/** Takes one more entry than `limit`, which tells whether there is a next page. */
export function pageOf<Entry extends { sort: string }>(
  entries: Entry[],
  limit: number,
): { shown: Entry[]; next: string | null } {
  const shown = entries.slice(0, limit);
  const last = shown.at(-1);
  return { shown, next: last && entries.length > limit ? toCursor(last.sort) : null };
}
