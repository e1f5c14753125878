import type { Key } from "../../../ports/table.ts";
import { TO_FORMAT_2 } from "./format-2.ts";

/** Stored with every record. A release that changes what a record holds raises it, and adds a step below. */
export const FORMAT = 2;

/** By the format that they lead to, and then by kind of record. A kind that is not named has not changed. */
const MIGRATIONS: Record<number, Record<string, (value: never, key: Key) => unknown>> = { 2: TO_FORMAT_2 };

/** Records are migrated as they are read, and stored in the new format with their next write. */
export function migrate(key: Key, format: number, stored: unknown): unknown {
  if (format > FORMAT) {
    throw new Error(`A record has format ${format}, and this release reads up to ${FORMAT}. Upgrade Mulligan.`);
  }
  let value = stored;
  for (let next = format + 1; next <= FORMAT; next++) {
    const step = MIGRATIONS[next]?.[kindOf(key)];
    if (step) value = step(value as never, key);
  }
  return value;
}

function kindOf({ partition }: Key): string {
  return partition.split("#", 1)[0] as string;
}
