import { type OperationStatus, rowsOf, type Sheet } from "./sheet.ts";
import { type Counts, noCounts } from "./verdict.ts";

/** How many rows of a run's log each step has in each status. Zeros are left out, to keep the record small. */
export type Tally = Record<string, Partial<Counts>>;

export function addToTally(tally: Tally, step: string, status: OperationStatus, amount: number): void {
  const counts = Object.hasOwn(tally, step) ? tally[step] : {};
  tally[step] = { ...counts, [status]: (counts?.[status] ?? 0) + amount || undefined };
}

export function tallySheet(tally: Tally, sheet: Sheet, steps: readonly { id: string }[]): Tally {
  for (const { step, operation } of rowsOf(sheet, steps)) addToTally(tally, step, operation.status, 1);
  return tally;
}

/** Of one step, or of them all. */
export function countsOf(tally: Tally, step?: string): Counts {
  const total = noCounts();
  for (const [id, counts] of Object.entries(tally)) {
    if (step !== undefined && id !== step) continue;
    for (const status of Object.keys(total) as OperationStatus[]) total[status] += counts[status] ?? 0;
  }
  return total;
}
