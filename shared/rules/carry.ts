import { cellOf, emptySheet, isDone, type PlanItem, type Sheet, slotsOf } from "./sheet.ts";

export interface CarryOptions {
  /** Steps whose finished work is forgotten, so that it is done again. */
  redo: ReadonlySet<string>;
  /** Whether an unfinished `each` keeps the elements it had, or is evaluated anew. */
  keepElements: boolean;
}

/** The sheet that a retry starts from: the same items, what was done for them, and nothing of what failed. */
export function carryOver(previous: Sheet, { redo, keepElements }: CarryOptions): Sheet {
  const sheet = emptySheet();
  sheet.items = previous.items.map((item) => ({ ...item }));

  for (const [cell, operation] of Object.entries(previous.operations)) {
    const { item, step } = parseCell(cell);
    if (operation.file !== undefined && !operation.carried) (sheet.items[item] as PlanItem).left = operation.file;
    if (redo.has(step)) continue;
    if (isDone(operation)) sheet.operations[cell] = { ...operation, carried: true };
    else if (operation.progress)
      sheet.operations[cell] = { status: "pending", attempts: 0, progress: operation.progress };
  }
  for (const [cell, elements] of Object.entries(previous.elements)) {
    const { item, step } = parseCell(cell);
    const finished = slotsOf(previous, item, step).every((slot) => isDone(slot.operation));
    if (!redo.has(step) && (finished || keepElements)) sheet.elements[cell] = elements;
  }
  return sheet;
}

export function owesWork(sheet: Sheet, item: number, steps: readonly { id: string }[]): boolean {
  return steps.some(({ id }) => slotsOf(sheet, item, id).some((slot) => !isDone(slot.operation)));
}

/** True if the chain itself moved or deleted the item's file, or got so far that it may have, as its note tells. */
export function mayHaveRemovedFile(sheet: Sheet, item: number, precedesRemoval: (note: string) => boolean): boolean {
  if (sheet.items[item]?.left !== undefined) return true;
  return Object.entries(sheet.operations).some(
    ([cell, { progress }]) =>
      cell.startsWith(cellOf(item, "")) && progress !== undefined && precedesRemoval(progress.note),
  );
}

function parseCell(cell: string): { item: number; step: string } {
  const [item, step = ""] = cell.split("/");
  return { item: Number(item), step };
}
