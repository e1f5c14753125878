import type { Secrets } from "../../ports/secrets.ts";
import type { Database } from "./database.ts";

/** Values are stored as JSON strings, in a file that only its owner can read. */
export class SqliteSecrets implements Secrets {
  constructor(private readonly database: Database) {}

  async read(names: readonly string[]): Promise<Record<string, string>> {
    const entries = names.flatMap((name) => {
      const found = this.database.get<[string]>("SELECT value FROM secrets WHERE name = ?", name);
      return found ? [[name, JSON.parse(found[0])]] : [];
    });
    return Object.fromEntries(entries);
  }

  async write(name: string, value: string): Promise<void> {
    await this.database.write(() =>
      this.database.run("REPLACE INTO secrets VALUES (?, ?)", name, JSON.stringify(value)),
    );
  }

  async delete(name: string): Promise<void> {
    await this.database.write(() => this.database.run("DELETE FROM secrets WHERE name = ?", name));
  }

  async names(): Promise<string[]> {
    return this.database.all<[string]>("SELECT name FROM secrets ORDER BY name").flat();
  }
}
