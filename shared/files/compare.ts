import { createHash } from "node:crypto";
import type { CallContext } from "../calls/context.ts";
import type { Bytes, FileEntry, FileStore } from "../ports/file-store.ts";
import { checkStreamable, inTime } from "./time-limit.ts";

export async function sha256(bytes: Bytes): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of bytes) hash.update(chunk);
  return hash.digest("hex");
}

export function sha256OfFile(store: FileStore, file: FileEntry, context: CallContext): Promise<string> {
  checkStreamable(file.size, context);
  return sha256(inTime(store.read(file), context));
}
