import path from "node:path";
import { expect, onTestFinished } from "vitest";
import { type Server, type ServerOptions, startServer } from "../../infra/local/server.ts";
import type { EventFields, EventName } from "../../shared/ports/telemetry.ts";
import { parseDuration } from "../../shared/values/duration.ts";
import { Automation } from "./automation.ts";
import { Client } from "./client.ts";
import { Remote } from "./remote.ts";
import { scratchFolder } from "./scratch.ts";

export const START = Date.parse("2027-03-01T00:00:00Z");

export interface TestOptions extends Partial<ServerOptions> {
  now?: number;
  /** Without this, a fault of Mulligan's own fails the test. */
  expectFaults?: boolean;
}

/**
 * The real server in this process, on a manual clock, with a remote to call. All of it ends with the test.
 *
 *     const { server, remote } = await setUp();
 *     remote.on("/orders", 503, 200);
 *     const orders = await server.apply({ trigger: { type: "webhook" }, steps: [server.step("orders")] });
 *     await orders.deliver({ id: 1 });
 *     await server.advance("15s");
 *     expect(remote.calls().map((call) => call.at)).toEqual([0, 15]);
 */
export async function setUp({ now = START, expectFaults, ...options }: TestOptions = {}) {
  const folder = scratchFolder();
  const remote = await Remote.start(() => (server.now - now) / 1000);
  const server = new TestServer(remote, { data: path.join(folder, "data"), ...options });
  await server.start(now);
  onTestFinished(async () => {
    await server.close(0);
    if (!expectFaults) expect(server.logged("engine.fault")).toEqual([]);
  });
  return { server, remote, folder };
}

export class TestServer extends Client {
  readonly events: ({ event: EventName } & EventFields)[] = [];
  private running: Server;

  constructor(
    private readonly remote: Remote,
    readonly options: Partial<ServerOptions> & { data: string },
  ) {
    super("", "");
  }

  get host() {
    return this.running.host;
  }

  get now() {
    return this.host.clock.now();
  }

  logged(event: EventName) {
    return this.events.filter((entry) => entry.event === event);
  }

  async start(now = this.now) {
    this.running = await startServer({
      port: 0,
      host: "127.0.0.1",
      clock: { manual: true, now },
      telemetry: { emit: (event, fields) => this.events.push({ event, ...fields }) },
      ...this.options,
    });
    this.url = this.running.url;
    this.token = this.running.token;
  }

  close(graceMs?: number) {
    return this.running.close(graceMs);
  }

  /** Cuts off the work under way as a crash would, stays down for `downtime`, and starts again. */
  async restart(downtime = "0s") {
    await this.close(0);
    await this.start(this.now + parseDuration(downtime));
  }

  /** Takes `"15s"` or milliseconds. */
  advance(duration: string | number) {
    return this.running.advance(typeof duration === "string" ? parseDuration(duration) : duration);
  }

  settle() {
    return this.advance(0);
  }

  /** The id is `test` unless the definition has one. */
  async apply(definition: Record<string, unknown>) {
    const { id = "test" } = definition;
    const { webhookUrl } = await this.api("PUT", `/automations/${id}`, { id, ...definition });
    await this.settle();
    return new Automation(this, id, webhookUrl);
  }

  async setSecrets(secrets: Record<string, string>) {
    for (const [name, value] of Object.entries(secrets)) await this.api("PUT", `/secrets/${name}`, { value });
  }

  /** A step that posts the item to the remote's `/ID`. */
  step(id: string, { http = {}, ...more }: Record<string, unknown> = {}) {
    return { id, http: { url: this.remote.url(`/${id}`), json: "{{ item }}", ...http }, ...more };
  }
}
