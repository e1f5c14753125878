import { crc32 } from "node:zlib";
import type { Wake } from "../../ports/queue.ts";
import type { Key } from "../../ports/table.ts";
import { MINUTE } from "../../values/duration.ts";

export const DUE_PARTITION = "due";

/** How long a wake-up has to arrive before the sweeper takes it for lost. */
export const GRACE_MS = 5 * MINUTE;

/** How far the sweeper moves what it wakes, so that a backlog is not queued again every minute. */
export const SWEPT_MS = 10 * MINUTE;

/** Whatever is being worked on, or should be, is due within this. */
export const IN_HAND_MS = GRACE_MS + SWEPT_MS;

/** By then whoever was at work has ended, with time to spare. */
export const LONGEST_INVOCATION_MS = 20 * MINUTE;

const TIME_DIGITS = 14;

/** Ends the entry of a record that should be in hand already, as against one that waits for its time. */
export const IN_HAND_MARK = "!";

export function dueEntry(key: Key, due: number, isInHand: boolean): Key {
  const time = String(Math.ceil(due)).padStart(TIME_DIGITS, "0");
  const tieBreaker = crc32(key.partition + key.sort)
    .toString(16)
    .padStart(8, "0");
  return {
    partition: DUE_PARTITION,
    sort: time + tieBreaker + (isInHand ? IN_HAND_MARK : ""),
  };
}

export function dueTime(sort: string): number {
  return Number(sort.slice(0, TIME_DIGITS));
}

/** The due time of work that is wanted now. An earlier one stands while it can, since moving it costs two writes. */
export function fallbackTime(previous: number | undefined, now: number): number {
  return previous !== undefined && previous > now && previous <= now + IN_HAND_MS ? previous : now + GRACE_MS;
}

/** A partition reads `kind#owner…`, and owners share the workers fairly. */
export function wakeFor(key: Key, delayMs = 0): Wake {
  return { key, group: key.partition.split("#")[1] ?? key.partition, delayMs: Math.max(0, delayMs) };
}
