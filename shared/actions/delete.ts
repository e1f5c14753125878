import type { Action } from "../calls/context.ts";
import type { ActionConfigs } from "../definition/definition.ts";
import { hasLeft, openItemFile } from "../files/open.ts";
import { progressOf, saveProgress } from "../files/progress.ts";

export const remove: Action<ActionConfigs["delete"]> = async (_config, context) => {
  const item = await openItemFile(context);
  const wasRemoved = progressOf(context)?.stage === "removing" && (await hasLeft(item));
  if (!wasRemoved) {
    // Checked ahead of the note, or a retry would take a file that somebody else removed for this step's work.
    await item.store.check(item.file);
    await saveProgress(context, { stage: "removing" });
    await item.store.remove(item.file);
  }
  return { status: "success", output: { url: item.source.url, size: item.source.size }, file: null };
};
