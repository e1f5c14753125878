import type { Action, ActionContext } from "../calls/context.ts";
import type { ActionConfigs } from "../definition/definition.ts";
import { wasUsedUp } from "../files/mailbox.ts";
import { exclusively, hasLeft, openItemFile } from "../files/open.ts";
import { progressOf } from "../files/progress.ts";
import {
  checkNotRewritten,
  type KeptCopy,
  openCopies,
  removeSource,
  unmark,
  waitUntilRemovable,
} from "../files/removal.ts";
import { isJsonObject, type JsonObject } from "../values/json.ts";
import { toUrl } from "../values/location.ts";

export const remove: Action<ActionConfigs["delete"]> = async (_config, context) => {
  const item = await openItemFile(context);
  const output = { url: item.source.url, size: item.source.size };
  // After a move that has since been edited into a copy, the file that the chain knows is that copy.
  const isItsCopy = context.fate === "moved" && !context.definition.steps.some(({ action }) => action.type === "move");
  if (context.fate === "deleted" || isItsCopy || item.source.standsIn) {
    return { status: "skipped", output, reason: "done" };
  }
  if (progressOf(context)?.stage === "removing" && (await hasLeft(item))) {
    await unmark(item);
    return { status: "success", output, file: null };
  }
  if (context.fate === "vanished" && (await hasLeft(item))) return { status: "skipped", output, reason: "done" };
  const mayHaveBeenRead = Object.keys(earlierOutputs(context)).length > 0;
  if (mayHaveBeenRead && (await wasUsedUp(item))) return { status: "skipped", output, reason: "done" };

  await waitUntilRemovable(item, context);
  const copies = await copiesIn(context);
  await exclusively([item.source.url, ...copies.map(({ location }) => toUrl(location))], context, async () => {
    // Checked ahead of the note, or a retry would take a file that somebody else removed for this step's work.
    await checkNotRewritten(item, copies, context);
    await removeSource(item, copies, context);
  });
  return { status: "success", output, file: null };
};

function earlierOutputs({ scope: { steps } }: ActionContext): JsonObject {
  return isJsonObject(steps) ? steps : {};
}

async function copiesIn(context: ActionContext): Promise<KeptCopy[]> {
  const copies: KeptCopy[] = [];
  for (const { id } of context.definition.steps.filter(({ action }) => action.type === "copy")) {
    const own = await openCopies([earlierOutputs(context)[id] ?? []], context);
    // A copy that was found in place must stay through the removal, unless it is known to have gone.
    copies.push(...(context.waivedCopies?.includes(id) ? own.map((copy) => ({ ...copy, existed: false })) : own));
  }
  return copies;
}
