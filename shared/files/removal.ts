import { posix } from "node:path";
import type { ActionContext, CallContext } from "../calls/context.ts";
import { traitsOf } from "../definition/action.ts";
import type { FileVersion } from "../ports/file-store.ts";
import { MINUTE } from "../values/duration.ts";
import { Deferral, Failure, orFailure } from "../values/failure.ts";
import { type SourceFile, temporaryPath } from "../values/file.ts";
import { isJsonObject, type Json } from "../values/json.ts";
import { isS3, type Location, parseLocation, showLocation, toUrl } from "../values/location.ts";
import type { Destination } from "./destination.ts";
import { wasUsedUp } from "./mailbox.ts";
import type { ItemFile } from "./open.ts";
import { hasLeft, openFolder } from "./open.ts";
import { progressOf, saveProgress } from "./progress.ts";
import { sha256OfFile } from "./read.ts";

/** A copy that a removal counts on. */
export interface KeptCopy extends Destination {
  /** It was found there and not written, so it may be the source of another automation. */
  existed: boolean;
  /** If it was packed or decrypted: its own hash, and that of what it was made from. */
  hashes?: { copy: string; source: string } | undefined;
}

/** A writer that stalls looks finished, and what it writes after a removal is lost. */
const UNCHANGED_MS = MINUTE;

/** Defers the operation while its source is fresh. If the file changes meanwhile, its version tells. */
export async function waitUntilRemovable({ store, source }: ItemFile, context: ActionContext): Promise<void> {
  const progress = progressOf(context);
  const hasWaited = context.fate === "moved" || (progress && progress.stage !== "waiting");
  if (hasWaited || isS3(store.folder)) return;
  const now = context.clock.now();
  // A file that is dated in the future is watched for as long as one of this instant.
  const until = progress?.stage === "waiting" ? progress.until : Math.min(source.modifiedAt, now) + UNCHANGED_MS;
  if (until <= now) return;
  await saveProgress(context, { stage: "waiting", until });
  throw new Deferral(until);
}

/**
 * Throws unless the selected version is there. A rewrite that keeps size and modification time keeps the version too,
 * and shows only in the change time. So does a chmod, so then the file's copies decide.
 */
export async function checkNotRewritten(
  { store, file, source }: ItemFile,
  copies: KeptCopy[],
  context: ActionContext,
): Promise<void> {
  const found = await store.check(file);
  if (source.changedAt === undefined || found.changedAt === source.changedAt) return;
  for (const { store: folder, path, location, hashes } of copies) {
    const copy = hashes ? null : await folder.stat(path);
    const copied = hashes?.source ?? (copy && (await sha256OfFile(folder, copy, context)));
    if (copied && copied !== (await sha256OfFile(store, found, context))) throw sourceRewritten(source, location);
  }
}

/** Its version is as it was, so no trigger takes it for a new file until its modification time changes. */
export function sourceRewritten({ url }: SourceFile, copy: Location): Failure {
  return new Failure(
    "conflict",
    `${showLocation(parseLocation(url))} has changed since it was copied to ${showLocation(copy)}, so it stays. ` +
      "To have it taken as a new file, move that copy out of the way, touch the source and dismiss this run",
  );
}

/**
 * Goes ahead of writing a copy whose source is to be removed. Whoever takes that copy back finds the source still there,
 * and must not count on it. The removal cannot check instead: a copy that has gone may just have been collected.
 */
export async function noteDeparture(
  { source, file }: ItemFile,
  { location }: Destination,
  { definition, departures }: ActionContext,
): Promise<void> {
  if (definition.steps.some(({ action }) => traitsOf(action).removesFile))
    await departures.note(source.url, toUrl(location), file);
}

/**
 * Two workers that move the same content toward each other each find their copy in place, and would both remove their
 * source. So each marks its source first and then looks for the other's mark: at least one sees it, and stops.
 * `movedTo` is noted for an attempt after a crash.
 */
export async function removeSource(
  item: ItemFile,
  copies: KeptCopy[],
  context: ActionContext,
  movedTo?: SourceFile,
): Promise<void> {
  const found = copies.filter(({ existed }) => existed);
  const isMarked = found.length > 0 && (await mark(item));
  try {
    for (const copy of found) await checkStays(copy, item, context);
    await saveProgress(context, { stage: "removing", copy: movedTo });
    const failure = await orFailure(() => item.store.remove(item.file));
    if (failure && !(failure.kind === "not_found" && (await wasUsedUp(item)))) throw failure;
  } finally {
    if (isMarked) await unmark(item);
  }
}

/** Also for an attempt that finds the source removed by one that was killed. A mark that stays harms no other version. */
export async function unmark({ store, file }: ItemFile): Promise<void> {
  await orFailure(() => store.unmark(markOf(file)));
}

/** False if the folder takes no mark. A full or closed one must still be cleared, and no copy can be written to it. */
async function mark({ store, file }: ItemFile): Promise<boolean> {
  const failure = await orFailure(() => store.mark(markOf(file)));
  if (failure?.isOutage) throw failure;
  // A conflict is the mark of an attempt that was killed.
  return !failure || failure.kind === "conflict";
}

async function checkStays({ store, path, location }: KeptCopy, item: ItemFile, context: ActionContext): Promise<void> {
  const noted = await context.departures.find(toUrl(location), item.source.url);
  const isDeparting = noted !== undefined && !(await hasLeft({ store, file: { ...noted, path } }));
  const copy = isDeparting ? null : await store.stat(path);
  // The last look is for a removal that ended between the first two.
  if (copy && !(await store.stat(markOf(copy))) && (await store.stat(path))) return;
  throw new Failure(
    "conflict",
    `Something else is taking the copy ${showLocation(location)} away, so the source stays`,
  );
}

function markOf({ path, version }: FileVersion): string {
  return temporaryPath(path, `removing ${posix.basename(path)} ${version}`);
}

/** The copies that outputs of `copy` name. */
export async function openCopies(outputs: Json[], context: CallContext): Promise<KeptCopy[]> {
  const copies: KeptCopy[] = [];
  for (const output of outputs.flat()) {
    if (!isJsonObject(output) || typeof output.url !== "string") continue;
    const location = parseLocation(output.url);
    const path = posix.basename(location.path);
    const store = await openFolder({ ...location, path: location.path.slice(0, -path.length) }, context);
    const { sha256: copy, sourceSha256: source } = output;
    const hashes = typeof copy === "string" && typeof source === "string" ? { copy, source } : undefined;
    copies.push({ store, path, location, existed: output.existed === true, hashes });
  }
  return copies;
}

/** Whether a copy is still there, with the content of its source. */
export async function isIntact(
  { store, path, hashes }: KeptCopy,
  item: ItemFile,
  context: CallContext,
): Promise<boolean> {
  const [copy, source] = [await store.stat(path), await item.store.check(item.file)];
  if (copy && hashes) {
    if ((await sha256OfFile(store, copy, context)) !== hashes.copy) return false;
    return (await sha256OfFile(item.store, source, context)) === hashes.source;
  }
  if (copy?.size !== source.size) return false;
  if (source.contentId !== undefined && copy.contentId === source.contentId) return true;
  return (await sha256OfFile(store, copy, context)) === (await sha256OfFile(item.store, source, context));
}
