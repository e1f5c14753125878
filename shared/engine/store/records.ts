import { MAX_DELAY_MS } from "../../ports/queue.ts";
import type { Key, Range, Row } from "../../ports/table.ts";
import { fromStorage, reportFault } from "../faults.ts";
import type { Core } from "../host.ts";
import { dueEntry, dueTime, fallbackTime, wakeFor } from "./due.ts";
import { FORMAT, migrate } from "./migrations/migrate.ts";

/** Where a record stands besides its key. */
export interface Placement {
  /** When it next needs attention; any time in the past means now. Whatever outbox work has one. */
  wakeAt?: number;
  /** Something else should wake it before `wakeAt`, so only the sweeper looks. */
  quiet?: boolean;
  list?: Key;
  status?: Key;
  label?: Key;
  attention?: Key;
  expiresAt?: number;
}

export interface Stored<T> {
  key: Key;
  version: string;
  value: T;
  due: number | undefined;
}

export type Saved<T> = { written: true; current: Stored<T> } | { written: false; current: Stored<T> | null };

/** One kind of record. Its place in the indexes follows from its value, so the two cannot disagree. */
export class Records<T> {
  constructor(private readonly place: (value: T, core: Core) => Placement = () => ({})) {}

  async get(core: Core, key: Key): Promise<Stored<T> | null> {
    return this.decode(core, await fromStorage(core.table.get(key)));
  }

  async getMany(core: Core, keys: Key[]): Promise<(Stored<T> | null)[]> {
    return (await fromStorage(core.table.getMany(keys))).map((row) => this.decode(core, row));
  }

  async query(core: Core, partition: string, range: Range): Promise<Stored<T>[]> {
    return (await fromStorage(core.table.query(partition, range))).flatMap((row) => this.decode(core, row) ?? []);
  }

  /** Writes on condition that the record is still `before`; `null` means that there is none. */
  async save(core: Core, key: Key, value: T, before: Stored<T> | null): Promise<Saved<T>> {
    const { wakeAt, expiresAt, list, status, label, attention } = this.place(value, core);
    const now = core.clock.now();
    const due = wakeAt !== undefined && wakeAt <= now ? fallbackTime(before?.due, now) : wakeAt;
    const row: Row = {
      partition: key.partition,
      sort: key.sort,
      version: core.ids.random(8),
      value: JSON.stringify([FORMAT, value]),
      indexes: {
        ...(due !== undefined && { due: dueEntry(key, due, due !== wakeAt) }),
        ...(list && { list }),
        ...(status && { status }),
        ...(label && { label }),
        ...(attention && { attention }),
      },
      expiresAt,
    };
    let result = await fromStorage(core.table.put(row, before?.version ?? null));
    if (!result.written && !before && result.current && hasExpired(core, result.current)) {
      result = await fromStorage(core.table.put(row, result.current.version));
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

  /** Sends the wake-ups that these records need within the queue's reach. The sweeper makes up for any that fail. */
  async wake(core: Core, ...records: Stored<T>[]): Promise<void> {
    const now = core.clock.now();
    const wakes = records.flatMap(({ key, value }) => {
      const { wakeAt, quiet } = this.place(value, core);
      return wakeAt === undefined || quiet || wakeAt - now > MAX_DELAY_MS ? [] : [wakeFor(key, wakeAt - now)];
    });
    if (wakes.length > 0) await core.queue.send(wakes).catch((error: unknown) => reportFault(core.telemetry, error));
  }

  /** `update`, and then the wake-up that the new value needs. */
  async updateAndWake(...args: Parameters<Records<T>["update"]>): Promise<Saved<T>> {
    const saved = await this.update(...args);
    if (saved.written) await this.wake(args[0], saved.current);
    return saved;
  }

  /** For a record that was woken early: if the sweeper has moved its due time, puts that back. */
  async rest(core: Core, record: Stored<T>): Promise<void> {
    if (record.due === this.place(record.value, core).wakeAt) return;
    const saved = await this.save(core, record.key, record.value, record);
    if (saved.written) await this.wake(core, saved.current);
  }

  private decode(core: Core, row: Row | null): Stored<T> | null {
    if (!row || hasExpired(core, row)) return null;
    const [format, stored] = JSON.parse(row.value) as [number, unknown];
    const value = migrate(row, format, stored) as T;
    const due = row.indexes.due && dueTime(row.indexes.due.sort);
    return { key: { partition: row.partition, sort: row.sort }, version: row.version, value, due };
  }
}

/** DynamoDB takes up to two days to remove what has expired. */
function hasExpired(core: Core, row: Row): boolean {
  return row.expiresAt !== undefined && row.expiresAt <= core.clock.now();
}
