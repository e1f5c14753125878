import type { ActionContext } from "../calls/context.ts";
import type { Bytes, FileEntry, Transfer } from "../ports/file-store.ts";
import { orFailure } from "../values/failure.ts";
import { below, isS3, isSftp, showLocation } from "../values/location.ts";
import { checkFeedsNoTrigger, type Destination } from "./destination.ts";
import { checkNotUsedUp, notingLoss, packReadingOnce, placeReadingOnce } from "./mailbox.ts";
import type { ItemFile } from "./open.ts";
import type { Packing } from "./packing.ts";
import { type IfExists, type Placed, place } from "./place.ts";
import { checkCopyIsNotPlain } from "./plaintext.ts";
import { transferOf } from "./progress.ts";
import { checkStreamable, inTime, isStreamable, sha256OfFile } from "./read.ts";
import { noteDeparture } from "./removal.ts";
import { type Supply, streamed } from "./streamed.ts";

export interface Copy {
  item: ItemFile;
  destination: Destination;
  ifExists: IfExists;
  packing?: Packing | undefined;
  /** Tried first if nothing is in the way. It gives the file at the destination, or null to go on with copying. */
  shortcut?(source: FileEntry): Promise<FileEntry | null>;
}

/** Brings the item's file to its destination, and clears up after earlier attempts at that. */
export async function copyFile(copy: Copy, context: ActionContext): Promise<Placed> {
  const { store, path } = copy.destination;
  const transfer = transferOf(context, copy.ifExists === "overwrite");
  if (!isWithinS3(copy)) {
    await store.discard(path, transfer);
    return attempt(copy, transfer, context);
  }
  // Here the parts of an earlier attempt are of use, so they go only if this one ends without them.
  let placed: Placed | undefined;
  try {
    placed = await attempt(copy, transfer, context);
    return placed;
  } finally {
    const wereUsed = placed?.outcome === "written" || placed?.outcome === "unfinished";
    if (!wereUsed) await orFailure(() => store.discard(path, transfer));
  }
}

async function attempt(copy: Copy, transfer: Transfer, context: ActionContext): Promise<Placed> {
  const { item, destination } = copy;
  const { store, path } = destination;
  await checkNotUsedUp(item, context);
  const source = await item.store.check(item.file);
  const found = await store.stat(path);
  if (found && (await isOwnDestination(copy, source, found, transfer))) return { outcome: "left", file: found };
  await checkFeedsNoTrigger(destination, context);
  await checkCopyIsNotPlain(item, copy.packing, destination);
  const renamed = found ? null : await copy.shortcut?.(source);
  if (renamed) return { outcome: "written", file: renamed };
  if (!found || transfer.overwrite) await noteDeparture(item, destination, context);
  return notingLoss(item, context, () => transferFile(copy, source, found, transfer, context));
}

async function transferFile(
  copy: Copy,
  source: FileEntry,
  found: FileEntry | null,
  transfer: Transfer,
  context: ActionContext,
): Promise<Placed> {
  const { item, destination, ifExists } = copy;
  const { store, path } = destination;
  if (copy.packing) return transferPacked(copy, copy.packing, source, found, transfer, context);
  const comparesOnce = isSftp(item.store.folder) && found?.size === source.size && isStreamable(source.size, context);
  const placed = comparesOnce && (await placeReadingOnce(item, destination, found, transfer, context));
  if (placed) return placed;

  async function isSameAs(existing: FileEntry): Promise<boolean> {
    if (comparesOnce || existing.size !== source.size) return false;
    if (source.contentId !== undefined && existing.contentId === source.contentId) return true;
    if (ifExists === "overwrite" && !isStreamable(source.size, context)) return false;
    return (await sha256OfFile(store, existing, context)) === (await sha256OfFile(item.store, source, context));
  }

  async function write(): Promise<FileEntry | null | "unfinished"> {
    // What was in the way has gone meanwhile.
    if (found && !transfer.overwrite) await noteDeparture(item, destination, context);
    if (isWithinS3(copy) && store.copy) return store.copy(item.store, source, path, transfer);
    checkStreamable(source.size, context);
    const bytes = inTime(item.store.read(source), context);
    return store.write(path, { bytes, size: source.size, mode: source.mode }, transfer);
  }

  return place({ isSameAs, write }, destination, ifExists, found);
}

async function transferPacked(
  { item, destination, ifExists }: Copy,
  packing: Packing,
  source: FileEntry,
  found: FileEntry | null,
  transfer: Transfer,
  context: ActionContext,
): Promise<Placed> {
  checkStreamable(source.size, context);
  async function attemptWith(read: () => Bytes): Promise<Placed> {
    const supply: Supply = { again: "same", open: (use) => use({ bytes: read(), mode: source.mode }) };
    const candidate = streamed(supply, packing, destination, transfer, context);
    const placed = await place(candidate, destination, ifExists, found);
    return placed.outcome === "written" || placed.outcome === "same" ? { ...placed, made: candidate.made } : placed;
  }
  // One that only encrypts never compares, and its source must not be kept in plain.
  const mayComeToNothing = packing.decrypts || (found !== null && !packing.isRandom);
  return mayComeToNothing
    ? packReadingOnce(item, destination, transfer, context, attemptWith)
    : attemptWith(() => item.store.read(source));
}

/** Such a file would pass for its own copy, and a move or a later delete would remove the only one. */
async function isOwnDestination(
  { item, destination }: Copy,
  source: FileEntry,
  found: FileEntry,
  transfer: Transfer,
): Promise<boolean> {
  const from = below(item.store.folder, source.path);
  if (showLocation(from) === showLocation(destination.location)) return true;
  const toTheSecond = ({ size, modifiedAt }: FileEntry): string => `${size} ${Math.floor(modifiedAt / 1000)}`;
  const looksAlike =
    from.origin === destination.location.origin
      ? source.version === found.version
      : toTheSecond(source) === toTheSecond(found);
  return looksAlike && destination.store.isSameFile(destination.path, item.store, source.path, transfer);
}

function isWithinS3({ item, destination, packing }: Copy): boolean {
  return !packing && isS3(item.store.folder) && isS3(destination.location);
}
