import { DAY, SECOND } from "../values/duration.ts";
import type { Json } from "../values/json.ts";

const ISO_TIME = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?$/;

/** A number this little ahead of the present is taken for a time. Further off, it is more likely an id. */
const EPOCH_REACH = 366 * DAY;

/** Which of two pages' cursors a poll keeps. */
export function laterCursor(kept: Json | undefined, found: Json | undefined, newestFirst: boolean): Json | undefined {
  if (kept === undefined || found === undefined) return kept ?? found;
  const [keptTime, foundTime] = [isoTime(kept), isoTime(found)];
  if (keptTime !== null && foundTime !== null) return foundTime > keptTime ? found : kept;
  return newestFirst ? kept : found;
}

/** One item dated in the future must not hide all that arrives before then. The cursor keeps its form. */
export function notPastPresent(cursor: Json, now: number): Json {
  const time = isoTime(cursor);
  if (typeof cursor === "string" && time !== null) return time > now ? inFormOf(cursor, now) : cursor;

  const number = typeof cursor === "string" && /^\d+(\.\d+)?$/.test(cursor) ? Number(cursor) : cursor;
  if (typeof number !== "number") return cursor;
  const unit = [SECOND, 1].find((unit) => number * unit > now && number * unit < now + EPOCH_REACH);
  if (unit === undefined) return cursor;
  const present = Math.floor(now / unit);
  return typeof cursor === "string" ? String(present) : present;
}

/** A time without a zone is read as UTC, so that every host reads it alike. */
function isoTime(value: Json): number | null {
  const match = typeof value === "string" ? ISO_TIME.exec(value) : null;
  if (!match) return null;
  const time = Date.parse(match[0].replace(" ", "T") + (match[1] && !match[4] ? "Z" : ""));
  return Number.isNaN(time) ? null : time;
}

function inFormOf(example: string, now: number): string {
  const [, clock, , fraction, zone] = ISO_TIME.exec(example) ?? [];
  const iso = new Date(now).toISOString();
  if (!clock) return iso.slice(0, 10);
  return `${iso.slice(0, 10)}${clock[0]}${iso.slice(11, fraction ? 23 : 19)}${zone ? "Z" : ""}`;
}
