import { LRUCache } from "lru-cache";
import {
  INDEX_NAMES,
  type IndexEntry,
  type IndexName,
  type Key,
  type Range,
  type Row,
  type Table,
  type WriteResult,
} from "../../ports/table.ts";
import { type Cipher, rowName, type Sealed } from "./cipher.ts";
import type { Database, Value } from "./database.ts";

interface StoredRow {
  /** SQLite's rowid. */
  id: number;
  row: Row;
}

/** In characters. It holds the runs under way, and few live long enough to burden the collector. */
const CACHE_SIZE = 1_500_000;
const ROW_OVERHEAD = 500;

/** The columns that indexes are built on, in the order of `placeOf`. */
const PLACE = ["expires_at", ...INDEX_NAMES.flatMap((name) => [`${name}_partition`, `${name}_sort`])];

// Keys come back as JSON because libsql cuts a text column short at a NUL.
const HEAD = `json_array(id, sort, version, ${PLACE.join(", ")})`;
type Head = [id: number, sort: string, version: string, ...place: Value[]];
type Columns = [head: string, value: Sealed];

const BY_KEY = "FROM records WHERE partition = ? AND sort = ?";
const SELECT_ROW = `SELECT ${HEAD}, value ${BY_KEY}`;
const INSERT = `INSERT INTO records (partition, sort, version, value, ${PLACE.join(", ")})
  VALUES (?, ?, ?, ?${", ?".repeat(PLACE.length)}) ON CONFLICT DO NOTHING`;

export class SqliteTable implements Table {
  /** Hears of each row once it is on disk. */
  onWritten: (row: Row) => void = () => {};
  /** Exact, since no one else writes to the file. It follows a transaction as it goes, and is dropped if that fails. */
  private readonly recent = new LRUCache<string, StoredRow>({
    maxSize: CACHE_SIZE,
    sizeCalculation: ({ row }) => row.value.length + ROW_OVERHEAD,
  });

  constructor(private readonly database: Database) {
    database.onRollback = () => this.recent.clear();
  }

  async get(key: Key): Promise<Row | null> {
    return this.read(key)?.row ?? null;
  }

  async getMany(keys: Key[]): Promise<(Row | null)[]> {
    return keys.map((key) => this.read(key)?.row ?? null);
  }

  async put(row: Row, expected: string | null): Promise<WriteResult> {
    const result = await this.database.write(() => this.writeIf(row, expected));
    if (result.written) this.onWritten(row);
    return result;
  }

  delete(key: Key, expected?: string): Promise<boolean> {
    return this.database.write(() => {
      this.recent.delete(nameOf(key));
      const sql = `DELETE ${BY_KEY} AND version = coalesce(?, version)`;
      return this.database.run(sql, key.partition, key.sort, expected ?? null).changes > 0 || !this.read(key);
    });
  }

  async query(partition: string, range: Range): Promise<Row[]> {
    const found = this.scan<Columns>(`${HEAD}, value`, "", partition, range);
    return found.map((columns) => toStored(partition, columns, this.database.cipher).row);
  }

  async count(partition: string): Promise<number> {
    return this.database.get<[number]>("SELECT count(*) FROM records WHERE partition = ?", partition)?.[0] ?? 0;
  }

  async queryIndex(index: IndexName, partition: string, range: Range): Promise<IndexEntry[]> {
    const entry = `json_object('sort', ${index}_sort, 'key', json_object('partition', partition, 'sort', sort))`;
    return this.scan<[string]>(entry, `${index}_`, partition, range).map(([json]) => JSON.parse(json));
  }

  async countIndex(index: IndexName, partition: string): Promise<number> {
    return (
      this.database.get<[number]>(`SELECT count(*) FROM records WHERE ${index}_partition = ?`, partition)?.[0] ?? 0
    );
  }

  /** Removes up to `limit` rows that had expired by `now`, and tells how many. */
  removeExpired(now: number, limit: number): Promise<number> {
    const sql = "DELETE FROM records WHERE id IN (SELECT id FROM records WHERE expires_at <= ? LIMIT ?)";
    return this.database.write(() => {
      this.recent.clear();
      return this.database.run(sql, now, limit).changes;
    });
  }

  private read(key: Key): StoredRow | undefined {
    const known = this.recent.get(nameOf(key));
    if (known) return known;
    const columns = this.database.get<Columns>(SELECT_ROW, key.partition, key.sort);
    const stored = columns && toStored(key.partition, columns, this.database.cipher);
    if (stored) this.recent.set(nameOf(key), stored);
    return stored;
  }

  private writeIf(row: Row, expected: string | null): WriteResult {
    if (expected === null && this.insert(row)) return { written: true };
    const stored = this.read(row);
    if (stored?.row.version === expected) this.update(stored, row);
    else if (stored?.row.version !== row.version) return { written: false, current: stored?.row ?? null };
    return { written: true };
  }

  /** False if the key is taken. */
  private insert(row: Row): boolean {
    const values = [row.partition, row.sort, row.version, this.sealed(row), ...placeOf(row)];
    const { changes, lastInsertRowid } = this.database.run(INSERT, ...values);
    if (changes > 0) this.recent.set(nameOf(row), { id: Number(lastInsertRowid), row });
    return changes > 0;
  }

  /** SQLite rewrites an index entry whenever its column is named, so only the columns that changed are. */
  private update({ id, row: old }: StoredRow, row: Row): void {
    const before = placeOf(old);
    let assignments = "version = ?, value = ?";
    const values: Value[] = [row.version, this.sealed(row)];
    for (const [column, value] of placeOf(row).entries()) {
      if (value === before[column]) continue;
      assignments += `, ${PLACE[column]} = ?`;
      values.push(value);
    }
    this.database.run(`UPDATE records SET ${assignments} WHERE id = ?`, ...values, id);
    this.recent.set(nameOf(row), { id, row });
  }

  private sealed({ partition, sort, value }: Row): Value {
    return this.database.cipher.seal(value, rowName("records", partition, sort));
  }

  private scan<Found>(columns: string, prefix: string, partition: string, range: Range): Found[] {
    const { after, descending, limit } = range;
    const behind = after === undefined ? "" : `AND ${prefix}sort ${descending ? "<" : ">"} ?`;
    const sql = `SELECT ${columns} FROM records WHERE ${prefix}partition = ? ${behind}
      ORDER BY ${prefix}sort ${descending ? "DESC" : "ASC"}`;
    const values = [partition, ...(after === undefined ? [] : [after])];
    if (limit !== 1) return this.database.all<Found>(`${sql} LIMIT ?`, ...values, limit);
    // A line asks for one row at each turn, and libsql's cursor costs several times the read.
    const first = this.database.get<Found>(`${sql} LIMIT 1`, ...values);
    return first ? [first] : [];
  }
}

function nameOf({ partition, sort }: Key): string {
  return `${partition.length}:${partition}${sort}`;
}

function placeOf({ expiresAt, indexes }: Row): Value[] {
  const place: Value[] = [expiresAt ?? null];
  for (const name of INDEX_NAMES) place.push(indexes[name]?.partition ?? null, indexes[name]?.sort ?? null);
  return place;
}

function toStored(partition: string, [head, sealed]: Columns, cipher: Cipher): StoredRow {
  const [id, sort, version, expiresAt, ...keys] = JSON.parse(head) as Head;
  const value = cipher.open(sealed, rowName("records", partition, sort));
  const row: Row = { partition, sort, version, value, indexes: {} };
  if (expiresAt !== null) row.expiresAt = expiresAt as number;
  for (const [position, name] of INDEX_NAMES.entries()) {
    const key = { partition: keys[2 * position], sort: keys[2 * position + 1] };
    if (key.partition !== null) row.indexes[name] = key as Key;
  }
  return { id, row };
}
