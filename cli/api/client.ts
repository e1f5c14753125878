import type {
  AutomationResource,
  BulkResource,
  ConnectionResource,
  HistoryResource,
  List,
  OperationResource,
  RunDetailResource,
  RunResource,
  VersionResource,
} from "../../shared/api/resources.ts";
import { type Json, stringifyJson } from "../../shared/values/json.ts";
import type { Context } from "../context.ts";
import { shellWord } from "../output/words.ts";
import { Misuse } from "../problem.ts";
import { readAnswer } from "./answer.ts";
import { findTarget } from "./find-target.ts";
import { send } from "./send.ts";
import type { Target, TargetOptions } from "./target.ts";

type Query = Record<string, string | number | boolean | undefined>;

export interface RunFilter {
  status?: string;
  label?: string;
  unresolved?: boolean;
}

const MOST_A_PAGE = 1000;

/** A body that is sent as it stands. */
class Yaml {
  constructor(readonly text: string) {}
}

export async function connect({ terminal }: Context, options: TargetOptions): Promise<Client> {
  return new Client(await findTarget(options, terminal.env), options);
}

/** Mulligan's HTTP API. */
export class Client {
  constructor(
    private readonly target: Target,
    private readonly options: TargetOptions,
  ) {}

  /** A command to suggest. It names the same target, so that pasting it cannot act on another. */
  command(...words: string[]): string {
    const flags = (["data", "url", "stack", "region", "profile"] as const).flatMap((name) => {
      const value = this.options[name];
      return value ? [`--${name}`, value] : [];
    });
    return ["mulligan", ...words, ...flags].map(shellWord).join(" ");
  }

  /** The server's time, which on a manual clock is not ours. */
  async now(): Promise<number> {
    return Date.parse((await this.call<{ now: string }>("GET", ["info"])).now);
  }

  automations(): Promise<AutomationResource[]> {
    return collect(this.list(["automations"], {}, Infinity));
  }
  automation(id: string): Promise<AutomationResource> {
    return this.call("GET", ["automations", id]);
  }
  /** Whether its connections exist is left to the caller, who may be about to apply them. */
  validate(definition: Json): Promise<unknown> {
    return this.call("POST", ["validate"], definition, { connections: "skip" });
  }
  /** With `text`, which must say the same, the version keeps its comments. */
  apply(id: string, definition: Json, text?: string): Promise<AutomationResource> {
    return this.call("PUT", ["automations", id], text === undefined ? definition : new Yaml(text));
  }
  versions(id: string, most: number): Promise<VersionResource[]> {
    return collect(this.list(["automations", id, "versions"], {}, most));
  }
  rollback(id: string, version: number): Promise<AutomationResource> {
    return this.call("POST", ["automations", id, "rollback"], { version });
  }
  delete(id: string): Promise<unknown> {
    return this.call("DELETE", ["automations", id]);
  }
  change(
    id: string,
    action: "pause" | "resume" | "rotate",
    body: { grace?: string } = {},
  ): Promise<AutomationResource> {
    return this.call("POST", ["automations", id, action], body);
  }
  history(id: string, most: number): Promise<HistoryResource[]> {
    return collect(this.list(["automations", id, "history"], {}, most));
  }

  runNow(id: string, body: { item?: Json; files?: string[]; cursor?: Json }): Promise<{ runIds: string[] }> {
    return this.call("POST", ["automations", id, "run"], body);
  }
  runs(id: string, { status, label, unresolved }: RunFilter, most: number): Promise<RunResource[]> {
    return collect(this.list(["automations", id, "runs"], { status, label, unresolved }, most));
  }
  runPage(id: string, query: { label?: string; limit: number; cursor?: string }): Promise<List<RunResource>> {
    return this.call("GET", ["automations", id, "runs"], undefined, query);
  }
  run(id: string, run: string): Promise<RunDetailResource> {
    return this.call("GET", ["automations", id, "runs", run]);
  }
  operations(id: string, run: string, status: string | undefined, most: number): Promise<OperationResource[]> {
    return collect(this.list(["automations", id, "runs", run, "operations"], { status }, most));
  }
  retry(
    id: string,
    run: string,
    body: { mode?: string; from?: string; patch?: Json; force?: boolean },
  ): Promise<RunResource> {
    return this.call("POST", ["automations", id, "runs", run, "retry"], body);
  }
  answer(
    id: string,
    run: string,
    body: { step?: string; file?: string; body?: Json; query?: Json },
  ): Promise<RunResource> {
    return this.call("POST", ["automations", id, "runs", run, "answer"], body);
  }
  dismiss(id: string, run: string): Promise<RunResource> {
    return this.call("POST", ["automations", id, "runs", run, "dismiss"], {});
  }
  startBulk(
    id: string,
    action: BulkResource["action"],
    body: { since?: string; force?: boolean },
  ): Promise<{ since: string | null }> {
    return this.call("POST", ["automations", id, action], body);
  }
  cancel(id: string, run: string): Promise<RunResource> {
    return this.call("POST", ["automations", id, "runs", run, "cancel"], {});
  }
  redrive(): Promise<{ runs: number; messages: number }> {
    return this.call("POST", ["redrive"], {});
  }

  connections(): Promise<ConnectionResource[]> {
    return collect(this.list(["connections"], {}, Infinity));
  }
  applyConnection(name: string, connection: Json): Promise<ConnectionResource> {
    return this.call("PUT", ["connections", name], connection);
  }
  deleteConnection(name: string): Promise<unknown> {
    return this.call("DELETE", ["connections", name]);
  }
  loginPage(
    name: string,
    body: { redirectUri: string; state: string; codeChallenge: string },
  ): Promise<{ url: string }> {
    return this.call("POST", ["connections", name, "authorize"], body);
  }
  completeLogin(
    name: string,
    body: { redirectUri: string; code: string; codeVerifier: string },
  ): Promise<ConnectionResource> {
    return this.call("POST", ["connections", name, "login"], body);
  }

  secrets(): Promise<{ name: string }[]> {
    return collect(this.list(["secrets"], {}, Infinity));
  }
  setSecret(name: string, value: string): Promise<unknown> {
    return this.call("PUT", ["secrets", name], { value });
  }
  deleteSecret(name: string): Promise<unknown> {
    return this.call("DELETE", ["secrets", name]);
  }

  private async *list<Item>(path: string[], query: Query, most: number): AsyncGenerator<Item[]> {
    let cursor: string | undefined;
    let left = most;
    do {
      const limit = Math.min(most, MOST_A_PAGE);
      const page: List<Item> = await this.call("GET", path, undefined, { ...query, limit, cursor });
      yield page.items.slice(0, left);
      left -= page.items.length;
      cursor = page.next ?? undefined;
    } while (cursor && left > 0);
  }

  private async call<Answer>(method: string, path: string[], body?: unknown, query: Query = {}): Promise<Answer> {
    const url = new URL(`${this.target.url}/api/${path.map(pathSegment).join("/")}`);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    const content =
      body instanceof Yaml
        ? { body: body.text, contentType: "application/yaml" }
        : { body: body === undefined ? body : stringifyJson(body) };
    const answer = await send(this.target, { method, url, ...content });
    const advice =
      path[0] === "automations" ? (message: string) => this.whereToLook(String(path[1]), message) : undefined;
    return readAnswer(answer, this.target, advice) as Answer;
  }

  /** For a 404, whose message tells whether it is the automation that is missing or something of it. */
  private whereToLook(id: string, message: string): string {
    const [, missing] = / has no (version|run) /.exec(message) ?? [];
    return `See what there is: ${missing ? this.command(`${missing}s`, id) : this.command("list")}`;
  }
}

/** URLs resolve `..` even when it is encoded, which would turn a call into another. */
function pathSegment(name: string): string {
  if (/^\.{0,2}$/.test(name)) throw new Misuse(`"${name}" is not a name.`);
  return encodeURIComponent(name);
}

async function collect<Item>(pages: AsyncIterable<Item[]>): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of pages) items.push(...page);
  return items;
}
