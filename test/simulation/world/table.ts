import {
  INDEX_NAMES,
  type IndexEntry,
  type IndexName,
  type Key,
  type Range,
  type Row,
  type WriteResult,
} from "../../../shared/ports/table.ts";
import { HOUR, MINUTE } from "../../../shared/values/duration.ts";
import type { Invocation } from "./invocation.ts";
import type { Surroundings } from "./surroundings.ts";

/** `by` is null when the table itself removes a row that has expired. */
export type Watcher = (before: Row | null, after: Row | null, by: Invocation | null) => void;

export const MAX_INDEX_LAG = 2 * MINUTE;
const MAX_VALUE_LENGTH = 350_000;

/** Rows in memory, with indexes that may lag and an expiry that takes its time. */
export class SimulatedTable {
  watcher: Watcher = () => {};
  onIndexed: (due: Key) => void = () => {};
  private readonly partitions = new Map<string, Map<string, Row>>();
  private readonly indexes = new Map<string, Map<string, Key>>();
  /** The rows as the indexes last saw them. */
  private readonly indexed = new Map<string, Row["indexes"]>();

  constructor(private readonly world: Surroundings) {}

  rows(): Row[] {
    return [...this.partitions.values()].flatMap((rows) => [...rows.values()]);
  }

  get({ partition, sort }: Key): Row | null {
    return this.partitions.get(partition)?.get(sort) ?? null;
  }

  put(row: Row, expected: string | null, by: Invocation): WriteResult {
    const { timeline, random } = this.world;
    if (row.value.length > MAX_VALUE_LENGTH) timeline.fail(new Error(`A row of ${row.partition} is too large.`));
    const current = this.get(row);
    if (current?.version === row.version) return { written: true };
    if ((current?.version ?? null) !== expected) return { written: false, current };
    within(this.partitions, row.partition).set(row.sort, row);
    if (row.expiresAt !== undefined) {
      timeline.at(row.expiresAt + random.between(0, HOUR), () => this.delete(row, row.version, null));
    }
    this.changed(row, current, by);
    return { written: true };
  }

  delete(key: Key, expected: string | undefined, by: Invocation | null): boolean {
    const current = this.get(key);
    if (!current) return true;
    if (expected !== undefined && current.version !== expected) return false;
    this.partitions.get(key.partition)?.delete(key.sort);
    this.changed(key, current, by);
    return true;
  }

  query(partition: string, range: Range): Row[] {
    return inRange(this.partitions.get(partition), range).map(([, row]) => row);
  }

  queryIndex(index: IndexName, partition: string, range: Range): IndexEntry[] {
    return inRange(this.indexes.get(`${index} ${partition}`), range).map(([sort, key]) => ({ sort, key }));
  }

  private changed({ partition, sort }: Key, before: Row | null, by: Invocation | null): void {
    const { timeline, random, faults } = this.world;
    const key = { partition, sort };
    if (faults.strikes("stale index")) timeline.after(random.between(1, MAX_INDEX_LAG), () => this.index(key));
    else this.index(key);
    this.watcher(before, this.get(key), by);
  }

  private index(key: Key): void {
    const name = `${key.partition} ${key.sort}`;
    const [before, after] = [this.indexed.get(name) ?? {}, this.get(key)?.indexes ?? {}];
    this.indexed.set(name, after);
    for (const index of INDEX_NAMES) {
      const [from, to] = [before[index], after[index]];
      if (from?.sort === to?.sort && from?.partition === to?.partition) continue;
      if (from) this.indexes.get(`${index} ${from.partition}`)?.delete(from.sort);
      if (to) within(this.indexes, `${index} ${to.partition}`).set(to.sort, key);
      if (to && index === "due") this.onIndexed(to);
    }
  }
}

function within<T>(groups: Map<string, Map<string, T>>, name: string): Map<string, T> {
  const group = groups.get(name) ?? new Map<string, T>();
  groups.set(name, group);
  return group;
}

function inRange<T>(entries: Map<string, T> | undefined, { after, descending, limit }: Range): [string, T][] {
  const precedes = (a: string, b: string): boolean => (descending ? a > b : a < b);
  return [...(entries ?? [])]
    .filter(([sort]) => after === undefined || precedes(after, sort))
    .sort(([a], [b]) => (precedes(a, b) ? -1 : 1))
    .slice(0, limit);
}
