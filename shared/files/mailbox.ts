import type { ActionContext, ActionResult, CallContext } from "../calls/context.ts";
import { Spool } from "../formats/spool.ts";
import type { Bytes, FileEntry, Transfer } from "../ports/file-store.ts";
import { Failure, markUnsent, orFailure } from "../values/failure.ts";
import { temporaryPath } from "../values/file.ts";
import { below, isSftp, parseLocation, showLocation } from "../values/location.ts";
import type { Destination } from "./destination.ts";
import { type ItemFile, openItemFile } from "./open.ts";
import type { Placed } from "./place.ts";
import { progressOf, saveProgress } from "./progress.ts";
import { inTime } from "./read.ts";

// Some SFTP servers, those of banks above all, are mailboxes: a file is gone once it has been opened.
// Nothing tells one in advance, so every SFTP source is read once, and what was read is never thrown away.

/** Half of what Lambda has for temporary files. */
const MAX_SPOOLED_BYTES = 256e6;

const USED_UP = "The file has left the server, which may give each file only once";

/** To be asked once the file has been read. */
export async function wasUsedUp({ store, file }: ItemFile): Promise<boolean> {
  return isSftp(store.folder) && (await store.stat(file.path)) === null;
}

/** Throws if an earlier attempt used the file up and then failed, or may have and then died. */
export async function checkNotUsedUp(item: ItemFile, context: ActionContext): Promise<void> {
  const progress = progressOf(context);
  const noted = progress?.stage === "used up" ? progress.message : undefined;
  if ((noted === undefined && !context.followsCrash) || !(await wasUsedUp(item))) return;
  const message = noted ?? `A worker stopped, perhaps while it read the file. ${USED_UP}`;
  if (noted === undefined) await noteUsedUp(context, message);
  throw new Failure("not_found", message);
}

/** Notes it if `read` fails and has used the file up. A retry would take that for a file that has merely left, and succeed. */
export async function notingLoss<T>(item: ItemFile, context: ActionContext, read: () => Promise<T>): Promise<T> {
  const result = await orFailure(read);
  if (!(result instanceof Failure)) return result;
  if ((await orFailure(() => wasUsedUp(item))) !== true) throw result;
  const message = `${result.message}. ${USED_UP}`;
  await noteUsedUp(context, message);
  throw new Failure(result.kind, message, result.details);
}

/** What the action has noted of itself, such as who has got an e-mail, holds if the file is offered again. */
function noteUsedUp(context: ActionContext, message: string): Promise<void> {
  return saveProgress(context, { ...progressOf(context), stage: "used up", message });
}

/** For an action that reads the item's file and leaves no copy. Whatever comes of it, a retry learns who took the file. */
export async function consumingOnce(
  context: ActionContext,
  action: (context: ActionContext) => Promise<ActionResult>,
): Promise<ActionResult> {
  if (!context.file || !isSftp(parseLocation(context.file.url))) return action(context);
  const item = await openItemFile(context).catch(markUnsent);
  await checkNotUsedUp(item, context).catch(markUnsent);
  // A file that has gone before it is opened was taken by somebody else.
  await item.store.check(item.file).catch(markUnsent);
  const latest = { ...context };
  const checkpoint = (state: string): Promise<void> => {
    latest.state = state;
    return context.checkpoint(state);
  };
  const result = await notingLoss(item, latest, () => action({ ...context, checkpoint }));
  const isGone = result.status === "success" && (await orFailure(() => wasUsedUp(item))) === true;
  return isGone ? { ...result, file: null } : result;
}

/** Compares and copies in one reading. Null if the `existing` file, which is of equal size, differs and has to stay. */
export async function placeReadingOnce(
  item: ItemFile,
  destination: Destination,
  existing: FileEntry,
  transfer: Transfer,
  context: CallContext,
): Promise<Placed | null> {
  const source = inTime(item.store.read(item.file), context);
  try {
    const bytes = await unlessSame(source, () => destination.store.read(existing));
    if (!bytes) return { outcome: "same", file: existing };
    if (!transfer.overwrite) return await keepIfUsedUp(item, bytes, destination, transfer);
    const file = await destination.store.write(destination.path, { bytes, size: item.file.size }, transfer);
    return file && { outcome: "written", file };
  } finally {
    await source.return(undefined);
  }
}

/**
 * For a copy that may compare first, or fail to decrypt. What it has read of a file that is then gone is kept as it
 * came, beside the destination.
 */
export async function packReadingOnce(
  item: ItemFile,
  { store, path, location }: Destination,
  transfer: Transfer,
  context: CallContext,
  attempt: (read: () => Bytes) => Promise<Placed>,
): Promise<Placed> {
  const { size, modifiedAt } = item.source;
  if (!isSftp(item.store.folder) || size > MAX_SPOOLED_BYTES) return attempt(() => item.store.read(item.file));
  let spool = undefined as Spool | undefined;
  async function* read(): Bytes {
    spool ??= await Spool.of(inTime(item.store.read(item.file), context));
    yield* spool.read();
  }
  try {
    const placed = await orFailure(() => attempt(read));
    if (!(placed instanceof Failure) && placed.outcome !== "left") return placed;
    const name = keptName(path, modifiedAt);
    const isLost = spool !== undefined && (await wasUsedUp(item));
    if (isLost && (await store.write(name, { bytes: read(), size }, transfer))) {
      const { kind, message } =
        placed instanceof Failure ? placed : new Failure("conflict", `${showLocation(location)} already exists`);
      throw new Failure(kind, `${message}. The new file is kept as ${showLocation(below(store.folder, name))}`);
    }
    if (placed instanceof Failure) throw placed;
    return placed;
  } finally {
    await spool?.close();
  }
}

function keptName(path: string, modifiedAt: number): string {
  return `${path}.${modifiedAt / 1000}.kept`;
}

/** Reads until the two differ, and then gives `source` whole: its start is the same as the other's, which can be read again. */
async function unlessSame(source: AsyncGenerator<Uint8Array>, other: () => Bytes): Promise<Bytes | null> {
  let agreed = 0;
  let ours: Uint8Array = new Uint8Array();

  async function* whole(): Bytes {
    let missing = agreed;
    for await (const chunk of missing > 0 ? other() : []) {
      yield chunk.subarray(0, missing);
      missing -= chunk.length;
      if (missing <= 0) break;
    }
    yield ours;
    yield* source;
  }

  for await (let theirs of other()) {
    while (theirs.length > 0) {
      if (ours.length === 0) ours = (await source.next()).value;
      const length = Math.min(ours.length, theirs.length);
      if (Buffer.compare(ours.subarray(0, length), theirs.subarray(0, length)) !== 0) return whole();
      [ours, theirs, agreed] = [ours.subarray(length), theirs.subarray(length), agreed + length];
    }
  }
  return null;
}

/** Whether the server still has the file shows only when the reading has ended, so until then it is put aside. */
async function keepIfUsedUp(
  item: ItemFile,
  bytes: Bytes,
  { store, path, location }: Destination,
  transfer: Transfer,
): Promise<null> {
  const { size, modifiedAt } = item.source;
  const aside = await orFailure(() =>
    store.write(temporaryPath(path, `aside ${transfer.id}`), { bytes, size }, { ...transfer, overwrite: true }),
  );
  if (!aside || aside instanceof Failure) return null;
  if (!(await wasUsedUp(item))) return store.remove(aside).then(() => null);

  const name = keptName(path, modifiedAt);
  const kept = await store.write(name, { bytes: store.read(aside), size }, transfer);
  if (kept) await store.remove(aside);
  throw new Failure(
    "conflict",
    `${showLocation(location)} already exists with other content. ` +
      `The new file is kept as ${showLocation(below(store.folder, (kept ?? aside).path))}`,
  );
}
