import { Readable } from "node:stream";
import type { ActionContext } from "../calls/context.ts";
import { openItemFile } from "./open.ts";
import { checkStreamable, inTime } from "./time-limit.ts";

/** The item's bytes. If the file changes meanwhile, the stream fails short of its end, so no receiver takes it. */
export async function readItemFile(context: ActionContext): Promise<{ size: number; stream: Readable }> {
  const { store, file } = await openItemFile(context);
  checkStreamable(file.size, context);
  await store.check(file);
  return { size: file.size, stream: Readable.from(inTime(store.read(file), context), { objectMode: false }) };
}
