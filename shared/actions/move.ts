import type { Action, ActionContext, ActionResult } from "../calls/context.ts";
import type { ActionConfigs } from "../definition/definition.ts";
import { copyFile } from "../files/copy-file.ts";
import { type Destination, openDestination } from "../files/destination.ts";
import { hasLeft, type ItemFile, openItemFile } from "../files/open.ts";
import { resultOf } from "../files/place.ts";
import { progressOf, saveProgress } from "../files/progress.ts";
import type { FileEntry } from "../ports/file-store.ts";
import type { SourceFile } from "../values/file.ts";
import { toUrl } from "../values/location.ts";

/** Renames where it can. Otherwise it copies, and removes the source once the copy is durable. */
export const move: Action<ActionConfigs["move"]> = async ({ to, ifExists }, context) => {
  const item = await openItemFile(context);
  const destination = await openDestination(to, context);
  const { store, path } = destination;
  if (context.fate === "moved" && item.source.url === toUrl(destination.location)) {
    return resultOf({ outcome: "same", file: await item.store.check(item.file) }, destination);
  }
  const earlier = await finishedEarlier(item, destination, context);
  if (earlier) return moved(earlier);

  let wasRenamed = false;
  async function rename(source: FileEntry): Promise<FileEntry | null> {
    if (!store.rename || store.folder.origin !== item.store.folder.origin) return null;
    wasRenamed = await store.rename(item.store, source, path, () => saveProgress(context, { stage: "renaming" }));
    if (wasRenamed) return { ...source, path };
    // Taken back, so that a retry lets the file leave its plan if somebody else removes it.
    await saveProgress(context, { stage: "transferring", note: undefined });
    return null;
  }

  const placed = await copyFile({ item, destination, ifExists, shortcut: rename }, context);
  if (placed.outcome === "left" || placed.outcome === "unfinished") return resultOf(placed, destination);
  const { version, modifiedAt } = placed.file;
  const copy: SourceFile = { ...movedTo(destination, item), version, modifiedAt };
  if (!wasRenamed) {
    if (placed.outcome === "same") await store.sync(path);
    await saveProgress(context, { stage: "removing", copy });
    await item.store.remove(item.file);
  }
  return moved(copy);
};

/** Where the file went, if an earlier attempt moved it and did not live to say so. */
async function finishedEarlier(
  item: ItemFile,
  destination: Destination,
  context: ActionContext,
): Promise<SourceFile | undefined> {
  const progress = progressOf(context);
  if (!progress || progress.stage === "transferring" || !(await hasLeft(item))) return undefined;
  if (progress.stage === "removing") return progress.copy;
  // Renaming keeps a file's version.
  const found = await destination.store.stat(destination.path);
  return found?.version === item.file.version ? movedTo(destination, item) : undefined;
}

/** Renaming sets the change time, so that is no longer known. */
function movedTo({ location }: Destination, { source }: ItemFile): SourceFile {
  return { ...source, url: toUrl(location), changedAt: undefined };
}

function moved(file: SourceFile): ActionResult {
  return { status: "success", output: { url: file.url, size: file.size }, file };
}
