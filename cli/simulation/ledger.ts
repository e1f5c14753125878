import type { Core } from "../../shared/engine/host.ts";
import { listOperations } from "../../shared/engine/views/operations.ts";
import { listRuns, showRun } from "../../shared/engine/views/runs.ts";
import type { EventFields, EventName } from "../../shared/ports/telemetry.ts";
import { firingAfter, type Scenario } from "./scenario.ts";

/** What has become of the events that arrived during the outage. */
export interface Tally {
  events: number;
  completed: number;
  /** A newer event about the same thing has made it needless. */
  superseded: number;
  /** A run has failed it, and none has completed it. */
  failed: number;
  /** Of the failed: those with no retry to come, and of these, those that a later event has gone ahead of. */
  unresolved: number;
  overtaken: number;
  /** Held, queued, under way, or still at the source. */
  waiting: number;
  /** Of the waiting: those queued behind another event, and not held. */
  behind: number;
  /** A schedule's firings that did not happen. They are no events, since nothing makes up for them. */
  missed: number;
}

export const outstanding = ({ failed, waiting }: Tally): number => failed + waiting;

export interface Logged extends EventFields {
  event: EventName;
  at: number;
}

/** Follows each event through what the engine logs and records. */
export class Ledger {
  lastCompletedAt: number | undefined;
  private readonly completed = new Set<number>();
  private readonly failed = new Set<number>();
  private readonly superseded = new Set<number>();
  private readonly unresolved = new Set<number>();
  private readonly overtaken = new Set<number>();
  private behind = 0;
  private firings = 0;
  private due: number | undefined;

  constructor(private readonly scenario: Scenario) {}

  /** Gives the events that the entry shows to be complete, also those after the outage. */
  async enter(core: Core, { event, at, run = "", label, status, retryAt }: Logged): Promise<number[]> {
    if (event === "trigger.fired" && this.isInOutage(at)) this.firings++;
    if (event !== "run.finished") return [];
    const outcomes = label ? new Map([[Number(label), status === "success"]]) : await this.fileOutcomes(core, run);
    for (const [arrival, isComplete] of outcomes) {
      if (!this.isInOutage(arrival) || this.completed.has(arrival)) continue;
      this.failed.delete(arrival);
      (isComplete ? this.completed : this.failed).add(arrival);
      if (isComplete) this.lastCompletedAt = at;
      if (isComplete || retryAt) this.unresolved.delete(arrival);
      else this.unresolved.add(arrival);
    }
    return [...outcomes].flatMap(([arrival, isComplete]) => (isComplete ? arrival : []));
  }

  /** What order does to a run is not logged, so it is read from the runs. */
  async survey(core: Core): Promise<void> {
    const { keys, definition } = this.scenario;
    if (keys === undefined) return;
    this.behind = 0;
    for (let cursor: string | undefined; ; ) {
      const { items, next } = await listRuns(core, definition.id, { limit: 1000, cursor });
      for (const { id, label, status, behind, unresolved, resolution } of items) {
        const event = Number(label);
        if (!this.isInOutage(event)) continue;
        if (behind && status !== "held" && !this.failed.has(event)) this.behind++;
        if (resolution?.by === "superseded") {
          this.superseded.add(event);
          for (const events of [this.failed, this.unresolved, this.overtaken]) events.delete(event);
        } else if (unresolved && !this.overtaken.has(event) && (await showRun(core, definition.id, id)).overtakenBy) {
          for (const events of [this.failed, this.unresolved, this.overtaken]) events.add(event);
        }
      }
      if (!next) return;
      cursor = next;
    }
  }

  tally(): Tally {
    const { start, end, everyMs, definition } = this.scenario;
    const isSchedule = definition.trigger.type === "schedule";
    const events = isSchedule ? this.firings : Math.ceil((end - start) / everyMs);
    const [completed, superseded, failed] = [this.completed.size, this.superseded.size, this.failed.size];
    this.due ??= isSchedule ? this.dueFirings() : events;
    return {
      events,
      completed,
      superseded,
      failed,
      unresolved: this.unresolved.size,
      overtaken: this.overtaken.size,
      waiting: events - completed - superseded - failed,
      behind: this.behind,
      missed: this.due - events,
    };
  }

  private isInOutage(time: number): boolean {
    return time >= this.scenario.start && time < this.scenario.end;
  }

  private dueFirings(): number {
    const { start, end, definition } = this.scenario;
    let firings = 0;
    for (let time = start; time < end; time = firingAfter(definition.trigger, time) ?? end) firings++;
    return firings;
  }

  private async fileOutcomes(core: Core, run: string): Promise<Map<number, boolean>> {
    const outcomes = new Map<number, boolean>();
    for (let cursor: string | undefined; ; ) {
      const { items, next } = await listOperations(core, this.scenario.definition.id, run, { limit: 1000, cursor });
      for (const { file, status } of items) {
        outcomes.set(
          Number(file),
          outcomes.get(Number(file)) !== false && (status === "success" || status === "skipped"),
        );
      }
      if (!next) return outcomes;
      cursor = next;
    }
  }
}
