import type { Wake } from "../../ports/queue.ts";
import type { IndexEntry, Key, Row } from "../../ports/table.ts";
import type { Budget, Core } from "../host.ts";
import { sideBySide } from "../side-by-side.ts";
import { DUE_PARTITION, dueEntry, dueTime, IN_HAND_MARK, IN_HAND_MS, SWEPT_MS, wakeFor } from "./due.ts";

const BATCH = 500;

/** Wakes whatever is due within `aheadMs`, each at its own time: long waits, and work whose wake-up was lost. */
export async function sweep(core: Core, aheadMs: number, budget: Budget): Promise<void> {
  const horizon = core.clock.now() + aheadMs;
  let woken = 0;
  for await (const entries of dueEntries(core, horizon)) {
    const rows = await core.table.getMany(entries.map(({ key }) => key));
    const wakes = (await sideBySide(rows, (row) => moveOn(core, row, horizon))).filter((wake) => wake !== null);
    if (wakes.length > 0) await core.queue.send(wakes);
    woken += wakes.length;
    if (budget.isSpent()) break;
  }
  core.telemetry.emit("sweep.finished", { woken });
}

/** Fills an empty queue again with all that was in hand, or is due within `aheadMs`. */
export async function wakeUnfinished(core: Core, aheadMs = IN_HAND_MS): Promise<void> {
  for await (const entries of dueEntries(core, core.clock.now() + aheadMs)) {
    await core.queue.send(entries.map(({ key }) => wakeFor(key)));
  }
}

/** What is being worked on or waits for a worker, among about the first `most` records that are due. */
export async function* keysInHand(core: Core, most: number): AsyncGenerator<Key[]> {
  let seen = 0;
  for await (const entries of dueEntries(core, core.clock.now() + IN_HAND_MS)) {
    yield entries.filter(({ sort }) => sort.endsWith(IN_HAND_MARK)).map(({ key }) => key);
    seen += entries.length;
    if (seen >= most) return;
  }
}

export async function nextDue(core: Core): Promise<number | null> {
  const [first] = await core.table.queryIndex("due", DUE_PARTITION, { limit: 1 });
  return first ? dueTime(first.sort) : null;
}

async function* dueEntries(core: Core, horizon: number): AsyncGenerator<IndexEntry[]> {
  // Most sweeps find little, and every entry read is paid for.
  for (let after: string | undefined, limit = 10; ; limit = Math.min(limit * 8, BATCH)) {
    const entries = await core.table.queryIndex("due", DUE_PARTITION, { after, limit });
    const due = entries.filter(({ sort }) => dueTime(sort) <= horizon);
    if (due.length > 0) yield due;
    if (due.length < limit) return;
    after = due.at(-1)?.sort;
  }
}

/** The index may lag, so the row decides. Losing the race to write it means that someone is at work on it. */
async function moveOn(core: Core, row: Row | null, horizon: number): Promise<Wake | null> {
  const due = row?.indexes.due && dueTime(row.indexes.due.sort);
  if (!row || due === undefined || due > horizon) return null;
  const now = core.clock.now();
  const key = { partition: row.partition, sort: row.sort };
  const indexes = { ...row.indexes, due: dueEntry(key, Math.max(due, now) + SWEPT_MS, true) };
  const { written } = await core.table.put({ ...row, indexes, version: core.ids.random(8) }, row.version);
  return written ? wakeFor(key, due - now) : null;
}
