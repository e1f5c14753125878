import { MINUTE } from "../../../shared/values/duration.ts";
import { ECHO } from "../world/faults.ts";
import { MAX_INDEX_LAG } from "../world/table.ts";
import type { Incarnation, Ledger, SeenRun } from "./ledger.ts";

/** How long a run may take to be stored and to reach the index. */
const UNSEEN_MS = 5 * MINUTE;

/** A silence is told once, not before it has lasted, and not much after. */
export function checkSilences(ledger: Ledger, { subject, runs, notices, healths }: Incarnation): void {
  const { expectWithin, notify } = subject.blueprint;
  if (!expectWithin || !notify) return;
  const within = expectWithin * MINUTE;
  const told = [...new Set(notices.filter(({ type }) => type === "missing").map(({ time }) => time))].sort();
  const events = runs.flatMap(eventTimeOf);
  const sureAt = (time: number): number[] =>
    runs.flatMap((run) => {
      const { source, createdAt, newFileAt } = run.row;
      if (run.storedTime + MAX_INDEX_LAG >= createdAt + UNSEEN_MS) return [];
      // Files that a person names were there by then, though that is known only once their run has taken them.
      const at = source.type === "named" && newFileAt !== undefined && newFileAt < time ? createdAt : eventTimeOf(run);
      return [at].flat().filter((one) => one < time - UNSEEN_MS);
    });
  const activeAfter = (from: number, to: number): number =>
    healths.reduce((sum, { state, time }, index) => {
      const span = Math.min(to, healths[index + 1]?.time ?? to) - Math.max(from, time);
      return state === "active" && span > 0 ? sum + span : sum;
    }, 0);

  for (const [index, time] of told.entries()) {
    const last = Math.max(0, ...sureAt(time));
    ledger.expect(activeAfter(last, time) >= within, "no event is missed early", `at ${time}, after one at ${last}`);
    const previous = told[index - 1];
    const isAnother = previous === undefined || events.some((at) => at >= previous - UNSEEN_MS && at <= time);
    ledger.expect(isAnother, "each notice goes out once", `missing at ${previous} and ${time}`);
  }
  const last = Math.max(...events);
  const quietSince = Math.max(last, healths.at(-1)?.time ?? 0);
  const isOverdue = events.length > 0 && activeAfter(quietSince, ledger.timeline.now()) > within + ECHO;
  // An event that was stored too late to be seen has ended no silence, so the earlier notice stands.
  const lastSeen = Math.max(0, ...sureAt(Infinity));
  ledger.expect(!isOverdue || told.some((time) => time >= lastSeen), "a missing event is told", `none since ${last}`);
}

function eventTimeOf({ row }: SeenRun): number | [] {
  const isEvent = row.retryNumber === 0 && ["item", "file-event"].includes(row.source.type);
  return isEvent ? row.createdAt : (row.newFileAt ?? []);
}
