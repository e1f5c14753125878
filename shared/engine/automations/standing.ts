import { levelOf } from "../../rules/penalty.ts";
import { causeOf, FAILING_AFTER, nextStanding, type Occurrence, type Standing } from "../../rules/standing.ts";
import type { Core } from "../host.ts";
import { Records } from "../records.ts";
import { noticeOfChange, sendNotice } from "./notices.ts";
import { type Automation, automationKey, automations, type Change, type Owned } from "./record.ts";

/** Something that happened, under an id that makes reporting it twice harmless. */
export interface Report {
  id: string;
  occurrence: Occurrence;
  /** The standing's epoch when it happened. A person's command has none, and is never void. */
  epoch?: number;
  run?: string;
}

export const history = new Records<Change & { life: string }>(({ life, number, cause, at }, core) => ({
  list: cause === undefined ? undefined : { partition: historyPartition(life), sort: historySort(number) },
  expiresAt: at + core.settings.retentionMs,
}));

export function historyPartition(life: string): string {
  return `history#${life}`;
}

export function historySort(changeNumber: number): string {
  return String(changeNumber).padStart(12, "0");
}

export function changesStanding({ standing }: Automation, occurrence: Occurrence): boolean {
  return nextStanding(standing, occurrence, 0) !== standing;
}

/**
 * Applies a report exactly once. Its id is written with the points it changed, and is in the history before the next
 * change replaces it. So whoever reads the automation and then the history finds it in one or the other.
 */
export async function changeStanding(core: Core, owned: Owned, report: Report): Promise<void> {
  const key = automationKey(owned.automation);
  let stored = await automations.get(core, key);
  while (stored?.value.life === owned.life) {
    const before = stored.value;
    const isVoid = report.epoch !== undefined && report.epoch !== before.standing.epoch;
    if (isVoid || before.lastChange?.id === report.id || !changesStanding(before, report.occurrence)) return;
    if (await history.get(core, { partition: historyPartition(owned.life), sort: report.id })) return;
    if (before.untended) await publishLastChange(core, before);

    const after = changed(before, report, core.clock.now());
    const saved = await automations.save(core, key, after, stored);
    if (saved.written) {
      announce(core, before.standing, after, report);
      return automations.wake(core, saved.current);
    }
    stored = saved.current;
  }
}

/** Can be repeated. */
export async function publishLastChange(core: Core, automation: Automation): Promise<void> {
  const { life, lastChange } = automation;
  if (!lastChange) return;
  const key = { partition: historyPartition(life), sort: lastChange.id };
  const expired = lastChange.at + core.settings.retentionMs <= core.clock.now();
  if (expired || (await history.get(core, key))) return;
  if (lastChange.notice) await sendNotice(core, automation, lastChange.notice);
  await history.save(core, key, { ...lastChange, notice: undefined, life }, null);
}

function changed(automation: Automation, { id, occurrence, run }: Report, now: number): Automation {
  const before = automation.standing;
  const standing = nextStanding(before, occurrence, now);
  const { points, state } = standing;
  const lastChange: Change = {
    id,
    number: (automation.lastChange?.number ?? 0) + 1,
    at: now,
    points,
    state,
    cause: points !== before.points || state !== before.state ? causeOf(occurrence) : undefined,
    run,
    notice: noticeOfChange(automation.id, before, standing, run, now),
  };
  const reopened = state === "active" && before.state !== "active";
  return { ...automation, standing, lastChange, untended: true, releaseAt: reopened ? now : automation.releaseAt };
}

function announce({ telemetry }: Core, before: Standing, after: Automation, { occurrence, run }: Report): void {
  const { points, state, failures, lastError } = after.standing;
  const fields = {
    automation: after.id,
    run,
    step: lastError?.step ?? undefined,
    points,
    message: causeOf(occurrence),
  };
  if (occurrence.type === "trigger_failed") {
    telemetry.emit(failures >= FAILING_AFTER ? "trigger.failing" : "trigger.error", {
      ...fields,
      step: undefined,
      failures,
    });
  }
  if (state !== before.state) {
    telemetry.emit(state === "active" ? "automation.resumed" : `automation.${state}`, fields);
  } else if (points !== before.points) {
    telemetry.emit(levelOf(points) > levelOf(before.points) ? "automation.slowed" : "automation.points", fields);
  }
}
