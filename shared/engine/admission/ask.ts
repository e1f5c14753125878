import { noticeOfGivingUp } from "../automations/notices.ts";
import type { Automation } from "../automations/record.ts";
import type { Host } from "../host.ts";
import { isSureOf } from "../runs/next.ts";
import { runs } from "../runs/record.ts";
import { type Place, placeIn, type Run, runId } from "../runs/run.ts";
import { owing, type RunEvent, transition } from "../runs/state.ts";
import type { Stored } from "../store/records.ts";
import { lineFor } from "./kinds.ts";
import { join } from "./line.ts";
import { mayGoAlone, overtakerOf } from "./order.ts";
import { supersederOf } from "./supersede.ts";

/**
 * Joins the lines in which a run has a place. If all let it through, that is saved with the write that follows.
 * A line that lets it through later writes the run, so a worker that is about to leave it waiting loses that race.
 */
export async function askLines(host: Host, stored: Stored<Run>, automation: Automation): Promise<Stored<Run> | null> {
  const places: Place[] = [];
  for (const own of stored.value.admission.places ?? []) {
    const place = isSureOf(stored.value, own) ? own : { ...own, granted: undefined, alone: undefined };
    // While an upgrade puts the older runs in line, a newer one must not take their key.
    const mayAsk = !place.granted && place.line !== "rate" && !(automation.upgrade && place.line === "order");
    // An event takes its place before it is acknowledged. If it has none by now, its intake was cut off.
    const late = place.line === "order" || undefined;
    const ticket = { id: place.id, run: stored.key, late, alone: mayGoAlone(host, stored.value) };
    // A trial is only for a run that is first of its key, which the line before this one may just have said.
    const known = [...places, ...(stored.value.admission.places ?? []).slice(places.length)];
    const run = { ...stored.value, admission: { ...stored.value.admission, places: known } };
    const granted = mayAsk && (await join(host, lineFor(host, run, place), { ticket, run }));
    const { trial, alone } = granted || {};
    places.push(granted ? { ...place, granted: true, late: place.late ?? granted.late, trial, alone } : place);
  }
  const run: Run = { ...stored.value, admission: { ...stored.value.admission, places } };
  const waits = places.some(({ line, granted }) => line !== "rate" && !granted);
  const event: RunEvent | undefined = waits ? { type: "kept_waiting" } : await obstacleTo(host, run);
  if (event) return saveAfter(host, stored, run, event);
  const cleared = places.map((place) => ({ ...place, late: undefined }));
  return { ...stored, value: { ...run, admission: { ...run.admission, places: cleared } } };
}

/** What a later event of its key has made of a run that was late to join its line. */
async function obstacleTo(host: Host, run: Run): Promise<RunEvent | undefined> {
  if (!placeIn(run, "order")?.late || run.lineage?.retry?.force) return undefined;
  const newer = run.workers.begun ? undefined : await supersederOf(host, run);
  if (newer) return { type: "superseded", by: newer };
  const by = await overtakerOf(host, run);
  return by === undefined ? undefined : { type: "overtaken", by };
}

async function saveAfter(host: Host, stored: Stored<Run>, run: Run, event: RunEvent): Promise<Stored<Run> | null> {
  const now = host.clock.now();
  const after = transition(run, event, now) as Run;
  if (event.type !== "overtaken") return (await runs.save(host, stored.key, after, stored)).current;
  const told = owing(after, { type: "notice", notice: noticeOfGivingUp(after, now) });
  const { written, current } = await runs.save(host, stored.key, told, stored);
  const fields = { automation: run.automation, run: runId(run), message: after.plan.error?.message };
  if (written) host.telemetry.emit("run.gave_up", fields);
  return current;
}
