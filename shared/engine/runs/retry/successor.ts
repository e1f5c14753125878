import { advance, enqueue } from "../../admission/line.ts";
import { makeWayFor, orderLine, placeFor } from "../../admission/order.ts";
import { orderingOfRetry } from "../../admission/reorder.ts";
import type { Automation } from "../../automations/record.ts";
import { loadVersion } from "../../automations/versions.ts";
import type { Core } from "../../host.ts";
import { newRun, storeRun } from "../intake/create.ts";
import { runs } from "../record.ts";
import { type Effect, originOf, type Planning, placeIn, type Run, redoCount } from "../run.ts";
import { correctedLabel } from "./correction.ts";

/** Creates the run after `previous`. Its id comes from its number, so a chain cannot fork. */
export async function createRetry(
  core: Core,
  automation: Automation,
  previous: Run,
  { type: _, definition, redo, correction, ...retry }: Extract<Effect, { type: "retry" }>,
): Promise<void> {
  const { chain, source, time, label, plan, lineage } = previous;
  const retryNumber = previous.retryNumber + 1;
  // A run that ended while it was being planned has nothing to hand on, except an item that awaits the filter.
  const whole = plan.planning === undefined || plan.planning.phase === "admit";
  const basis = whole ? previous.retryNumber : lineage?.basis;
  const wasToList = plan.planning?.phase === "carry" ? plan.planning.relist : !whole;
  const relist = source.type === "listing" && (retry.mode === "replan" || wasToList);
  const planning: Planning = basis === undefined ? { phase: "list" } : { phase: "carry", page: 0, relist };
  const redone = redo.map((step) => [step, redoCount(previous, step) + 1]);
  const redos = redo.length > 0 ? { ...lineage?.redos, ...Object.fromEntries(redone) } : lineage?.redos;

  const version = await loadVersion(core, automation.incarnation, definition);
  const run = newRun(core, automation, {
    chain,
    source,
    time,
    label: correction ? await correctedLabel(core, previous, version, correction) : label,
    definition,
    version: retry.mode === "resume" ? previous.version : undefined,
    retryNumber,
    planning,
    countsForRecovery: true,
  });
  run.lineage = { ...lineage, origin: originOf(previous), retry, basis, redos, ...(correction && { correction }) };

  // A chain that has let its key go takes its first place again.
  const ordering = await orderingOfRetry(core, previous, automation, correction);
  const held = placeIn(previous, "order");
  const keepsPlace = held && held.name === ordering?.key;
  const place = keepsPlace ? held : ordering && { ...placeFor(ordering, retryNumber), late: true as const };
  run.admission = { ...run.admission, ordering, places: place && [place] };
  if (held && !keepsPlace) run.outbox = [{ type: "leave", place: held }];
  if (correction && ordering?.version) run.outbox = [...(run.outbox ?? []), { type: "supersede" }];
  const stored = await storeRun(core, run, [], []);
  if (originOf(stored.value) !== originOf(run))
    throw new Error("An expired run with the same id has not been removed yet.");
  if (ordering && place && !place.granted) {
    // Here and not by its worker, so that retries which are asked for in order stand in that order.
    const line = orderLine(core, run, ordering.key);
    await enqueue(core, line, { id: place.id, run: stored.key, late: true });
    await makeWayFor(core, line, ordering);
    if (!automation.upgrade) await advance(core, line);
  }
  await runs.wake(core, stored);
}
