import type { Action } from "../calls/context.ts";
import type { ActionConfigs } from "../definition/definition.ts";
import { hasLeft, openItemFile } from "../files/open.ts";
import { progressOf, saveProgress } from "../files/progress.ts";
import { checkNotRewritten } from "../files/rewrite.ts";

export const remove: Action<ActionConfigs["delete"]> = async (_config, context) => {
  const item = await openItemFile(context);
  const output = { url: item.source.url, size: item.source.size };
  // After a move that has since been edited into a copy, the file that the chain knows is that copy.
  const isItsCopy = context.fate === "moved" && !context.definition.steps.some(({ action }) => action.type === "move");
  if (context.fate === "deleted" || isItsCopy) return { status: "skipped", output, reason: "done" };

  const wasRemoved = progressOf(context)?.stage === "removing" && (await hasLeft(item));
  if (!wasRemoved) {
    // Checked ahead of the note, or a retry would take a file that somebody else removed for this step's work.
    await checkNotRewritten(item, context);
    await saveProgress(context, { stage: "removing" });
    await item.store.remove(item.file);
  }
  return { status: "success", output, file: null };
};
