import type { Automation } from "../../../shared/engine/automations/record.ts";
import type { Run } from "../../../shared/engine/runs/run.ts";
import type { Row } from "../../../shared/ports/table.ts";
import { type RunRow, rowOf } from "../model/run-row.ts";
import type { Invocation } from "../world/invocation.ts";
import type { Timeline } from "../world/timeline.ts";
import { Witness } from "../world/witness.ts";
import type { Edition } from "./definition.ts";
import type { Event, Plan } from "./plan.ts";

/** All that became of one event. */
export interface Chain {
  event: Event;
  runs: SeenRun[];
  /** From when a worker takes it until it ends with no retry to come. */
  isAtWork?: boolean;
  hasEffect?: boolean;
  /** A person has asked for it to be canceled or dismissed. */
  mayBeGivenUp?: boolean;
}

export interface SeenRun {
  id: string;
  chain: Chain;
  /** As last written. */
  row: RunRow;
  /** A person retried this one chain. */
  isByHand: boolean;
  /** It was asked for with `force`, or is the automatic retry of one that was. */
  isForced: boolean;
  /** It came with a correction of its event. */
  isPatched: boolean;
  worker?: Invocation;
  retriedBy?: Invocation;
  calls: Call[];
}

export interface Call {
  run: SeenRun;
  by: Invocation;
  edition: number;
  /** After a rollback, these are more than its own number says. */
  editionsSoFar: number;
  /** It was served, and then answered with a 500 all the same. */
  isDisowned?: boolean;
  receipt: string;
  /** The engine has stored the answer. */
  isRecorded?: boolean;
}

const MAX_FAILED_BY_RESUME = 40;

export function newestOf({ runs }: Chain): SeenRun {
  return runs.at(-1) as SeenRun;
}

/** Follows the table, and checks what must hold at every moment. */
export class Journal extends Witness {
  /** By the name of the event. */
  readonly chains = new Map<string, Chain>();
  readonly tally = { stops: 0, trials: 0, earlyResumes: 0, rollbacks: 0 };
  automation: Automation | undefined;
  /** What has been asked of all failed chains at once. */
  readonly bulk = { dismiss: false, force: false };
  private readonly rows = new Map<string, SeenRun>();
  private readonly workers = new Map<Invocation, SeenRun>();
  /** By key, or by event where there is no order. */
  private readonly lastWorkers = new Map<string, Invocation>();
  private calls = 0;
  /** What was held at the last resume. */
  private released: SeenRun[] = [];

  constructor(
    timeline: Timeline,
    private readonly plan: Plan,
    private readonly editions: Edition[],
    private readonly isDead: () => boolean,
  ) {
    super(timeline);
  }

  runOf(worker: Invocation): SeenRun {
    return this.workers.get(worker) as SeenRun;
  }

  /** The other chains that its own must keep order with. */
  kinOf({ event }: Chain): Chain[] {
    if (this.plan.order === "none") return [];
    return [...this.chains.values()].filter((other) => other.event.key === event.key && other.event !== event);
  }

  recordCall(by: Invocation, edition: number): Call {
    const run = this.runOf(by);
    const call = { run, by, edition, editionsSoFar: this.editions.length, receipt: `receipt-${this.calls++}.` };
    run.calls.push(call);
    return call;
  }

  /** Its worker has lost the run, and another has gone on with that key since. */
  isStraggler({ run, by }: Call): boolean {
    return (run.worker !== by || !run.row.lease) && this.lastWorkers.get(this.lineOf(run.chain)) !== by;
  }

  onWrite(before: Row | null, after: Row | null, by: Invocation | null): void {
    const { partition, sort } = after ?? (before as Row);
    if (before?.value === after?.value) return;
    if (partition.startsWith("automation#") && after) this.onAutomation(JSON.parse(after.value)[1]);
    if (!partition.startsWith("run#")) return;

    const key = `${partition} ${sort}`;
    const row = after && rowOf(JSON.parse(after.value)[1] as Run);
    if (!row || row.phase === "expired") {
      const { id, chain } = this.rows.get(key) as SeenRun;
      this.expect(newestOf(chain).row.phase === "settled", "what has not arrived never expires", id);
      return;
    }
    const run = this.rows.get(key) ?? this.add(row);
    this.rows.set(key, run);
    for (const call of run.calls) call.isRecorded ||= after.value.includes(call.receipt);
    this.onChange(run, row, by as Invocation);
  }

  private add(row: RunRow): SeenRun {
    const event = this.plan.events.find(({ name }) => name === row.label) as Event;
    const chain = this.chains.get(event.name) ?? { event, runs: [] };
    this.chains.set(event.name, chain);
    this.expect(chain.runs.length === row.retryNumber, "an event has one chain", event.name);
    const previous = chain.runs.at(-1);
    const { kind, name, retry } = previous?.retriedBy?.cause ?? {};
    const isByHand = kind === "command";
    const isForced = isByHand ? retry?.force : name?.startsWith("bulk#") ? this.bulk.force : previous?.isForced;
    const id = row.retryNumber === 0 ? row.chain : `${row.chain}-${row.retryNumber}`;
    const run = {
      id,
      chain,
      row,
      isByHand,
      isForced: isForced ?? false,
      isPatched: retry?.patch !== undefined,
      calls: [],
    };
    chain.runs.push(run);
    return run;
  }

  private onChange(run: SeenRun, row: RunRow, by: Invocation): void {
    const { row: before, chain } = run;
    run.row = row;
    if (row.retried && !before.retried) run.retriedBy = by;
    if (row.lease && row.lease.id !== before.lease?.id) this.onClaim(run, by);
    if (row.phase === "unresolved" || row.phase === "settled") chain.isAtWork = false;
    if (row.status.endsWith("failure") && this.isDead()) {
      const { length } = this.released.filter((one) => one.row.status.endsWith("failure") && !one.row.trial);
      this.expect(length <= MAX_FAILED_BY_RESUME, "a resume into a dead destination fails at most 40", run.id);
    }
  }

  private onClaim(run: SeenRun, by: Invocation): void {
    const { chain } = run;
    for (const other of this.kinOf(chain)) {
      const pair = `${chain.event.name} and ${other.event.name}`;
      this.expect(!other.isAtWork, "two chains of a key are never at work at once", pair);
      if (run.worker || run.row.retryNumber > 0 || other.event.number > chain.event.number) continue;
      const { phase } = newestOf(other).row;
      this.expect(other.runs[0]?.row.finishedAt, "the events of a key start in their order of arrival", pair);
      const isHolding = this.plan.holdsOnFailure && phase === "unresolved" && other.runs.some(({ worker }) => worker);
      this.expect(!isHolding, "a failure holds its key if it is told to", pair);
    }
    chain.isAtWork = true;
    run.worker = by;
    this.workers.set(by, run);
    this.lastWorkers.set(this.lineOf(chain), by);
  }

  private onAutomation(automation: Automation): void {
    const before = this.automation?.health;
    const { health, lastChange } = automation;
    const runs = [...this.rows.values()];
    this.automation = automation;
    if (health.state === "stopped" && before?.state !== "stopped") this.tally.stops++;
    if (before && health.epoch !== before.epoch) {
      this.released = runs.filter(({ row }) => row.status === "held");
      if (this.isDead() && this.released.length > MAX_FAILED_BY_RESUME) this.tally.earlyResumes++;
    }
    if (before?.state === "stopped" && health.state === "active" && !lastChange?.cause?.startsWith("resumed")) {
      const trial = runs.find(({ id }) => id === lastChange?.run);
      this.expect(trial?.calls.length || this.plan.jobs.includes("file"), "a trial calls out", `${trial?.id}`);
      this.tally.trials++;
    }
  }

  private lineOf({ event }: Chain): string {
    return this.plan.order === "none" ? event.name : event.key;
  }
}
