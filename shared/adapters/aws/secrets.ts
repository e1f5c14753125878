import {
  DeleteParameterCommand,
  GetParametersCommand,
  ParameterNotFound,
  PutParameterCommand,
  paginateGetParametersByPath,
  SSMClient,
} from "@aws-sdk/client-ssm";
import type { Clock } from "../../ports/clock.ts";
import type { Secrets } from "../../ports/secrets.ts";
import { SECOND } from "../../values/duration.ts";
import { Refusal } from "../../values/refusal.ts";
import { chunks } from "./batches.ts";
import { clientConfig } from "./client-config.ts";

/** SSM allows an account 40 reads a second. This is also how long a replaced secret may still be used. */
export const SECRET_CACHE_MS = 30 * SECOND;

/** One SecureString parameter a secret, directly below `path`. */
export class SsmSecrets implements Secrets {
  private readonly client = new SSMClient(clientConfig());
  /** Holds no absent name, so that a secret works as soon as it is set. */
  private readonly cache = new Map<string, { value: string; until: number }>();

  constructor(
    private readonly path: string,
    private readonly clock: Clock,
  ) {}

  async read(names: readonly string[]): Promise<Record<string, string>> {
    const now = this.clock.now();
    const stale = [...new Set(names)].filter((name) => (this.cache.get(name)?.until ?? 0) <= now);
    for (const batch of chunks(stale, 10)) {
      const { Parameters = [] } = await this.client.send(
        new GetParametersCommand({ Names: batch.map((name) => this.parameter(name)), WithDecryption: true }),
      );
      for (const name of batch) {
        const value = Parameters.find(({ Name }) => Name === this.parameter(name))?.Value;
        if (value === undefined) this.cache.delete(name);
        else this.cache.set(name, { value, until: now + SECRET_CACHE_MS });
      }
    }
    return Object.fromEntries(
      names.flatMap((name) => {
        const cached = this.cache.get(name);
        return cached ? [[name, cached.value]] : [];
      }),
    );
  }

  async write(name: string, value: string): Promise<void> {
    if (/\{\{.*\}\}/s.test(value)) throw new Refusal("invalid", "On AWS a secret cannot hold {{ and }}.");
    await this.client.send(
      new PutParameterCommand({
        Name: this.parameter(name),
        Value: value,
        Type: "SecureString",
        Overwrite: true,
        // Free up to 4 KiB, and the paid tier only for a longer value.
        Tier: "Intelligent-Tiering",
      }),
    );
    this.cache.delete(name);
  }

  async delete(name: string): Promise<void> {
    try {
      await this.client.send(new DeleteParameterCommand({ Name: this.parameter(name) }));
    } catch (error) {
      if (!(error instanceof ParameterNotFound)) throw error;
    }
    this.cache.delete(name);
  }

  async names(): Promise<string[]> {
    const names: string[] = [];
    for await (const page of paginateGetParametersByPath({ client: this.client }, { Path: this.path })) {
      for (const { Name = "" } of page.Parameters ?? []) names.push(Name.slice(this.path.length + 1));
    }
    return names.sort();
  }

  private parameter(name: string): string {
    return `${this.path}/${name}`;
  }
}
