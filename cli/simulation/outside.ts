import { Readable } from "node:stream";
import type { Host } from "../../shared/engine/host.ts";
import type { Incoming, Outgoing } from "../../shared/ports/http.ts";
import { Failure } from "../../shared/values/failure.ts";
import { NOTICES } from "./outline.ts";
import type { Scenario } from "./scenario.ts";
import { SOURCE, standInOf, usesFile } from "./services.ts";
import { StandInStore } from "./stand-in-store.ts";

const STATUSES: Record<string, number | undefined> = { server: 500, rate_limited: 429, rejected: 401 };

/** The world around a simulated automation, as ports that touch no network and no file. An event is known by its time. */
export class Outside {
  readonly notices: { at: number; type: string }[] = [];
  /** By stand-in. The source's holds the events that wait to be polled or listed. */
  private readonly folders = new Map<string, Set<string>>();
  private readonly down: Set<string>;
  nextArrival: number;

  constructor(
    private readonly scenario: Scenario,
    private readonly now: () => number,
  ) {
    const { definition, down, start } = scenario;
    this.nextArrival = start;
    this.down = new Set(down.map(({ standIn }) => standIn));
    if (!this.down.has(SOURCE)) return;
    for (const [index, step] of definition.steps.entries()) if (usesFile(step)) this.down.add(standInOf(index));
  }

  readonly ports: Pick<Host, "http" | "files" | "secrets"> = {
    http: {
      send: async (request) => this.answer(request),
      open: async (request) => {
        const answer = this.answer(request);
        return { ...answer, body: Readable.from([answer.body]) };
      },
    },
    files: {
      open: async (folder) => {
        const { host } = new URL(folder.origin);
        return new StandInStore(folder, this.folder(host), () => this.reach(host));
      },
    },
    secrets: { read: async () => ({}), names: async () => [], write: async () => {}, delete: async () => {} },
  };

  /** The events that have happened since the last call. */
  arrivals(): number[] {
    const events: number[] = [];
    for (; this.nextArrival <= this.now(); this.nextArrival += this.scenario.everyMs) events.push(this.nextArrival);
    return events;
  }

  /** A file that is done leaves the source, or `select: all` would list more with every firing. */
  forget(event: number): void {
    this.folder(SOURCE).delete(String(event));
  }

  private folder(standIn: string): Set<string> {
    const names = this.folders.get(standIn) ?? new Set();
    this.folders.set(standIn, names);
    return names;
  }

  private isDown(standIn: string): boolean {
    return this.down.has(standIn) && this.now() >= this.scenario.start && this.now() < this.scenario.end;
  }

  private reach(standIn: string): void {
    const { failure } = this.scenario;
    if (this.isDown(standIn)) throw new Failure(failure, "it is down", { unsent: failure === "connection" });
    if (standIn === SOURCE) for (const event of this.arrivals()) this.folder(SOURCE).add(String(event));
  }

  private answer({ url: { host, searchParams } }: Outgoing): Incoming<Uint8Array> {
    const status = this.isDown(host) && STATUSES[this.scenario.failure];
    if (status) return json(status, {});
    this.reach(host);
    if (host === NOTICES) this.notices.push({ at: this.now(), type: searchParams.get("type") ?? "" });
    if (host !== SOURCE) return json(200, {});
    const items = [...this.folder(SOURCE)].map((id) => ({ id }));
    this.folder(SOURCE).clear();
    return json(200, items);
  }
}

function json(status: number, body: unknown): Incoming<Uint8Array> {
  return { status, headers: { "content-type": "application/json" }, body: Buffer.from(JSON.stringify(body)) };
}
