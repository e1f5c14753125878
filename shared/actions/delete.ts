import type { Action } from "../calls/context.ts";
import type { ActionConfigs } from "../definition/definition.ts";
import { hasLeft, openItemFile } from "../files/open.ts";
import { progressOf, saveProgress } from "../files/progress.ts";
import { fileChanged } from "../values/file-failures.ts";
import { parseLocation } from "../values/location.ts";

export const remove: Action<ActionConfigs["delete"]> = async (_config, context) => {
  const item = await openItemFile(context);
  const { url, size, changedAt } = item.source;
  if (context.fate === "deleted") return { status: "skipped", output: { url, size }, reason: "done" };
  const wasRemoved = progressOf(context)?.stage === "removing" && (await hasLeft(item));
  if (!wasRemoved) {
    // Checked ahead of the note, or a retry would take a file that somebody else removed for this step's work.
    const found = await item.store.check(item.file);
    // A rewrite that keeps size and modification time keeps the version too, and nobody has a copy of that content.
    if (changedAt !== undefined && found.changedAt !== changedAt) throw fileChanged(parseLocation(url));
    await saveProgress(context, { stage: "removing" });
    await item.store.remove(item.file);
  }
  return { status: "success", output: { url, size }, file: null };
};
