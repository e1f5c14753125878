import type { SourceFile } from "../values/file.ts";

/** The files that the filter left out of a listing. They stay in the folder, so every later listing meets them too. */
export interface Discards {
  count: number;
  newest: number;
}

export function withDiscard(discards: Discards | undefined, { modifiedAt }: SourceFile): Discards {
  return { count: (discards?.count ?? 0) + 1, newest: Math.max(discards?.newest ?? modifiedAt, modifiedAt) };
}

/** Only a new one is data received. If the old ones counted, they would excuse a dead destination for ever. */
export function hasNewDiscard(now: Discards | undefined, before: Discards | undefined): boolean {
  return now !== undefined && (before === undefined || now.count > before.count || now.newest > before.newest);
}
