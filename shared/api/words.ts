import type { BulkResource, RunResource } from "./resources.ts";

// What the command line and the console both say, so that they say it alike.

/** Where a bulk retry or dismissal stands, or why it ended. */
export function bulkHeadline({ action, state }: BulkResource): string {
  if (state === "gave_up") return "The retry of failed runs gave up after 20 failures in a row";
  if (state === "working") return action === "retry" ? "Retrying the failed runs" : "Dismissing the failed runs";
  return `The ${action === "retry" ? "retry" : "dismissal"} of failed runs is done`;
}

/** How many runs it has dealt with, one way or another. */
export function bulkProgress({ succeeded, failed, queued, dismissed, overtaken, unrepeatable }: BulkResource): number {
  return succeeded + failed + queued + dismissed + overtaken + unrepeatable;
}

/** `40 of about 220: 37 succeeded, 3 failed again, 20 under way` */
export function bulkCounts(bulk: BulkResource): string {
  const { state, total, succeeded, failed, queued, dismissed, overtaken, unrepeatable, underWay } = bulk;
  const parts = {
    succeeded,
    "failed again": failed,
    "queued behind another event": queued,
    dismissed,
    "passed over": overtaken + unrepeatable,
    "under way": underWay,
  };
  const told = Object.entries(parts).flatMap(([name, count]) => (count > 0 ? `${grouped(count)} ${name}` : []));
  const counts = told.join(", ") || (state === "working" ? "none yet" : "none was found");
  return state !== "done" && total ? `${grouped(bulkProgress(bulk))} of about ${grouped(total)}: ${counts}` : counts;
}

/** What it leaves to a person, and why. */
export function bulkRemainder({ state, overtaken, unrepeatable }: BulkResource): string[] {
  return [
    state === "gave_up" && "The rest were not tried. Mend the cause, and retry again.",
    overtaken > 0 &&
      `${grouped(overtaken)} overtaken: a retry would undo a later event about the same thing. Dismiss, or retry with force.`,
    unrepeatable > 0 &&
      `${grouped(unrepeatable)} not repeatable: only a person sends such a step again. Check the other side, then retry or dismiss each run.`,
  ].filter((line) => line !== false);
}

/** Why a run that did not succeed needs nobody. */
export const RESOLUTIONS: Record<NonNullable<RunResource["resolution"]>["by"], string> = {
  dismissed: "dismissed by a person",
  superseded: "superseded by a newer event",
  relisted: "taken over by a later listing",
  handled: "handled by a step that read the error",
};

/** A health's `next` names its times in ISO 8601. `tell` gives the words for one, such as "in 5m". */
export function withTimesTold(next: string, tell: (time: string) => string): string {
  return next.replaceAll(/at (\d{4}-\d\d-\d\dT[\d:.]+Z)/g, (_, time) => tell(time));
}

const grouped = (count: number): string => count.toLocaleString("en");

/** What dismissing does to a run that `keepsFiles`. */
export const FILES_START_OVER =
  "Once a run is dismissed, a listing can take its files anew and repeat their calls. Move away those that must not be sent again.";
