import type { Key, Row } from "../../ports/table.ts";

export interface StoredRow {
  /** SQLite's rowid. */
  id: number;
  row: Row;
}

/** Characters in one generation. It holds the runs under way, and few live long enough to burden the collector. */
const GENERATION_SIZE = 1_000_000;
const ROW_OVERHEAD = 500;

/** The rows that were last read or written. When the young generation is full, the old one is dropped whole. */
export class RecentRows {
  private young = new Map<string, StoredRow>();
  private old = new Map<string, StoredRow>();
  private size = 0;

  get(key: Key): StoredRow | undefined {
    const name = nameOf(key);
    return this.young.get(name) ?? this.old.get(name);
  }

  set(stored: StoredRow): void {
    this.size += stored.row.value.length + ROW_OVERHEAD;
    if (this.size > GENERATION_SIZE) [this.old, this.young, this.size] = [this.young, new Map(), 0];
    this.young.set(nameOf(stored.row), stored);
  }

  delete(key: Key): void {
    this.young.delete(nameOf(key));
    this.old.delete(nameOf(key));
  }

  clear(): void {
    this.young.clear();
    this.old.clear();
  }
}

function nameOf({ partition, sort }: Key): string {
  return `${partition.length}:${partition}${sort}`;
}
