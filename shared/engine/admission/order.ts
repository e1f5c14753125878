import { afterPassing, isOlder, type KeyHistory, overtaker } from "../../rules/order.ts";
import type { Owned } from "../automations/record.ts";
import type { Core } from "../host.ts";
import { changeRun, orderAfter, runKey } from "../runs/record.ts";
import { endOf, type Ordering, type Place, placeIn, type Run, runId } from "../runs/run.ts";
import {
  enqueue,
  type Head,
  headsOf,
  type Line,
  type Member,
  mayBeHeldUp,
  membersOf,
  readTickets,
  type Ticket,
  tickets,
} from "./line.ts";
import { completeSteps, progressOfChain } from "./progress.ts";

export interface KeyState extends KeyHistory {
  /** The latest ticket that has been let through. */
  last?: string;
  /** The newest version that has arrived. */
  latest?: { value: string; of: string; run: string; at: number };
  /** Some chains that have been through are unresolved, and each has a row below `failuresOf`. */
  hasFailures?: true;
}

const FAILURE_BATCH = 100;

/** The events of one key. One chain at a time holds it, through all its retries. */
export function orderLine(core: Core, { automation, incarnation }: Owned, key: string): Line<KeyState> {
  const line: Line<KeyState> = {
    name: { automation, incarnation, line: "order", name: key },
    head: { partition: `line#${incarnation}#${key[0]}`, sort: key },
    rows: { partition: `queue#${incarnation}#${key[0]}`, prefix: `${key}#` },
    isEmptyWithoutHead: true,
    async decide({ state: before = {}, staying, left, newcomer, waiting }) {
      let state = before;
      for (const { run } of left) if (!hasGivenWay(run)) state = await afterChain(core, line, state, run);
      const [holder, second] = staying.length > 0 ? staying : await waiting(newcomer?.ticket.alone ? 2 : 1);
      const ticket = holder?.run.admission.ordering?.ticket ?? "";
      if (holder) state = ticket > (state.last ?? "") ? { ...state, last: ticket } : state;
      else if (state.hasFailures && !(await hasOpenFailure(core, line))) state = { ...state, hasFailures: undefined };
      const mayBeAlone = holder === newcomer && !second && !state.hasFailures;
      const holders = holder ? [mayBeAlone ? holder.ticket : withCompany(holder.ticket)] : [];
      return { holders, state, keepMs: state.hasFailures && "for ever" };
    },
  };
  return line;
}

/** Any other ticket stays the same object, by which the line knows a newcomer's. */
function withCompany(ticket: Ticket): Ticket {
  return ticket.alone ? { ...ticket, alone: undefined } : ticket;
}

/** Keys are digests, whose first digit spreads them over 16 partitions. */
export function orderPartitions(incarnation: string): string[] {
  return [..."0123456789abcdef"].flatMap((digit) => [`line#${incarnation}#${digit}`, `queue#${incarnation}#${digit}`]);
}

export function placeFor({ key, ticket }: Ordering, retryNumber: number): Place {
  return { line: "order", name: key, id: `${ticket}#${retryNumber}` };
}

/** Whether a run may take its key as `alone`: it is a new event that nothing else holds up, and far from forgotten. */
export function mayGoAlone({ clock, settings }: Core, run: Run): true | undefined {
  const isNew = run.retryNumber === 0 && !run.workers.begun && clock.now() < run.createdAt + settings.retentionMs / 2;
  return (isNew && run.admission.places?.every(({ line, late }) => line === "order" && !late)) || undefined;
}

/** A ticket behind all that the line has given out. */
export async function nextTicket(
  core: Core,
  line: Line<KeyState>,
  head: Head<KeyState> | undefined,
  order: string,
): Promise<string> {
  const ticket = orderAfter(head?.state?.last, order);
  if (!mayBeHeldUp(head?.holders ?? [])) return ticket;
  const { partition, prefix } = line.rows;
  const [last] = await core.table.query(partition, { after: `${prefix}~`, descending: true, limit: 1 });
  return last?.sort.startsWith(prefix) ? orderAfter(last.sort.split("#")[1], ticket) : ticket;
}

/** Takes the key from a later event that is held and has not begun. On its release it would overtake the retry. */
export async function makeWayFor(core: Core, line: Line<KeyState>, { ticket }: Ordering): Promise<void> {
  const head = await headsOf<KeyState>().get(core, line.head);
  for (const { run } of await membersOf(core, head?.value.holders ?? [])) {
    if ((run.admission.ordering?.ticket ?? "") <= ticket) continue;
    const { written, current } = await changeRun(core, runKey(run), { type: "gave_way" });
    const place = written ? placeIn(current.value, "order") : undefined;
    if (place) await enqueue(core, line, { id: place.id, run: runKey(run), late: true });
  }
}

function hasGivenWay(run: Run): boolean {
  return run.retryNumber === 0 && !endOf(run);
}

/** What the line keeps of a chain that is leaving it. */
export async function afterChain(core: Core, line: Line<KeyState>, state: KeyState, run: Run): Promise<KeyState> {
  const ticket = run.admission.ordering?.ticket ?? run.order;
  const history = afterPassing(state, { ticket, run: runId(run) }, await progressOfChain(core, run));
  if (isSettled(run)) return { ...state, ...history, latest: latestAfter(core, state, run) };
  const { partition, prefix } = failuresOf(line);
  await tickets.save(core, { partition, sort: prefix + ticket }, { run: runKey(run) }, null);
  return { ...state, ...history, hasFailures: true };
}

/** A version that the line was not told on arrival counts once it has been delivered. */
function latestAfter({ clock }: Core, { latest }: KeyState, run: Run): KeyState["latest"] {
  const { version } = run.admission.ordering ?? {};
  if (!version?.untold || endOf(run)?.status !== "success") return latest;
  const isNewest = latest?.of !== version.of || isOlder(latest.value, version.value);
  return isNewest ? { value: version.value, of: version.of, run: runId(run), at: clock.now() } : latest;
}

export function failuresOf({ rows, name }: Line<KeyState>): Line["rows"] {
  return { partition: rows.partition, prefix: `${name.name}~` };
}

/** The later event of its key on which a run's chain would land if it went on, with `redo` done again. */
export async function overtakerOf(core: Core, run: Run, redo: string[] = []): Promise<string | undefined> {
  const { ordering } = run.admission;
  if (!ordering) return undefined;
  const head = (await headsOf<KeyState>().get(core, orderLine(core, run, ordering.key).head))?.value;
  let history: KeyHistory = head?.state ?? {};
  for (const { run: holder } of await membersOf(core, head?.holders ?? [])) {
    const passer = { ticket: holder.admission.ordering?.ticket ?? "", run: runId(holder) };
    if (passer.ticket > ordering.ticket) history = afterPassing(history, passer, await progressOfChain(core, holder));
  }
  if (overtaker(history, ordering.ticket, []) === undefined) return undefined;
  return overtaker(history, ordering.ticket, await completeSteps(core, run, redo));
}

/** Clears away the rows of those that have been resolved since, up to the first that has not. */
async function hasOpenFailure(core: Core, line: Line<KeyState>): Promise<boolean> {
  const rows = failuresOf(line);
  for (let limit = 1; ; limit = FAILURE_BATCH) {
    const found = await readTickets(core, rows, limit);
    const members = await membersOf(core, found);
    for (const ticket of found) {
      if (members.some((member: Member) => member.ticket === ticket && !isSettled(member.run))) return true;
      await core.table.delete({ partition: rows.partition, sort: rows.prefix + ticket.id });
    }
    if (found.length < limit) return false;
  }
}

function isSettled({ state: { phase } }: Run): boolean {
  return phase === "settled" || phase === "expired";
}
