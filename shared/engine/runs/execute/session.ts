import type { AnalysedStep } from "../../../definition/analysis.ts";
import type { HealthEvent } from "../../../rules/health.ts";
import {
  type Element,
  emptyPage,
  markOf,
  type Operation,
  type OperationRef,
  operationId,
  overlay,
  type PageChanges,
  type PageState,
  type Segment,
  segmentId,
} from "../../../rules/page.ts";
import { tallyOperation, tallyPage } from "../../../rules/tally.ts";
import { type Automation, ownerOf } from "../../automations/record.ts";
import type { Version } from "../../automations/versions.ts";
import { LostLease } from "../../faults.ts";
import type { Budget, Host } from "../../host.ts";
import { patientStorage } from "../../store/patient-storage.ts";
import type { Stored } from "../../store/records.ts";
import { applyEffect } from "../outbox.ts";
import { isOversized, readPage, readPageState, spill, storePage } from "../pages.ts";
import { runs } from "../record.ts";
import { type Effect, leaseOf, type Planning, type Run, runId } from "../run.ts";
import { type RunEvent, transition } from "../state.ts";

export interface SessionParts {
  host: Host;
  budget: Budget;
  version: Version;
  steps: AnalysedStep[];
  secrets: Record<string, string>;
  /** The clock has been set back since the run was left waiting, so none of its times holds. */
  isOverdue: boolean;
}

/** An operation in a worker's hands. */
export interface Task {
  ref: OperationRef;
  element?: Element;
  operation: Operation;
}

/** One worker's time with a run. Changes are made in memory, and `commit` saves them while the lease holds. */
export class Session {
  readonly run: Run;
  /** The whole of the page in hand. */
  page: PageState = emptyPage();
  /** Set when the rest must be left to a later wake-up. */
  interrupted = false;
  /** An attempt has reached for the other side. */
  calledOut = false;
  /** For writes: an answer that a fault of storage made the worker drop would be asked for again. */
  readonly storage: Host;

  private readonly leaseId: string | undefined;
  private automationReadAt: number;
  private unsaved = false;
  private progressed = false;
  /** Nobody else has written the run, as whoever queues behind it would have. */
  private isUntouched = true;
  private lastWrite: Promise<void> = Promise.resolve();
  private lastWriteWaits = false;

  constructor(
    readonly parts: SessionParts,
    private stored: Stored<Run>,
    /** As last read. */
    public automation: Automation,
  ) {
    this.run = stored.value;
    this.storage = patientStorage(parts.host, parts.budget, { automation: automation.id, run: runId(this.run) });
    this.leaseId = leaseOf(this.run)?.id;
    this.automationReadAt = parts.host.clock.now();
  }

  async open(): Promise<void> {
    this.page = await readPageState(this.parts.host, this.run);
  }

  /** Never before something has been done, so that even the shortest budget gets a run to its end. */
  get outOfTime(): boolean {
    return this.progressed && this.parts.budget.isSpent();
  }

  isDue(time = 0): boolean {
    return time <= this.parts.host.clock.now() || (this.parts.isOverdue && !this.progressed);
  }

  set(task: Task, operation: Operation): void {
    const { item, step, element } = task.ref;
    const before = task.operation;
    task.operation = operation;
    tallyOperation(this.run.plan.tally, step, before, -1);
    tallyOperation(this.run.plan.tally, step, operation, 1);
    if (element) {
      const id = segmentId(item, step, element.segment);
      this.edit({ segments: { [id]: withOperation(this.page.segments[id] as Segment, element.index, operation) } });
    } else {
      this.edit({ operations: { [operationId(item, step)]: operation } });
    }
    if (operation.status !== "pending" || operation.attempts > before.attempts || operation.awaits) this.noteProgress();
  }

  edit(changes: PageChanges): void {
    const { page } = this.run.plan;
    overlay(this.page, changes);
    overlay(page.recent, changes);
    page.edits += 1;
    this.unsaved = true;
  }

  owe(effect: Effect): void {
    this.run.outbox = [...(this.run.outbox ?? []), effect];
    this.unsaved = true;
  }

  /** `name` tells this report from the others of its `owner`. */
  report(name: string, event: HealthEvent, owner = this.run.order): void {
    const { run, automation } = this;
    const report = { id: `${owner}#${name}`, event, epoch: automation.health.epoch, run: runId(run) };
    this.owe({ type: "report", report });
  }

  advancePlan(planning: Planning | undefined): void {
    this.run.plan.planning = planning;
    if (!planning) this.apply({ type: "planned" });
    this.unsaved = true;
    this.noteProgress();
  }

  async turnTo(index: number): Promise<void> {
    if (index === this.run.plan.page.index) return;
    await this.putPageAway();
    this.run.plan.page = await readPage(this.parts.host, this.run, index);
    await this.open();
  }

  /** Adds a page to the plan, and takes it in hand. */
  async addPage(changes: PageChanges): Promise<void> {
    const { plan } = this.run;
    if (plan.pages > 0) await this.putPageAway();
    plan.page = { index: plan.pages++, edits: 0, recent: {} };
    this.page = emptyPage();
    this.edit(changes);
    tallyPage(plan.tally, this.page, this.parts.steps);
  }

  /** Reads the automation again, unless that was done a moment ago. A deleted one ends the session. */
  async refresh(): Promise<Automation> {
    const { clock, settings } = this.parts.host;
    const now = clock.now();
    if (now - this.automationReadAt < settings.healthFreshMs) return this.automation;
    const automation = await ownerOf(this.storage, this.run);
    if (!automation) throw new LostLease();
    [this.automation, this.automationReadAt] = [automation, now];
    return automation;
  }

  /** The automation was read just before the lease was taken, which is recent enough for the first call. */
  async isPaused(): Promise<boolean> {
    return (this.progressed ? await this.refresh() : this.automation).health.state === "paused";
  }

  /** Saves all changes so far, and then applies the effects among them. All who ask during one write share the next. */
  commit(): Promise<void> {
    if (this.lastWriteWaits) return this.lastWrite;
    this.lastWriteWaits = true;
    this.lastWrite = this.lastWrite.then(async () => {
      this.lastWriteWaits = false;
      if (!this.unsaved) return;
      for (const effect of await this.write()) {
        await applyEffect(this.storage, this.run, effect);
        const outbox = this.run.outbox?.filter((owed) => owed !== effect);
        this.run.outbox = outbox?.length ? outbox : undefined;
      }
    });
    return this.lastWrite;
  }

  /** Saves all changes, and gives up the lease by an event that says why. */
  async release(event: RunEvent): Promise<Stored<Run>> {
    await this.lastWrite;
    this.apply(event);
    await this.write();
    return this.stored;
  }

  private apply(event: RunEvent): void {
    Object.assign(this.run, transition(this.run, event, this.parts.host.clock.now()));
  }

  noteProgress(): void {
    this.progressed = true;
    this.run.workers.consecutiveCrashes = undefined;
  }

  private async putPageAway(): Promise<void> {
    await this.commit();
    await storePage(this.storage, this.run);
    this.noteProgress();
  }

  /** Returns the effects that the write has made durable. */
  private async write(): Promise<Effect[]> {
    const { run, storage } = this;
    for (;;) {
      while (isOversized(run.plan.page)) await spill(storage, run, this.page);
      const owed = run.outbox ?? [];
      this.unsaved = false;
      const saved = await runs.save(storage, this.stored.key, this.isUntouched ? leftQuietly(run) : run, this.stored);
      // The sweeper and the lines write the row too, and leave the lease as it is.
      if (!saved.current || (!saved.written && leaseOf(saved.current.value)?.id !== this.leaseId))
        throw new LostLease();
      this.stored = saved.current;
      if (saved.written) return owed;
      this.isUntouched = false;
    }
  }
}

/** Without the word to a line in which it was alone. A failure needs that word, since the line must remember it. */
function leftQuietly(run: Run): Run {
  if (run.state.phase !== "settled") return run;
  const outbox = run.outbox?.filter((effect) => !(effect.type === "leave" && effect.place.alone));
  return { ...run, outbox: outbox?.length ? outbox : undefined };
}

export function withOperation(segment: Segment, index: number, operation: Operation): Segment {
  const { marks, operations, origins = [], outputLength = 0 } = segment;
  const { origin, output, list, error, unanswered } = operation;
  return {
    ...segment,
    marks: marks.slice(0, index) + markOf(operation) + marks.slice(index + 1),
    operations: { ...operations, [index]: operation },
    origins: origin === undefined || origins.includes(origin) ? segment.origins : [...origins, origin],
    outputLength: outputLength + ((list ?? output)?.length ?? 0),
    hasUnanswered: error && unanswered ? true : segment.hasUnanswered,
    dueAt: undefined,
  };
}
