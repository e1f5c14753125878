import {
  applyAutomation,
  formerVersion,
  pauseAutomation,
  resumeAutomation,
} from "../../../shared/engine/automations/commands.ts";
import type { Host } from "../../../shared/engine/host.ts";
import { cancelRun, dismissRun, redrive, retryRun } from "../../../shared/engine/runs/commands.ts";
import { startBulk } from "../../../shared/engine/runs/retry/bulk.ts";
import { showRun } from "../../../shared/engine/views/runs.ts";
import { MINUTE } from "../../../shared/values/duration.ts";
import type { Random } from "../world/random.ts";
import { ARCHIVES, definitionOf, type Edition, ID } from "./definition.ts";
import { precedes } from "./end-state.ts";
import { type Chain, newestOf } from "./journal.ts";
import type { Stage } from "./stage.ts";

const COMMANDS = ["edit", "retry", "force", "bulk retry", "cancel", "dismiss", "pause", "resume"] as const;

const CORRECTION = { isFlawed: false };

/** A person who is rash while the outage lasts, and thorough afterwards. */
export class Operator {
  private isApplying = false;
  private readonly retriedInCalm = new Set<Chain>();
  /** By version. */
  private readonly applied = new Map<number, Edition>();
  /** For patches and rollbacks. */
  private readonly dice: Random;

  constructor(private readonly stage: Stage) {
    this.dice = stage.random.fork();
  }

  /** Some commands wait for a worker, and go between two of its calls. */
  plan(): void {
    const { random, timeline, cloud, plan, faults } = this.stage;
    const habits = ["edit", "retry", ...random.some(COMMANDS)] as const;
    const ambushes: number[] = [];
    for (let left = random.between(2, plan.isBacklog ? 5 : 16); left > 0; left--) {
      timeline.after(random.between(0, plan.stormMs), () => {
        if (random.chance(0.4)) ambushes.push(random.between(0, 25));
        else this.give(random.pick(habits));
      });
    }
    cloud.onCall = (by) => {
      if (ambushes.length === 0 || !faults.raging || by.cause.kind === "command" || (ambushes[0] as number)-- > 0)
        return;
      ambushes.shift();
      by.freeze(random.between(0, 120));
      timeline.after(0, () => this.give(random.pick(habits)));
    };
    if (!plan.isBacklog) return;
    if (random.chance(0.8)) this.pause();
    timeline.after(random.between(plan.stormMs / 4, plan.stormMs / 2), () => this.resume());
  }

  /** One edit at a time, so that the last edition is the one in force. */
  apply(changes: Partial<Edition> = {}): void {
    const { plan, editions } = this.stage;
    if (this.isApplying) return;
    const edition = { ...(editions.at(-1) as Edition), ...changes };
    const definition = definitionOf(plan, edition, editions.push(edition) - 1);
    this.install(`apply ${JSON.stringify(edition)}`, edition, async () => definition);
  }

  resume(): void {
    this.stage.cloud.insist("resume", (host) => resumeAutomation(host, ID));
  }

  redrive(): void {
    this.stage.cloud.insist("redrive", redrive);
  }

  retryAll(force = false): void {
    const { cloud, journal } = this.stage;
    journal.bulk.force ||= force;
    cloud.insist(`bulk retry${force ? " with force" : ""}`, (host) => startBulk(host, ID, "retry", { force }));
  }

  /** Does for an unresolved chain what its page and a look at the other side suggest. */
  async seeTo(chain: Chain): Promise<void> {
    const { cloud, journal, destination, plan, redone } = this.stage;
    const { name } = chain.event;
    const { overtakenBy, error } = await showRun(cloud.observer, ID, newestOf(chain).id);
    if (overtakenBy) {
      const hasGoneAhead = (other: Chain): boolean | undefined =>
        precedes(chain.event, other.event) && (other.hasEffect || newestOf(other).row.status === "success");
      journal.expect(journal.kinOf(chain).some(hasGoneAhead), "only a later event overtakes", name);
      return this.dismiss(chain);
    }
    const isAuditRewritten = plan.wording !== 0 && this.stage.editions.some(({ suffix }) => suffix !== "");
    if (isAuditRewritten && error?.message.startsWith("The step audit")) return this.dismiss(chain);
    if (!this.retriedInCalm.has(chain)) {
      this.retriedInCalm.add(chain);
      return this.retry(chain, { mode: "replan", patch: chain.event.isFlawed ? CORRECTION : undefined });
    }
    const isCopyAmiss = plan.jobs.includes("file") && destination.tamperedWith.has(name) && !redone.has(chain);
    journal.expect(isCopyAmiss, "a retry succeeds once the cause is mended", name);
    for (const folder of ARCHIVES) destination.disk.files.delete(folder + name);
    if (destination.collected.includes(name)) return this.retry(chain, { mode: "replan", force: true });
    redone.add(chain);
    this.retry(chain, { mode: "replan", from: "copy" });
  }

  private give(command: (typeof COMMANDS)[number]): void {
    const { random, timeline, journal, cloud, plan, faults } = this.stage;
    const soon = (action: () => void): void =>
      timeline.after(random.between(0, random.pick([300, 10 * MINUTE])), () => faults.raging && action());
    const withOne = (phases: string[], action: (chain: Chain) => void): void => {
      const chain = random.pick([...journal.chains.values()].filter((one) => phases.includes(newestOf(one).row.phase)));
      if (chain) action(chain);
    };
    const failed = ["unresolved", "awaiting_retry"];
    const mode = plan.jobs.includes("contact") ? undefined : random.pick([undefined, "replan", "resume"]);
    const patch = !plan.jobs.includes("file") && this.dice.chance(0.3) ? CORRECTION : undefined;
    const ways: Record<typeof command, () => void> = {
      edit: () => this.edit(),
      retry: () => withOne(failed, (chain) => this.retry(chain, { mode, patch })),
      force: () =>
        random.chance(0.1) ? this.retryAll(true) : withOne(failed, (chain) => this.retry(chain, { mode, force: true })),
      "bulk retry": () => this.retryAll(),
      cancel: () =>
        withOne(["ready", "in_line", "running", "waiting", "awaiting_retry"], (chain) => {
          const { id } = newestOf(chain);
          chain.mayBeGivenUp = true;
          cloud.invoke({ kind: "command", name: `cancel ${id}` }, (host) => cancelRun(host, ID, id));
          if (random.chance(0.5)) soon(() => this.retry(chain, { mode }));
        }),
      dismiss: () => (random.chance(0.1) ? this.dismissAll() : withOne(failed, (chain) => this.dismiss(chain))),
      pause: () => {
        this.pause();
        soon(() => this.resume());
      },
      resume: () => this.resume(),
    };
    ways[command]();
  }

  private install(name: string, edition: Edition, definition: (host: Host) => Promise<unknown>): void {
    const { cloud, journal } = this.stage;
    this.isApplying = true;
    cloud.insist(name, async (host) => {
      await applyAutomation(host, ID, await definition(host));
      this.applied.set(journal.automation?.version ?? 0, edition);
      this.isApplying = false;
    });
  }

  private rollBack(): void {
    const { editions, journal } = this.stage;
    if (this.isApplying) return;
    const [version, edition] = this.dice.pick([...this.applied]);
    editions.push(edition);
    journal.tally.rollbacks++;
    this.install(`roll back to ${version}`, edition, async (host) => (await formerVersion(host, ID, version)).input);
  }

  private edit(): void {
    const { random, editions } = this.stage;
    if (this.applied.size > 1 && this.dice.chance(0.25)) return void this.rollBack();
    const edits: Partial<Edition>[] = [
      { batch: random.between(1, 4) },
      { isMended: true },
      { auditsAll: true },
      { archive: random.pick(ARCHIVES) },
      { suffix: random.pick(["", `_${editions.length}`]) },
      {},
    ];
    this.apply(Object.assign({}, ...random.some(edits)));
  }

  private pause(): void {
    this.stage.cloud.insist("pause", (host) => pauseAutomation(host, ID));
  }

  private retry(chain: Chain, options: Parameters<typeof retryRun>[3]): void {
    const { id } = newestOf(chain);
    const name = `retry ${id} ${JSON.stringify(options)}`;
    this.stage.cloud.invoke({ kind: "command", name, retry: options }, (host) => retryRun(host, ID, id, options));
  }

  private dismiss(chain: Chain): void {
    const { id } = newestOf(chain);
    chain.mayBeGivenUp = true;
    this.stage.cloud.invoke({ kind: "command", name: `dismiss ${id}` }, (host) => dismissRun(host, ID, id));
  }

  private dismissAll(): void {
    const { cloud, journal } = this.stage;
    journal.bulk.dismiss = true;
    cloud.insist("bulk dismiss", (host) => startBulk(host, ID, "dismiss"));
  }
}
