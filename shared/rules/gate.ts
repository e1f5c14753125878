import { copiesFile, removesFile } from "../definition/action.ts";
import type { Step } from "../definition/definition.ts";
import { ancestorsOf } from "../definition/needs.ts";
import { type Operation, type Sheet, slotsOf } from "./sheet.ts";

/** Whether what a step needs lets it run for one item. */
export function gateOf(steps: Step[], step: Step, sheet: Sheet, item: number): "open" | "wait" | "blocked" {
  const operationsOf = (id: string): Operation[] => slotsOf(sheet, item, id).map((slot) => slot.operation);
  const among = (ids: Set<string>): Step[] => steps.filter(({ id }) => ids.has(id));
  // A step that an earlier run did has not waited for this run's work, so what it needs is looked at as well.
  const needs = ancestorsOf(steps, step, ({ id }) => operationsOf(id).every(({ carried }) => carried));
  const needed = among(needs).map((need) => ({ need, operations: operationsOf(need.id) }));

  if (needed.some(({ operations }) => operations.some(({ status }) => status === "pending"))) return "wait";
  const stops = (need: Step, { status }: Operation): boolean =>
    status === "blocked" || (status === "failure" && !overlooks(step, need));
  if (needed.some(({ need, operations }) => operations.some((operation) => stops(need, operation)))) return "blocked";

  if (!removesFile(step.action)) return "open";
  const copies = among(ancestorsOf(steps, step)).filter(({ action }) => copiesFile(action));
  return copies.some(({ id }) => operationsOf(id).some(({ differs }) => differs)) ? "blocked" : "open";
}

/** `continueOnError` alone must not delete a file that was not copied: that takes a `needs` or an `if` on the delete. */
function overlooks(step: Step, failed: Step): boolean {
  const deletesUnasked = step.action.type === "delete" && step.needs === undefined && step.if === undefined;
  return failed.continueOnError && !(deletesUnasked && copiesFile(failed.action));
}
