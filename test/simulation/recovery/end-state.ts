import { showAutomation } from "../../../shared/engine/views/automations.ts";
import { listRuns } from "../../../shared/engine/views/runs.ts";
import { ID, INBOX } from "./definition.ts";
import { type Call, type Chain, newestOf } from "./journal.ts";
import type { Event, Job } from "./plan.ts";
import type { Stage } from "./stage.ts";

/** Whatever has not arrived, and has not been given up, shows. For a moment at which the indexes have caught up. */
export async function checkInSight({ cloud, journal }: Stage): Promise<void> {
  const newest = [...journal.chains.values()].map(newestOf);
  const unresolved = newest.filter(({ row }) => row.phase === "unresolved").map(({ id }) => id);
  const troubled = newest.find(
    ({ row }) =>
      ["unresolved", "awaiting_retry", "waiting", "dead_letter"].includes(row.phase) || row.status === "held",
  );
  const shown = await showAutomation(cloud.observer, ID, "");
  const { items } = await listRuns(cloud.observer, ID, { limit: 1000, unresolved: true });
  const listed = items.map(({ id }) => id);
  journal.expect(
    shown.unresolved === unresolved.length && `${listed.sort()}` === `${unresolved.sort()}`,
    "every unresolved failure is listed and counted",
    `${unresolved} are, ${listed} are listed and ${shown.unresolved} counted`,
  );
  journal.expect(!troubled || shown.health.status !== "ok", "a failure does not show as healthy", `${troubled?.id}`);
  const isOver = newest.every(({ row }) => row.phase === "settled") && shown.state === "active";
  journal.expect(!isOver || shown.health.status === "ok", "all is well once all is resolved", shown.health.why);
}

/** Once every chain is settled: the other side is as one calm pass would have left it, less what was given up. */
export function checkEndState(stage: Stage): void {
  const { plan, journal } = stage;
  for (const event of plan.events) {
    const chain = journal.chains.get(event.name);
    journal.expect(chain, "what is acknowledged is stored", event.name);
    if (!chain) return;
    if (!isDelivered(chain)) checkExcuse(stage, chain);
    journal.expect(event.wanted || !chain.hasEffect, "what the filter discards has no effect", event.name);
    for (const job of plan.jobs) END_STATES[job](stage, chain);
  }
}

/** A calm pass ends with the highest version, and among equals with the last to arrive. */
export function precedes(one: Event, other: Event): boolean {
  return (one.version - other.version || one.number - other.number) < 0;
}

function isDelivered(chain: Chain): boolean {
  return newestOf(chain).row.status === "success";
}

function checkExcuse({ journal }: Stage, chain: Chain): void {
  const { event } = chain;
  const { status, resolution } = newestOf(chain).row;
  const hasNewer = journal.kinOf(chain).some((other) => other.event.wanted && other.event.version > event.version);
  const excuses: Record<string, boolean | undefined> = {
    filtered: !event.wanted,
    superseded: hasNewer,
    canceled: chain.mayBeGivenUp,
    dismissed: chain.mayBeGivenUp || journal.bulk.dismiss,
  };
  const excuse = resolution ?? status;
  journal.expect(excuses[excuse], "an event arrives unless it is given up or superseded", `${event.name}: ${excuse}`);
}

const END_STATES: Record<Job, (stage: Stage, chain: Chain) => void> = {
  upsert: (stage, chain) => checkLastWrite(stage, chain, stage.destination.records.get(chain.event.key)),

  contact(stage, chain) {
    const { key } = chain.event;
    const contacts = stage.destination.contacts.filter((contact) => contact.key === key);
    stage.journal.expect(contacts.length <= 1, "a key has one contact", `${key} has ${contacts.length}`);
    checkLastWrite(stage, chain, contacts[0]?.call);
  },

  rows(stage, chain) {
    for (const row of chain.event.rows) checkEntry(stage, row, isDelivered(chain));
  },

  audit(stage, chain) {
    const { name, urgent } = chain.event;
    const isCovered = ({ edition }: Call): boolean => urgent || stage.editions[edition]?.auditsAll === true;
    const isOwed = isDelivered(chain) && (urgent || newestOf(chain).calls.some(isCovered));
    const calls = checkEntry(stage, `${name}/audit`, isOwed);
    stage.journal.expect(calls.every(isCovered), "a step whose condition is false is not sent", name);
  },

  payment({ destination, journal }, chain) {
    const { name } = chain.event;
    const paid = destination.payments.filter(({ run }) => run.chain === chain);
    paid.sort((a, b) => a.run.row.retryNumber - b.run.row.retryNumber);
    journal.expect(paid.length > 0 || !isDelivered(chain), "what is marked a success has arrived", `${name}'s payment`);
    for (const [index, { run }] of paid.slice(1).entries()) {
      const previous = paid[index] as Call;
      const wasAskedFor = run.isByHand && run !== previous.run && !previous.isRecorded;
      journal.expect(wasAskedFor, "only a person repeats a payment, and only one of unknown outcome", run.id);
    }
  },

  file(stage, chain) {
    const { destination, journal } = stage;
    const { name } = chain.event;
    const isAtSource = destination.disk.files.has(INBOX + name);
    const hasArrived = destination.copiesOf(name).length > 0 || destination.collected.includes(name);
    const wasForced = chain.runs.some(({ isForced }) => isForced);
    journal.expect(isAtSource || hasArrived || wasForced, "no file is lost", name);
    journal.expect(!isAtSource || !isDelivered(chain), "what is marked a success has left its source", name);
    checkEntry(stage, `${name}/announced`, isDelivered(chain));
    if (stage.plan.storesRows) END_STATES.rows(stage, chain);
  },
};

/** A later event may have got there before it was given up. An earlier one lands on it only by force. */
function checkLastWrite({ journal }: Stage, chain: Chain, last: Call | undefined): void {
  if (!isDelivered(chain)) return;
  const { event } = chain;
  journal.expect(
    last && (!precedes(last.run.chain.event, event) || last.run.isForced),
    "a key ends in its newest state",
    `${event.key} is at ${last?.run.chain.event.name}, and not ${event.name}`,
  );
}

/** A call is followed by another key only if it was redone or forced, or if it seemed to have failed and was then changed. */
function checkEntry({ destination, journal, editions, redone }: Stage, entry: string, isOwed: boolean): Call[] {
  const calls = destination.book.flatMap((line) => (line.entry === entry ? line.call : []));
  journal.expect(calls.length > 0 || !isOwed, "what is marked a success has arrived", entry);
  for (const [index, call] of calls.slice(1).entries()) {
    const previous = calls[index] as Call;
    const batches = new Set(editions.slice(0, call.editionsSoFar).map(({ batch }) => batch));
    const numbers = [previous, call].map(({ run }) => run.row.retryNumber);
    const between = call.run.chain.runs.slice(Math.min(...numbers) + 1, Math.max(...numbers) + 1);
    const isForced = !previous.isRecorded && between.some((run) => run.isByHand && run.isForced);
    const isRecut =
      entry.includes("/row-") && batches.size > 1 && between.length > 0 && (previous.isDisowned || isForced);
    const isCorrected = previous.isDisowned && between.some(({ isPatched }) => isPatched);
    const suffixes = new Set([previous, call].map(({ edition }) => editions[edition]?.suffix));
    const isRewritten =
      entry.endsWith("/audit") &&
      suffixes.size > 1 &&
      (previous.isDisowned || between.some((run) => run.isForced || (run.isByHand && !previous.isRecorded)));
    journal.expect(
      isRecut || isCorrected || isRewritten || redone.has(call.run.chain),
      "an entry is booked once",
      entry,
    );
  }
  return calls;
}
