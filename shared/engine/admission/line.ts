import type { Key } from "../../ports/table.ts";
import { MINUTE } from "../../values/duration.ts";
import type { Owned } from "../automations/record.ts";
import type { Core } from "../host.ts";
import { changeRun, newestOf, runs } from "../runs/record.ts";
import type { LineKind, Place, Run } from "../runs/run.ts";
import { isSamePlace } from "../runs/state.ts";
import { sideBySide } from "../side-by-side.ts";
import { Records, type Stored } from "../store/records.ts";

/**
 * A durable first-in, first-out line of runs. Each waiting run is a row, and one more row, the head, names those that
 * have been let through. A run's own record says whether it still wants its place. So leaving takes no transaction:
 * the run drops the place, and the next look at the line finds it gone.
 */
export interface Line<State = unknown> {
  name: LineName;
  head: Key;
  /** Where the waiting runs are. Rows and not an index, because an index may lag. */
  rows: { partition: string; prefix: string };
  /** While it has no head, nobody is waiting. That spares its first run two reads. */
  isEmptyWithoutHead?: true;
  /** Who may go now. It can be asked again if another worker changes the line meanwhile. */
  decide(view: LineView<State>): Promise<Decision<State>>;
}

export interface LineName extends Owned {
  line: LineKind;
  name?: string | undefined;
}

/** A place, as its line knows it. */
export interface Ticket extends Pick<Place, "id" | "late" | "trial" | "alone"> {
  run: Key;
  grantedAt?: number;
}

/** A ticket, with the newest run of its chain. */
export interface Member {
  ticket: Ticket;
  run: Run;
}

export interface LineView<State> {
  state: State | undefined;
  /** Those that were let through: the ones that still have their place, and the ones that have left since the last look. */
  staying: Member[];
  left: Member[];
  /** The run that is asking to join, as it knows itself. */
  newcomer: Member | undefined;
  /** The newcomer is the first that the line has ever seen. */
  isFirst: boolean;
  /** The first in line, or the first behind a ticket. */
  waiting(limit: number, after?: string): Promise<Member[]>;
}

export interface Decision<State> {
  holders: Ticket[];
  state?: State | undefined;
  /** When to look again, though nothing has happened. */
  wakeAt?: number | undefined;
  /** No look is taken before this, whatever happens. */
  restsUntil?: number | undefined;
  /** How long its state is needed once the line is empty. By default the retention period. */
  keepMs?: number | "for ever" | undefined;
  /** Those that stay are woken too, since their turn may come sooner now. */
  wakesAll?: boolean | undefined;
}

export type Head<State> = LineName & Omit<Decision<State>, "wakesAll">;

/** How many rows are read at a time once some have turned out to be of runs that are gone. */
const STALE_BATCH = 100;
const LONGEST_REST_MS = MINUTE;

const heads = new Records<Head<unknown>>(({ line, holders, wakeAt, keepMs = 0 }, { clock, settings }) => {
  // A turn at a rate lapses, and may be that of a worker that died.
  const isNeeded = (mayBeHeldUp(holders) && line !== "rate") || wakeAt !== undefined || keepMs === "for ever";
  return { wakeAt, expiresAt: isNeeded ? undefined : clock.now() + Math.max(keepMs, settings.retentionMs) };
});

export const tickets = new Records<Omit<Ticket, "id">>();

/** False if nobody waits, and whoever has been let through will leave without a word. */
export function mayBeHeldUp(holders: Ticket[]): boolean {
  return holders.some(({ alone }) => !alone);
}

export function headsOf<State>(): Records<Head<State>> {
  return heads as Records<Head<State>>;
}

/** Changes what a line remembers, and nothing of who stands in it. `undefined` leaves it as it is. */
export async function changeState<State>(
  core: Core,
  line: Line<State>,
  change: (state: State | undefined) => State | undefined,
): Promise<{ changed: boolean; state: State | undefined }> {
  const { written, current } = await headsOf<State>().update(core, line.head, (head) => {
    const state = change(head?.state);
    return state === undefined ? undefined : { ...line.name, holders: [], ...head, state };
  });
  return { changed: written, state: current?.value.state };
}

export async function enqueue(core: Core, line: Line, { id, alone: _, ...ticket }: Ticket): Promise<void> {
  await tickets.save(core, rowKey(line, id), ticket, null);
}

export async function isEnqueued(core: Core, line: Line, id: string): Promise<boolean> {
  return (await tickets.get(core, rowKey(line, id))) !== null;
}

export async function dequeue(core: Core, line: Line, id: string): Promise<void> {
  await core.table.delete(rowKey(line, id));
}

/**
 * Stands a run in line, which can be repeated. Gives its ticket if it may go now. The run's record is left to the
 * caller. A ticket that comes as `alone` may be granted as such. `known` saves a read: it is the head as it was before
 * the run was stored.
 */
export async function join<State>(
  core: Core,
  line: Line<State>,
  member: Member,
  known?: Stored<Head<State>> | null,
): Promise<Ticket | undefined> {
  const own = (holders: Ticket[]): Ticket | undefined =>
    holders.find(({ id, alone }) => id === member.ticket.id && (!alone || member.ticket.alone));
  const stored = known === undefined ? await headsOf<State>().get(core, line.head) : known;
  const holders = stored?.value.holders ?? [];
  if (own(holders)) return own(holders);
  // Where nobody is in the way, it never needs a row.
  const atOnce = !mayBeHeldUp(holders) && own(await advance(core, line, { member, hasRow: false, stored }));
  if (atOnce) return atOnce;
  await enqueue(core, line, member.ticket);
  return own(await advance(core, line, { member, hasRow: true }));
}

interface Joiner<State> {
  member: Member;
  hasRow: boolean;
  stored?: Stored<Head<State>> | null;
}

/**
 * Takes a look at a line: drops those that have left, lets through whom it may, and tells them. Gives the holders.
 * Whoever calls it stays due until it has returned, so a crash in its midst is made good by the next call.
 */
export async function advance<State>(core: Core, line: Line<State>, newcomer?: Joiner<State>): Promise<Ticket[]> {
  const records = headsOf<State>();
  let joiner = newcomer;
  for (let stored = joiner?.stored; ; stored = undefined) {
    if (stored === undefined) stored = await records.get(core, line.head);
    const before = stored?.value;
    if (stored && isResting(stored.value, core.clock.now())) {
      if (await wakeAfterRest(core, stored)) return stored.value.holders;
      continue;
    }
    const view = await viewOf(core, line, before, joiner);
    const { wakesAll, ...decision } = await line.decide(view);
    const head = { ...line.name, ...decision };

    const isBlank = !before && head.holders.length === 0 && head.state === undefined && head.wakeAt === undefined;
    if (stored && JSON.stringify(head) === JSON.stringify(before)) {
      if (head.wakeAt !== undefined) await records.rest(core, stored);
    } else if (!isBlank) {
      const saved = await records.save(core, line.head, head, stored);
      // An event may have come and gone while its intake stalled, and would then hold its key for good.
      if (!saved.written && line.name.line === "order") joiner &&= { ...joiner, hasRow: true };
      if (!saved.written) continue;
      await records.wake(core, saved.current);
    }
    if (view.isFirst) return head.holders;
    const told = await sideBySide(head.holders, async (ticket) => {
      const hadRow = !before?.holders.some(({ id }) => id === ticket.id) && ticket !== joiner?.member.ticket;
      const [isTold] = await Promise.all([
        tell(core, line, ticket, { view, joiner, wakesAll }),
        hadRow && dequeue(core, line, ticket.id),
      ]);
      return isTold;
    });
    if (told.every(Boolean)) return head.holders;
    // It may be the joiner that has left, so what it said of itself counts no more.
    joiner &&= { ...joiner, hasRow: true };
  }
}

/** The runs that `found` names, each by its chain's newest. One that is gone is left out. */
export async function membersOf(core: Core, found: Ticket[]): Promise<Member[]> {
  if (found.length === 0) return [];
  const stored = await runs.getMany(
    core,
    found.map(({ run }) => run),
  );
  const members: Member[] = [];
  for (const [index, ticket] of found.entries()) {
    const run = stored[index];
    if (run) members.push({ ticket, run: (await newestOf(core, run)).value });
  }
  return members;
}

/** The rows below a prefix, in order. */
export async function readTickets(core: Core, rows: Line["rows"], limit: number, after = ""): Promise<Ticket[]> {
  const found = await tickets.query(core, rows.partition, { after: rows.prefix + after, limit });
  return found
    .filter(({ key }) => key.sort.startsWith(rows.prefix))
    .map(({ key, value }) => ({ ...value, id: key.sort.slice(rows.prefix.length) }));
}

async function viewOf<State>(
  core: Core,
  line: Line<State>,
  head: Head<State> | undefined,
  joiner: Joiner<State> | undefined,
): Promise<LineView<State>> {
  const holders = await membersOf(core, head?.holders ?? []);
  const staying = holders.filter((member) => placeOf(line, member));
  const isStaying = ({ id }: Ticket): boolean => staying.some(({ ticket }) => ticket.id === id);
  const isWaiting = (member: Member): boolean => !isStaying(member.ticket) && placeOf(line, member) !== undefined;
  const newcomer = joiner && !joiner.hasRow && isWaiting(joiner.member) ? joiner.member : undefined;
  const isFirst = line.isEmptyWithoutHead === true && !head && newcomer !== undefined;

  async function waiting(limit: number, after = ""): Promise<Member[]> {
    const found: Member[] = [];
    for (let from = after, batch = limit; !isFirst && found.length < limit; batch = Math.max(batch, STALE_BATCH)) {
      const rows = await readTickets(core, line.rows, batch, from);
      const members = (await membersOf(core, rows)).filter(isWaiting);
      found.push(...members);
      const stale = rows.filter((row) => !members.some(({ ticket }) => ticket === row));
      await sideBySide(stale, ({ id }) => dequeue(core, line, id));
      if (rows.length < batch) break;
      from = rows.at(-1)?.id ?? from;
    }
    if (newcomer && newcomer.ticket.id > after && !found.some(({ ticket }) => ticket.id === newcomer.ticket.id)) {
      found.push(newcomer);
      found.sort((a, b) => (a.ticket.id < b.ticket.id ? -1 : 1));
    }
    return found.slice(0, limit);
  }
  return {
    state: head?.state,
    staying,
    left: holders.filter((member) => !staying.includes(member)),
    newcomer,
    isFirst,
    waiting,
  };
}

/** False if the run has left meanwhile, so that another may have its turn. */
async function tell<State>(
  core: Core,
  line: Line<State>,
  ticket: Ticket,
  { view, joiner, wakesAll }: { view: LineView<State>; joiner: Joiner<State> | undefined; wakesAll?: boolean },
): Promise<boolean> {
  const known = [...view.staying, ...view.left].find((member) => member.ticket.id === ticket.id);
  const place = known && placeOf(line, known);
  const isTold = (own: Place): boolean => own.granted === true && !own.alone && !wakesAll;
  if (known && (!place || isTold(place))) return true;
  // A joiner hears by the answer. But if it was alone until now, some other worker may be counting on that.
  const isAsking = ticket.id === joiner?.member.ticket.id && !known?.ticket.alone;

  const { id, late, trial } = ticket;
  const granted: Place = { line: line.name.line, name: line.name.name, id, late, trial, granted: true };
  for (let stored = await runs.get(core, ticket.run); stored; ) {
    const newest = await newestOf(core, stored);
    const own = placeOf(line, { ticket, run: newest.value });
    if (!own || isTold(own) || isAsking) return own !== undefined;
    const { current } = await changeRun(core, newest.key, { type: "granted", place: granted }, newest);
    // A retry that was stored meanwhile has taken the place over as it was before.
    if (!current || (await newestOf(core, current)).key.sort === newest.key.sort)
      return current !== null && placeOf(line, { ticket, run: current.value }) !== undefined;
    stored = current;
  }
  return false;
}

function placeOf({ name: { line, name } }: Pick<Line, "name">, { ticket: { id }, run }: Member): Place | undefined {
  return run.admission.places?.find((place) => isSamePlace(place, { line, name, id }));
}

/** A rest that ends far ahead was counted on a clock that has since been set back. */
function isResting({ restsUntil = 0 }: Head<unknown>, now: number): boolean {
  return restsUntil > now && restsUntil < now + LONGEST_REST_MS;
}

/** False if the head has changed meanwhile. */
async function wakeAfterRest(core: Core, stored: Stored<Head<unknown>>): Promise<boolean> {
  const { wakeAt = Infinity, restsUntil = 0 } = stored.value;
  if (wakeAt <= restsUntil) return heads.rest(core, stored).then(() => true);
  const saved = await heads.save(core, stored.key, { ...stored.value, wakeAt: restsUntil }, stored);
  if (saved.written) await heads.wake(core, saved.current);
  return saved.written;
}

function rowKey({ rows: { partition, prefix } }: Pick<Line, "rows">, id: string): Key {
  return { partition, sort: prefix + id };
}
