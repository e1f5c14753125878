import { listHistory } from "../../../shared/engine/views/automations.ts";
import type { Stage } from "../scenario/stage.ts";
import { healthOf, type Incarnation, type Ledger, type SeenHealth, type SeenRun, wasAllAlong } from "./ledger.ts";

const STOP = 20;
const DROP = /^(a run ended|data was received|the source answered)/;

/** Minutes added to the interval. */
export function delayAt(points: number): number {
  return points >= 15 ? 60 : points >= 10 ? 30 : points >= 3 ? 10 : 0;
}

function follow({ points, state }: SeenHealth, cause = ""): [number, string] | undefined {
  if (cause === "") return [points, state];
  if (cause.startsWith("paused")) return [points, "paused"];
  if (cause.startsWith("resumed")) return [0, "active"];
  if (cause.startsWith("a trial passed")) return state === "stopped" ? [15, "active"] : undefined;
  if (points === STOP) return undefined;
  if (DROP.test(cause)) return [points >= 15 ? 10 : points >= 10 ? 3 : 0, state];
  return [points + 1, points + 1 === STOP && state === "active" ? "stopped" : state];
}

/** Checks a change as it is written: it follows the ladder, and has not been made before. */
export function checkChange(ledger: Ledger, incarnation: Incarnation, change: SeenHealth): void {
  const { points, state, cause, run } = change;
  const expected = follow(healthOf(incarnation), cause);
  ledger.expect(
    expected?.[0] === points && expected[1] === state,
    "points follow from the history",
    `${points} after ${cause}`,
  );
  const culprit = /^(?:the )?(step|trigger) .*?failed \(/.exec(cause ?? "")?.[1];
  ledger.expect(!culprit || change.blamed === culprit, "the latest point says what a trial tries", `${cause}`);
  if (!run || !cause) return;

  const occasion = ({ cause = "" }: SeenHealth): string => cause.replace(/ \(.*/, "");
  const isSame = (other: SeenHealth): boolean =>
    occasion(other) === occasion(change) &&
    (other.run === run || (DROP.test(cause) && !!run.firing && other.run?.firing === run.firing));
  ledger.expect(!incarnation.healths.some(isSame), "each point and drop is applied once", `${cause} in ${run.id}`);
  const earnedUnder = incarnation.healths.findLast(({ moment }) => moment <= (run.endedAt ?? Infinity));
  ledger.expect(
    earnedUnder?.resumes === change.resumes,
    "what was earned before a resume is void",
    `${cause} in ${run.id}`,
  );
}

/** Once all is at rest: every change has its ground, and every ground its change. */
export async function checkPoints({ ledger, cloud, timeline }: Stage, incarnation: Incarnation): Promise<void> {
  for (const run of incarnation.runs) if (run.log && run.paidAt !== undefined) checkRunPoints(ledger, incarnation, run);

  const failed = incarnation.firings.filter((firing) => firing.failed);
  const sure = failed.filter(({ startedAt, paidAt }) =>
    wasAllAlong(incarnation, startedAt, ({ points }) => points < STOP, paidAt),
  );
  const { length } = incarnation.healths.filter(({ cause, run }) => !run && cause?.startsWith("the trigger failed"));
  const detail = `${length} points for ${sure.length} to ${failed.length} failed firings`;
  ledger.expect(length >= sure.length && length <= failed.length, "a failed firing earns one point", detail);

  const { items } = await listHistory(cloud.observer, incarnation.subject.blueprint.id, { limit: 1000 });
  const isKept = (time: number): boolean => time + ledger.settings.retentionMs > timeline.now();
  const shown = items.filter(({ at }) => isKept(Date.parse(at))).reverse();
  const made = incarnation.healths.filter(({ cause, time }) => cause && isKept(time));
  const text = (changes: Partial<Omit<SeenHealth, "run">>[]): string =>
    changes.map(({ points, state, cause }) => [points, state, cause]).join("\n");
  ledger.expect(text(shown) === text(made), "the history shows every change", incarnation.name);
}

function checkRunPoints(ledger: Ledger, incarnation: Incarnation, run: SeenRun): void {
  const { penalised, trigger } = incarnation.subject.blueprint;
  const { row, startedAt = 0, paidAt } = run;
  const causes = incarnation.healths.filter((change) => change.run === run).map(({ cause }) => cause ?? "");
  const counted = (holds: (points: number) => boolean): boolean =>
    wasAllAlong(incarnation, startedAt, ({ points }) => holds(points), paidAt);
  const compare = (cause: string, may: boolean, must: boolean): void => {
    const wasApplied = causes.some((one) => one.startsWith(cause));
    ledger.expect(may || !wasApplied, "each point and drop was earned", `${cause} in ${run.id}`);
    ledger.expect(!may || !must || wasApplied, "no point or drop is missing", `${cause} in ${run.id}`);
  };

  // A worker's crash is no fault of the other side.
  const failures = (run.log ?? []).filter(
    ({ status, error }) =>
      status === "failure" &&
      penalised.includes(error?.kind ?? "") &&
      !/worker stopped|was canceled|earlier run got no/.test(error?.message ?? ""),
  );
  const belowStop = counted((points) => points < STOP);
  for (const { id } of incarnation.subject.blueprint.steps)
    compare(
      `step ${id} failed`,
      failures.some(({ step }) => step === id),
      belowStop,
    );
  const hasListed = row.source.type !== "file-event";
  compare(
    "the trigger failed",
    hasListed && run.listingFailed === true && penalised.includes(row.error?.kind ?? ""),
    belowStop,
  );

  const speaks = (run.isFirst || row.retryNumber > 0) && !row.trial && !run.firing?.isTrial;
  const mayDrop =
    speaks &&
    failures.length === 0 &&
    row.status !== "canceled" &&
    !row.error &&
    !(row.status === "filtered" && (row.admission.wasHeld || row.retryNumber > 0));
  // A poll that was taken up again cannot tell which of its runs was the first.
  const isSure =
    trigger.type !== "poll" || row.retryNumber > 0 || incarnation.firings.every(({ shares }) => shares === 1);
  compare("a run ended", mayDrop, isSure && counted((points) => points > 0 && points < STOP));
}
