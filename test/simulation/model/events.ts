import { showAutomation } from "../../../shared/engine/views/automations.ts";
import { listRuns } from "../../../shared/engine/views/runs.ts";
import { HOUR } from "../../../shared/values/duration.ts";
import { archive, inbox } from "../scenario/definition.ts";
import type { Stage } from "../scenario/stage.ts";
import type { Item } from "../scenario/subject.ts";
import { hasEnded, mayBeOvertaken, newestOf } from "./chains.ts";
import { type Chain, healthOf, type Incarnation, type Ledger } from "./ledger.ts";
import { readLog } from "./run-log.ts";

/** From here on the run is in the ledger, which sees to it that it ends. */
export function acknowledge(ledger: Ledger, incarnation: Incarnation, items: Item[], runIds: string[]): void {
  for (const [index, item] of items.entries()) {
    const isStored = incarnation.runs.some(({ id, chain }) => id === runIds[index] && chain.event === item.id);
    ledger.expect(isStored || incarnation.deletedAt, "what is acknowledged is stored", item.id);
  }
}

/** The chains that should have ended, and have not. */
export function openChains(incarnation: Incarnation, among: Chain[]): Chain[] {
  const { state, blamed } = healthOf(incarnation);
  const makesTrials = incarnation.subject.blueprint.autoResume !== undefined;
  return among.filter((chain) => {
    const { waitsIn, retryAt, retried, key } = newestOf(chain).row;
    if (chain.incarnation !== incarnation || hasEnded(chain)) return false;
    // One that is queued behind an event of its key is that event's to answer for.
    const isAhead = (other: Chain): boolean =>
      other !== chain &&
      !hasEnded(other) &&
      newestOf(other).row.key === key &&
      !newestOf(other).row.waitsIn.includes("order");
    if (waitsIn.includes("order") && incarnation.chains.some(isAhead)) return false;
    if (state === "paused") return waitsIn.length === 0 && (retryAt === undefined || retried);
    return state === "active" || (makesTrials && blamed === "step") || !waitsIn.includes("held");
  });
}

export function awaitsTrial(incarnation: Incarnation): boolean {
  const { autoResume, trigger } = incarnation.subject.blueprint;
  const { state, blamed } = healthOf(incarnation);
  return state === "stopped" && autoResume !== undefined && (blamed === "trigger" || trigger.type === "schedule");
}

export async function checkHeldAreShown(stage: Stage, incarnation: Incarnation): Promise<void> {
  const { cloud, ledger, faults } = stage;
  const { id } = incarnation.subject.blueprint;
  const held = incarnation.runs.filter(({ row }) => row.status === "held");
  if (held.length === 0 || healthOf(incarnation).state === "active" || cloud.running.size > 0) return;
  const listed = await listRuns(cloud.observer, id, { limit: 1000, status: "held" });
  const { held: counted } = await showAutomation(cloud.observer, id, "");
  const detail = `${held.length} are held, ${listed.items.length} listed and ${counted} counted`;
  const areCounted = counted === held.length || (counted > held.length && faults.arePossible);
  ledger.expect(listed.items.length === held.length && areCounted, "held runs are shown", detail);
  for (const run of held) await readLog(stage, run);
}

export function checkBulkRetries(ledger: Ledger, { name, runs, bulkRetried, bulkGaveUp }: Incarnation): void {
  if (bulkGaveUp) {
    const failed = runs.filter(({ row }) => row.retryNumber > 0 && row.finishedAt && row.status !== "success");
    ledger.expect(failed.length >= 20, "a bulk retry gives up only after 20 failures", name);
    return;
  }
  for (const { id, row, chain } of bulkRetried) {
    const isPassedOver = row.needsPerson === "unrepeatable" || mayBeOvertaken(chain);
    const isSeenTo = row.retried || row.resolution || row.phase === "expired";
    ledger.expect(isSeenTo || isPassedOver, "a bulk retry reaches every failed chain", id);
  }
}

/** For an automation that is active and has had time to catch up. */
export function checkNothingMissed({ ledger, disk }: Stage, incarnation: Incarnation): void {
  const { blueprint, items, files } = incarnation.subject;
  const { trigger } = blueprint;
  for (const { id, moment } of trigger.type === "poll" ? items.values() : []) {
    const hasRun = incarnation.chains.some(({ event }) => event === id);
    const takesAll = trigger.type === "poll" && trigger.firstPoll === "run";
    ledger.expect(
      hasRun || (!takesAll && moment <= (incarnation.baselinedAt ?? 0)),
      "every polled item has its run",
      id,
    );
    ledger.expect(!hasRun || takesAll || moment >= incarnation.createdAt, "the baseline starts no run", id);
  }
  // A run that is canceled before its plan is whole has no log to say which files it took.
  if (incarnation.runs.some(({ row }) => row.status === "canceled" && row.planning)) return;
  const logged = new Set(incarnation.runs.flatMap(({ log = [] }) => log.map(({ file }) => file)));
  for (const name of trigger.type === "files" ? files.keys() : incarnation.filesDropped) {
    ledger.expect(logged.has(name) || !disk.files.has(inbox(blueprint.id) + name), "every file has its run", name);
  }
}

export function checkIsWhole({ ledger }: Stage, isWhole: boolean, path: string): void {
  ledger.expect(isWhole, "a file appears whole or not at all", path);
}

export function checkNoFileLost({ ledger, disk, subjects }: Stage): void {
  for (const { blueprint, files } of subjects) {
    for (const [name, text] of files) {
      const ends = [inbox(blueprint.id), archive(blueprint.id)].map((folder) => disk.files.get(folder + name)?.text);
      ledger.expect(ends.includes(text), "no file is lost", name);
    }
  }
}

/** One for each stop, and one for each hour in which a chain gave up. Repeats of one notice share its key. */
export function checkNotices(ledger: Ledger, incarnation: Incarnation): void {
  const { healths, runs, notices, subject } = incarnation;
  const hourOf = (time = 0): number => Math.floor(time / HOUR);
  const sent = (type: string): number[] => [
    ...new Map(notices.filter((notice) => notice.type === type).map(({ key, time }) => [key, time])).values(),
  ];
  const compare = (type: string, actual: number[], expected: Iterable<number>): void => {
    const wanted = subject.blueprint.notify ? [...expected].sort() : [];
    ledger.expect(
      `${actual.sort()}` === `${wanted}`,
      "each notice goes out once",
      `${type} at ${actual}, not ${wanted}`,
    );
  };
  const stops = healths.filter(({ state }, index) => state === "stopped" && healths[index - 1]?.state !== state);
  compare(
    "stopped",
    sent("stopped"),
    stops.map(({ time }) => time),
  );
  const gaveUp = runs.filter((run) => run.gaveUp && !run.chain.isNotice);
  compare("gave_up", sent("gave_up").map(hourOf), new Set(gaveUp.map(({ row }) => hourOf(row.finishedAt))));
  const failing = sent("trigger_failing").map(hourOf);
  compare("trigger_failing", failing, new Set(failing));
}
