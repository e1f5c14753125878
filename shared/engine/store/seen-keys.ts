import type { Key } from "../../ports/table.ts";
import type { Layer } from "../../rules/order.ts";
import { digest } from "../../values/digest.ts";
import type { SourceFile } from "../../values/file.ts";
import type { Core } from "../host.ts";
import type { Run } from "../runs/run.ts";
import { Records } from "./records.ts";

/** A polled key has had its run, or was in the baseline. `pass` is the reading of the source that stored it. */
export const seenKeys = new Records<{ pass: number; layer?: Layer | undefined }>();

/** The run that last took a version of a file. Null if the file was only seen, in a watched folder's baseline. */
export type SeenFile = {
  chain: string;
  retryNumber: number;
  /** When it took the file, which for a held run is long after it was created. */
  order: string;
  /** Where it is in the chain's plan. Stored format 1 did not say. */
  page?: number;
  /** The file was seen to leave its watched folder, so its return is an event. */
  left?: true;
  /** Its chain could not remove it, and listings pass it over until that chain is resolved. */
  withheld?: true;
} | null;

export const seenFiles = new Records<SeenFile>();

/** Marks last as long as their automation. `id` is a digest, whose first digit spreads them over 16 partitions. */
export function seenKey(incarnation: string, id: string): Key {
  return { partition: `mark#${incarnation}#${id[0]}`, sort: id };
}

/** A poll marks a key after it has stored the run. If it dies in between, the run must not expire before the mark exists. */
export async function markKeyOf(core: Core, { incarnation, chain, unmarked }: Run): Promise<void> {
  if (unmarked === undefined) return;
  await seenKeys.update(core, seenKey(incarnation, chain), (mark) => (mark ? undefined : { pass: unmarked }));
}

export function seenPartitions(incarnation: string): string[] {
  return [..."0123456789abcdef"].map((digit) => seenKey(incarnation, digit).partition);
}

export function fileId({ url, version }: SourceFile): string {
  return digest(["file", url, version]);
}
