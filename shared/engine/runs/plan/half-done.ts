import type { AnalysedStep } from "../../../definition/analysis.ts";
import { gateOf } from "../../../rules/gate.ts";
import {
  isOpen,
  MARKS,
  type Operation,
  operationId,
  type PageState,
  progressOf,
  segmentsOf,
  soleOperation,
} from "../../../rules/page.ts";
import type { Version } from "../../automations/versions.ts";
import type { Core } from "../../host.ts";
import { readOperations } from "../pages.ts";
import { endOf, type Run } from "../run.ts";

// A file is half done if its chain has had an effect for it and still owes it steps. Only that chain knows which.

/** A second chain would make it again under a new key. A copy or a `write` would find its work done. */
export function isCall({ action, traits }: AnalysedStep): boolean {
  return (action.type === "http" || action.type === "email") && !traits.lookup;
}

/** A definition that never removes its files means to send them at every listing. */
export function callsOncePerFile({ definition, steps }: Version): boolean {
  return definition.trigger.type === "files" && steps.some(({ traits }) => traits.removesFile) && steps.some(isCall);
}

/** Whether something is owed for the item, and a step that `counts` has been done for it or may have been. */
export async function isHalfDone(
  { host, run, steps }: { host: Core; run: Run; steps: AnalysedStep[] },
  page: PageState,
  item: number,
  counts: (step: AnalysedStep) => boolean,
): Promise<boolean> {
  if (!steps.some(({ id }) => isOpen(progressOf(page, item, id)))) return false;
  if (steps.some((step) => counts(step) && progressOf(page, item, step.id).hasEffect)) return true;
  for (const step of steps.filter(isCall)) {
    const sole = soleOperation(page, item, step.id);
    if (sole && mayHaveArrived(step, sole)) return true;
    for (const segment of segmentsOf(page, item, step.id)) {
      if (!segment.marks.includes(MARKS.pending) && !segment.marks.includes(MARKS.failure)) continue;
      const operations = Object.values(await readOperations(host, run, segment));
      if (operations.some((operation) => mayHaveArrived(step, operation))) return true;
    }
  }
  return false;
}

/** Of a call that has not succeeded. */
export function mayHaveArrived({ traits, repeatable }: AnalysedStep, operation: Partial<Operation>): boolean {
  const { unanswered, sending, inDoubt, saved, unrefused } = operation;
  return Boolean(unanswered || unrefused || sending || (inDoubt && !repeatable) || (saved && traits.deliversInParts));
}

/**
 * Nothing is written ahead of a single repeatable call, so a run that was canceled in a worker's hands does not say
 * which were on their way. Each one that could have been counts as made.
 */
export function withCallsInFlight(page: PageState, run: Run, steps: AnalysedStep[]): PageState {
  if (endOf(run)?.status !== "canceled" || !run.workers.unreleased) return page;
  const operations = { ...page.operations };
  for (const [item, { file, absent }] of page.items.entries()) {
    for (const step of file && !absent ? steps.filter(isCall) : []) {
      const sole = step.each === undefined && step.repeatable ? soleOperation(page, item, step.id) : null;
      if (sole?.status === "pending" && gateOf(steps, step, page, item) === "open")
        operations[operationId(item, step.id)] = { ...sole, unrefused: true };
    }
  }
  return { ...page, operations };
}
