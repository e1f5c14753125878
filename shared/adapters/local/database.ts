import Sqlite from "libsql";
import type { Cipher } from "./cipher.ts";
import { changeKey, unlock } from "./encryption.ts";
import { migrateSchema } from "./schema.ts";

export type Value = string | number | Buffer | null;

export interface DatabaseOptions {
  /** Nothing is synced: a power cut may then lose or damage the file. */
  scratch?: boolean;
  /** What the file is encrypted with, or is to be. */
  key?: string;
}

interface Write {
  /** Runs inside the transaction, and returns what to do once that is on disk. */
  apply(): () => void;
  reject(error: unknown): void;
}

/** Keeps one commit from holding up the event loop for more than some milliseconds. */
const MAX_WRITES_PER_COMMIT = 1000;
const MAX_GATHERING_MS = 10;

/**
 * The SQLite file. Writes asked for in a row share a transaction, and so one sync.
 * A transaction begins and ends without yielding, which is why no read can see into it.
 */
export class Database {
  /** Called when a commit has failed, before anything else can run. */
  onRollback: () => void = () => {};
  /** For the values of records, blobs and secrets. */
  cipher: Cipher;
  private readonly sqlite: Sqlite.Database;
  private readonly statements = new Map<string, Sqlite.Statement>();
  private readonly writes: Write[] = [];

  constructor(
    private readonly file: string,
    { scratch = false, key }: DatabaseOptions = {},
  ) {
    // The timeout is for a backup tool that holds a lock for a moment.
    this.sqlite = new Sqlite(file, { timeout: 2000 });
    try {
      this.sqlite.exec(`
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = ${scratch ? "OFF" : "FULL"};
        -- On macOS a plain sync leaves the data in the drive's cache. Elsewhere these two do nothing.
        PRAGMA fullfsync = ON;
        PRAGMA checkpoint_fullfsync = ON;
        PRAGMA cache_size = -16000;
        PRAGMA wal_autocheckpoint = 4000;
        PRAGMA journal_size_limit = 33554432;
      `);
      migrateSchema(this.sqlite);
      this.cipher = unlock(this.sqlite, key);
    } catch (cause) {
      this.sqlite.close();
      throw new Error(`${file} cannot be opened: ${(cause as Error).message}`, { cause });
    }
  }

  /** Not for a statement that `all` is given too: libsql would then run it with the values of that call. */
  get<Columns>(sql: string, ...values: Value[]): Columns | undefined {
    return this.prepare(sql).get(values) as Columns | undefined;
  }

  all<Columns>(sql: string, ...values: Value[]): Columns[] {
    return this.prepare(sql).all(values) as Columns[];
  }

  /** For use inside `write`. */
  run(sql: string, ...values: Value[]): Sqlite.RunResult {
    return this.prepare(sql).run(values);
  }

  /** Resolves once what `change` did is on disk. If the commit fails, every write in it fails. */
  write<Result>(change: () => Result): Promise<Result> {
    return new Promise((resolve, reject) => {
      const apply = (): (() => void) => {
        const result = change();
        return () => resolve(result);
      };
      if (this.writes.push({ apply, reject }) === 1) this.gather(0, performance.now() + MAX_GATHERING_MS);
    });
  }

  /** Without a key, the values are stored as they are. */
  changeKey(key: string | undefined): void {
    try {
      this.cipher = changeKey(this.sqlite, this.cipher, key);
    } catch (cause) {
      throw new Error(`${this.file}: ${(cause as Error).message}`, { cause });
    }
  }

  close(): void {
    if (!this.sqlite.open) return;
    try {
      // libsql lets go of the file only when its statements are collected, too late for SQLite's own last checkpoint.
      this.sqlite.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    } catch {
      // On a full disk the log stays as it is, and the next start reads it.
    }
    this.statements.clear();
    this.sqlite.close();
  }

  /** A commit costs far more than a write, so it waits while each turn of the event loop brings more. */
  private gather(seen: number, deadline: number): void {
    setImmediate(() => {
      const { length } = this.writes;
      if (length > seen && performance.now() < deadline) this.gather(length, deadline);
      else this.commit();
    });
  }

  private commit(): void {
    const writes = this.writes.splice(0, MAX_WRITES_PER_COMMIT);
    if (this.writes.length > 0) setImmediate(() => this.commit());
    try {
      this.run("BEGIN IMMEDIATE");
      const answers = writes.map((write) => write.apply());
      this.run("COMMIT");
      for (const answer of answers) answer();
    } catch (error) {
      this.onRollback();
      for (const write of writes) write.reject(error);
      // SQLite has already rolled back after some errors.
      if (this.sqlite.open && this.sqlite.inTransaction) this.sqlite.exec("ROLLBACK");
    }
  }

  private prepare(sql: string): Sqlite.Statement {
    let statement = this.statements.get(sql);
    if (!statement) {
      if (!this.sqlite.open) throw new Error("The database is closed.");
      statement = this.sqlite.prepare(sql);
      if (sql.startsWith("SELECT")) statement.raw(true);
      this.statements.set(sql, statement);
    }
    return statement;
  }
}
