import { expect } from "vitest";
import { send } from "./client.ts";
import type { TestServer } from "./server.ts";

/** One applied automation. Whatever sets work going also waits for it, except `send`. */
export class Automation {
  readonly path: string;

  constructor(
    private readonly server: TestServer,
    readonly id: string,
    readonly webhookUrl: string,
  ) {
    this.path = `/automations/${id}`;
  }

  show() {
    return this.server.api("GET", this.path);
  }

  /** Posts to the webhook, and gives back whatever it answers. */
  send(body: unknown = {}, headers = {}) {
    return send("POST", this.server.url + new URL(this.webhookUrl).pathname, body, headers);
  }

  /** Posts to the webhook, which must accept it. Gives the run ids. */
  async deliver(body: unknown = {}, headers = {}): Promise<string[]> {
    const { status, text, json } = await this.send(body, headers);
    expect(status, text).toBe(202);
    await this.server.settle();
    return json.runIds;
  }

  /** Such as `post("pause")`, `post("run", { item })` or `post("runs/ID/retry")`. */
  async post(command: string, body: unknown = {}) {
    const answer = await this.server.api("POST", `${this.path}/${command}`, body);
    await this.server.settle();
    return answer;
  }

  /** Oldest first. */
  async runs(filter: { status?: string; label?: string } = {}) {
    return (await this.server.list(`${this.path}/runs`, filter)).reverse();
  }

  async statuses(): Promise<string[]> {
    return (await this.runs()).map((run) => run.status);
  }

  run(id: string) {
    return this.server.api("GET", `${this.path}/runs/${id}`);
  }

  operations(run: string | { id: string }) {
    return this.server.list(`${this.path}/runs/${typeof run === "string" ? run : run.id}/operations`);
  }

  /** Oldest first. */
  async history() {
    return (await this.server.list(`${this.path}/history`)).reverse();
  }
}
