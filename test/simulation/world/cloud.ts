import { timedLeases } from "../../../shared/adapters/aws/leases.ts";
import type { Budget, Host, Settings } from "../../../shared/engine/host.ts";
import { onTick } from "../../../shared/engine/scheduling/tick.ts";
import { DUE_PARTITION, dueTime } from "../../../shared/engine/store/due.ts";
import { sweep } from "../../../shared/engine/store/sweep.ts";
import { wake } from "../../../shared/engine/wake.ts";
import type { Ids } from "../../../shared/ports/ids.ts";
import type { Leases } from "../../../shared/ports/leases.ts";
import { MAX_DELAY_MS, type Wake } from "../../../shared/ports/queue.ts";
import type { Tick } from "../../../shared/ports/scheduler.ts";
import type { Key } from "../../../shared/ports/table.ts";
import { MINUTE, SECOND } from "../../../shared/values/duration.ts";
import { Failure } from "../../../shared/values/failure.ts";
import { Refusal } from "../../../shared/values/refusal.ts";
import { type Cause, InjectedError, Invocation, type PortCall } from "./invocation.ts";
import { SimulatedQueue } from "./queue.ts";
import { SimulatedScheduler } from "./scheduler.ts";
import { blobsPort, type Caller, tablePort } from "./storage-ports.ts";
import type { Surroundings } from "./surroundings.ts";
import { SimulatedTable } from "./table.ts";

export type Outcome<T> = { result: T } | { error: unknown } | { crashed: true };

export interface CloudOptions {
  settings: Settings;
  /** As on one machine: a lease ends with its holder, and not by the clock. */
  exactLeases: boolean;
  outside(caller: Caller): Pick<Host, "http" | "files">;
  onError(error: unknown, by: Invocation): void;
}

/** It runs one invocation at a time, and keeps the engine's caches from one to the next. */
interface Process {
  host: Host;
  invocation: Invocation;
}

const SWEEP_AHEAD_MS = 90 * SECOND;

/** The engine fails on purpose on a dead letter, to move its message to the dead-letter queue. */
const DEAD_LETTER = /waits for (a redrive|"mulligan redrive")/;

/** Any other error that ends an invocation is a fault of the engine. */
export function isForeseen(error: unknown, by: Invocation): boolean {
  if (error instanceof InjectedError || error instanceof Refusal || DEAD_LETTER.test(String(error))) return true;
  return error instanceof Failure && by.cause.kind === "file event";
}

/** The real engine on simulated ports, with as many workers as there is work for. */
export class Cloud {
  readonly table: SimulatedTable;
  readonly blobs = new Map<string, string>();
  readonly queue: SimulatedQueue<Key>;
  readonly scheduler: SimulatedScheduler;
  readonly running = new Set<Invocation>();
  /** For the checks: it answers at once, and meets no fault. */
  readonly observer: Host;
  onCall: (by: Invocation) => void = () => {};

  private readonly idle: Process[] = [];
  private readonly sweeps = new Set<number>();
  private readonly leaseHolders = new Map<string, Invocation>();
  private readonly ids: Ids;
  private invocations = 0;

  constructor(
    private readonly world: Surroundings,
    private readonly options: CloudOptions,
  ) {
    let sequence = 36 ** 4;
    this.ids = { random: (length) => world.random.text(length), sequence: () => (sequence++).toString(36) };
    this.table = new SimulatedTable(world);
    this.table.onIndexed = ({ sort }) => this.planSweep(dueTime(sort));
    this.queue = new SimulatedQueue(world, (key, done) => {
      const name = `${key.partition} ${key.sort}`;
      const cause: Cause = { kind: "wake", name, retry: name.startsWith("bulk#") ? {} : undefined };
      this.invoke(
        cause,
        (host, budget) => wake(host, key, budget),
        (outcome) => done("result" in outcome),
      );
    });
    const ticks = new SimulatedQueue<Tick>(world, (tick) =>
      this.invoke({ kind: "tick", name: tick.incarnation }, (host, budget) => onTick(host, tick, budget)),
    );
    this.scheduler = new SimulatedScheduler(world, (tick) => ticks.send(tick));
    this.observer = this.hostFor({ call: async ({ effect }) => effect() } as Caller);
  }

  invoke<T>(
    cause: Cause,
    work: (host: Host, budget: Budget) => Promise<T>,
    done?: (outcome: Outcome<T>) => void,
  ): void {
    const { timeline, trace } = this.world;
    const end = (outcome: Outcome<T>): void => {
      trace.add(invocation.id, "ends", () => ("error" in outcome ? String(outcome.error) : JSON.stringify(outcome)));
      this.running.delete(invocation);
      invocation.ended = true;
      if ("result" in outcome) this.idle.push(process);
      if ("error" in outcome) this.options.onError(outcome.error, invocation);
      done?.(outcome);
    };
    const hooks = { onCall: () => this.onCall(invocation), onCrash: () => end({ crashed: true }) };
    const invocation = new Invocation(this.world, ++this.invocations, cause, hooks);
    const process = Object.assign(this.idle.pop() ?? this.newProcess(), { invocation });
    this.running.add(invocation);
    trace.add(invocation.id, `${cause.kind} ${cause.name}`);
    timeline.stir(invocation.isAtRest);
    work(process.host, invocation.budget)
      .then(
        (result) => end({ result }),
        (error) => end({ error }),
      )
      .catch((error) => timeline.fail(error));
  }

  /** Gives a command until it is answered. */
  insist(name: string, work: (host: Host) => Promise<unknown>, onAnswered?: () => void): void {
    this.invoke({ kind: "command", name }, work, (outcome) => {
      const isAnswered = "result" in outcome || ("error" in outcome && outcome.error instanceof Refusal);
      if (isAnswered) onAnswered?.();
      else this.world.timeline.after(SECOND, () => this.insist(name, work, onAnswered));
    });
  }

  private newProcess(): Process {
    const process = { call: <T>(call: PortCall<T>) => process.invocation.call(call) } as Process & Caller;
    process.host = this.hostFor(process);
    return process;
  }

  private hostFor(caller: Caller): Host {
    const { timeline } = this.world;
    const write = <T>(name: string, effect: () => T, subject?: unknown): Promise<T> =>
      caller.call({ name, effect, writes: true, detail: () => JSON.stringify(subject) ?? "" });
    const send = (wakes: Wake[]): void => {
      for (const { key, delayMs } of wakes) {
        if (!(delayMs >= 0 && delayMs <= MAX_DELAY_MS))
          timeline.fail(new Error(`A delay of ${delayMs} ms was asked for.`));
        this.queue.send(key, delayMs);
      }
    };
    return {
      ...this.options.outside(caller),
      table: tablePort(this.table, caller),
      blobs: blobsPort(this.blobs, caller),
      queue: {
        send: (wakes) => write("send", () => send(wakes), wakes),
        redrive: () => write("redrive", () => this.queue.redrive()),
      },
      scheduler: {
        arm: (tick) => write("arm", () => this.scheduler.arm(tick), tick),
        disarm: ({ incarnation }) => write("disarm", () => this.scheduler.disarm(incarnation), incarnation),
      },
      secrets: { read: () => caller.call({ name: "read secrets", effect: () => ({ KEY: "s3cr3t-value" }) }) } as never,
      leases: this.leasesFor(caller),
      patience: { wait: async (failures) => failures < 2 && this.world.random.chance(0.5) },
      clock: timeline,
      ids: this.ids,
      telemetry: { emit: () => {} },
      settings: this.options.settings,
    };
  }

  private leasesFor(caller: Caller): Leases {
    // Its heartbeat goes by the real clock. A stall does here what a lease that is cut short does there.
    const timed = { ...timedLeases(this.world.timeline, this.ids), onHeartbeat: undefined };
    if (!this.options.exactLeases) return timed;
    return {
      begin: (timeLeftMs) => {
        const lease = timed.begin(timeLeftMs);
        this.leaseHolders.set(lease.id, caller.invocation);
        return lease;
      },
      isLive: ({ id }) => this.leaseHolders.get(id)?.crashed === false,
      end: ({ id }) => void this.leaseHolders.delete(id),
    };
  }

  /** The sweeper runs each minute. Those of its runs that would find nothing are left out, to keep seeds cheap. */
  private planSweep(due: number): void {
    const { timeline } = this.world;
    const time = Math.ceil(Math.max(due - SWEEP_AHEAD_MS, timeline.now() + 1) / MINUTE) * MINUTE;
    if (this.sweeps.has(time)) return;
    this.sweeps.add(time);
    timeline.at(time, () => {
      const [first] = this.table.queryIndex("due", DUE_PARTITION, { limit: 1 });
      if (!first) return;
      this.planSweep(dueTime(first.sort));
      if (dueTime(first.sort) > time + SWEEP_AHEAD_MS) return;
      this.invoke({ kind: "sweep", name: "" }, (host, budget) => sweep(host, SWEEP_AHEAD_MS, budget));
    });
  }
}
