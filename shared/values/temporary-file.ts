import { posix } from "node:path";
import { digest } from "./digest.ts";

/** Where a transfer writes before its file takes its name. It is in the same folder, so that renaming is atomic. */
export function temporaryPath(path: string, transferId: string): string {
  return posix.join(posix.dirname(path), `.mulligan-${digest([transferId])}.tmp`);
}

export function isTemporary(path: string): boolean {
  return /(^|\/)\.mulligan-[0-9a-f]{24}\.tmp$/.test(path);
}
