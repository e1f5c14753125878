import { digest } from "../values/digest.ts";
import type { SourceFile } from "../values/file.ts";

/** The files that the filter left out of a listing. They stay in the folder, so every later listing meets them too. */
export interface Discards {
  count: number;
  /** Of their versions, in any order. */
  checksum: number;
}

export function withDiscard(discards: Discards | undefined, { url, version }: SourceFile): Discards {
  const { count = 0, checksum = 0 } = discards ?? {};
  return { count: count + 1, checksum: checksum ^ Number.parseInt(digest([url, version], 8), 16) };
}

/** Only a new one is data received. If the old ones counted, they would excuse a dead destination for ever. */
export function hasNewDiscard(now: Discards | undefined, before: Discards | "unknown" | undefined): boolean {
  if (now === undefined || before === "unknown") return false;
  return before === undefined || (now.count >= before.count && now.checksum !== before.checksum);
}
