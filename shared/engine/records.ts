import type { Key, Range, Row } from "../ports/table.ts";
import { digest } from "../values/digest.ts";
import type { Core } from "./host.ts";

/** Stored with every record. A release that changes what a record holds raises it, and migrates in `decode`. */
export const FORMAT = 1;

export const DUE_PARTITION = "due";

/** Where a record stands besides its key. */
export interface Placement {
  /** When the sweeper should wake it. Whatever owes work has one. */
  due?: number;
  list?: Key;
  status?: Key;
  label?: Key;
  expiresAt?: number;
}

export interface Stored<T> {
  key: Key;
  version: string;
  value: T;
  due: number | undefined;
}

export type Saved<T> = { written: true; current: Stored<T> } | { written: false; current: Stored<T> | null };

export function dueEntry(key: Key, due: number): Key {
  const sort = `${String(Math.ceil(due)).padStart(14, "0")}${digest([key.partition, key.sort], 8)}`;
  return { partition: DUE_PARTITION, sort };
}

export function dueTime(sort: string): number {
  return Number(sort.slice(0, 14));
}

/** One kind of record. Its place in the indexes follows from its value, so the two cannot disagree. */
export class Records<T> {
  constructor(private readonly place: (value: T, core: Core, before: Stored<T> | null) => Placement = () => ({})) {}

  async get(core: Core, key: Key): Promise<Stored<T> | null> {
    return this.decode(core, await core.table.get(key));
  }

  async getMany(core: Core, keys: Key[]): Promise<(Stored<T> | null)[]> {
    return (await core.table.getMany(keys)).map((row) => this.decode(core, row));
  }

  async query(core: Core, partition: string, range: Range): Promise<Stored<T>[]> {
    return (await core.table.query(partition, range)).flatMap((row) => this.decode(core, row) ?? []);
  }

  /** Writes on condition that the record is still `before`; `null` means that there is none. */
  async save(core: Core, key: Key, value: T, before: Stored<T> | null): Promise<Saved<T>> {
    const { due, expiresAt, ...indexes } = this.place(value, core, before);
    const row: Row = {
      partition: key.partition,
      sort: key.sort,
      version: core.ids.random(8),
      value: JSON.stringify([FORMAT, value]),
      indexes: due === undefined ? indexes : { ...indexes, due: dueEntry(key, due) },
      expiresAt,
    };
    let result = await core.table.put(row, before?.version ?? null);
    if (!result.written && !before && result.current && hasExpired(core, result.current)) {
      result = await core.table.put(row, result.current.version);
    }
    return result.written
      ? { written: true, current: { key, version: row.version, value, due } }
      : { written: false, current: this.decode(core, result.current) };
  }

  /**
   * Applies `change` to the current value, again and again until the write wins. `undefined` leaves the record as it is.
   * Pass `known` to save the first read.
   */
  async update(
    core: Core,
    key: Key,
    change: (value: T | undefined) => T | undefined,
    known?: Stored<T> | null,
  ): Promise<Saved<T>> {
    let current = known === undefined ? await this.get(core, key) : known;
    for (;;) {
      const value = change(current?.value);
      if (value === undefined) return { written: false, current };
      const saved = await this.save(core, key, value, current);
      if (saved.written) return saved;
      current = saved.current;
    }
  }

  private decode(core: Core, row: Row | null): Stored<T> | null {
    if (!row || hasExpired(core, row)) return null;
    const [format, value] = JSON.parse(row.value) as [number, T];
    if (format > FORMAT) {
      throw new Error(`A record has format ${format}, and this release reads up to ${FORMAT}. Upgrade Mulligan.`);
    }
    const due = row.indexes.due && dueTime(row.indexes.due.sort);
    return { key: { partition: row.partition, sort: row.sort }, version: row.version, value, due };
  }
}

/** DynamoDB takes up to two days to remove what has expired. */
function hasExpired(core: Core, row: Row): boolean {
  return row.expiresAt !== undefined && row.expiresAt <= core.clock.now();
}
