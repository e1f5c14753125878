import type { ActionContext, CallContext } from "../../../calls/context.ts";
import { hasLeft, openItemFile } from "../../../files/open.ts";
import { checkNotRewritten, isIntact, openCopies, sourceRewritten } from "../../../files/removal.ts";
import { isOpen, operationId, type PageState, progressOf, readJsonText, soleOperation } from "../../../rules/page.ts";
import { Failure, orFailure } from "../../../values/failure.ts";
import type { SourceFile } from "../../../values/file.ts";
import { isJsonObject } from "../../../values/json.ts";
import { showLocation } from "../../../values/location.ts";
import { fileId } from "../../store/seen-keys.ts";
import type { StepContext } from "../execute/item-context.ts";
import { type CarryTerms, doneAs } from "./carry-over.ts";

/**
 * Goes ahead of removing a file. A copy that an earlier run made may have been collected or overwritten since. It is
 * not made again, since it must not arrive twice, and the source stays, since it may be the only one. Only `force` waives it.
 */
export async function checkEarlierCopies(
  { session, step, index, item }: StepContext,
  context: ActionContext,
): Promise<void> {
  const { run, page, parts } = session;
  const { steps } = context.scope;
  if (run.retryNumber === 0 || context.fate === "deleted" || !context.file) return;
  const isEarlier = (id: string): boolean => page.notes[operationId(index, id)]?.doneAs !== undefined;
  const copies = parts.steps.filter(
    ({ id, traits }) => traits.copiesFile && !traits.removesFile && step.inputs.includes(id),
  );
  if (run.lineage?.retry?.force) {
    context.waivedCopies = copies.map(({ id }) => id).filter(isEarlier);
    return;
  }
  const outputs = copies.flatMap(({ id }) => (isEarlier(id) && isJsonObject(steps) ? (steps[id] ?? []) : []));
  if (outputs.length === 0 || context.file.standsIn) return;
  const source = await openItemFile(context);
  // Then there is nothing left to lose, and the action knows whether that was its own doing.
  if (await hasLeft(source)) return;

  const opened = await openCopies(outputs, context);
  for (const copy of opened) {
    if (await isIntact(copy, source, context)) continue;
    session.owe({ type: "withhold", file: fileId(item.item.file as SourceFile) });
    // It may be the source that has changed. Where that has no change time, only an untouched copy shows it.
    await checkNotRewritten(source, opened, context);
    const found = source.source.changedAt === undefined && (await copy.store.stat(copy.path));
    if (found && copies.some(({ id }) => item.writtenBy(id) === found.version))
      throw sourceRewritten(source.source, copy.location);
    throw new Failure(
      "conflict",
      `The copy at ${showLocation(copy.location)} is gone or has changed, so the source stays. ` +
        "If the copy was collected, retry with force. To make it again, retry from its step",
    );
  }
}

/** The steps whose `to` has been edited, and whose copy of a file that is still to be removed is not where it was put. */
export async function misplacedCopies(
  page: PageState,
  item: number,
  terms: Pick<CarryTerms, "steps" | "basis" | "renamed" | "stepAs">,
  calls: CallContext,
): Promise<string[]> {
  const formerId = (id: string): string => terms.renamed.get(id) ?? id;
  const file = item in page.files ? page.files[item] : page.items[item]?.file;
  const removals = terms.steps.filter(
    ({ id, traits }) => traits.removesFile && isOpen(progressOf(page, item, formerId(id))),
  );
  if (!file || removals.length === 0) return [];

  const misplaced: string[] = [];
  for (const { id, action } of terms.steps) {
    const former = terms.stepAs(doneAs(page, item, formerId(id), terms.basis))?.action;
    if (action.type !== "copy" || former?.type !== "copy" || former.config.to === action.config.to) continue;
    const { output } = soleOperation(page, item, formerId(id)) ?? {};
    if (typeof output !== "string") continue;
    // A place that the edit has put out of reach, such as by taking its login away, holds no copy that counts.
    const isThere = await orFailure(async () => {
      const source = await openItemFile({ ...calls, file });
      const [copy] = await openCopies([readJsonText(output)], calls);
      return !copy || (await hasLeft(source)) || isIntact(copy, source, calls);
    });
    if (isThere !== true) misplaced.push(id);
  }
  return misplaced;
}
