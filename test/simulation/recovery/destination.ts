import type { Http, Incoming, Outgoing } from "../../../shared/ports/http.ts";
import { Failure } from "../../../shared/values/failure.ts";
import { broken, json } from "../scenario/remote.ts";
import { SimulatedDisk } from "../world/disk.ts";
import type { Caller } from "../world/storage-ports.ts";
import type { Surroundings } from "../world/surroundings.ts";
import { ARCHIVES, INBOX } from "./definition.ts";
import type { Call, Journal } from "./journal.ts";
import { contentOf, type Event, type Outage, type Plan } from "./plan.ts";

type Answer = Incoming<Uint8Array>;

/** The other side. It keeps what it is sent, with the call that brought it. */
export class Destination {
  /** By key: the call that wrote last. */
  readonly records = new Map<string, Call>();
  /** One that no call has written was entered by hand. */
  readonly contacts: { key: string; call?: Call }[] = [];
  readonly book: { entry: string; call: Call }[] = [];
  readonly payments: Call[] = [];
  readonly disk: SimulatedDisk;
  /** The names of the files that their recipient has taken away. */
  readonly collected: string[] = [];
  /** Those of which a copy has been collected or overwritten. */
  readonly tamperedWith = new Set<string>();
  /** By `Idempotency-Key`. */
  private readonly answers = new Map<string, Answer>();

  constructor(
    private readonly world: Surroundings,
    private readonly plan: Plan,
    private readonly journal: Journal,
  ) {
    this.disk = new SimulatedDisk({
      isDown: (path) => !path.startsWith(INBOX) && this.troubleAt("folders") !== undefined,
      onRemoved: (path, by) => {
        const name = plan.events.find((event) => path === INBOX + event.name)?.name;
        if (name === undefined) return;
        const isSafe = this.copiesOf(name).length > 0 || journal.runOf(by).isForced;
        journal.expect(isSafe, "a source is removed only while its copy is there", path);
      },
    });
    for (const folder of ["/", "/out/", INBOX, ...ARCHIVES]) this.disk.folders.add(folder);
  }

  /** The paths of a file's whole copies. */
  copiesOf(name: string): string[] {
    const text = contentOf(this.plan.events.find((event) => event.name === name) as Event);
    return ARCHIVES.map((folder) => folder + name).filter((path) => this.disk.files.get(path)?.text === text);
  }

  port(caller: Caller): Http {
    return {
      send: (request) => {
        const call = this.journal.recordCall(caller.invocation, Number(request.headers["x-edition"]));
        const detail = ({ status }: Answer): string => `${request.url} ${request.body ?? ""} ${status}`;
        return caller.call({
          name: "http",
          effect: () => this.meet(request, call),
          writes: true,
          error: broken,
          detail,
        });
      },
      open: () => Promise.reject(new Error("No generated step downloads.")),
    };
  }

  private troubleAt(resource: string): Outage["trouble"] | undefined {
    const { timeline, random, faults } = this.world;
    const now = timeline.now();
    const strikes = ({ from, until, hits, share }: Outage): boolean =>
      from <= now && now < until && hits.includes(resource) && random.chance(share);
    return faults.outages ? this.plan.outages.find(strikes)?.trouble : undefined;
  }

  private meet(request: Outgoing, call: Call): Answer {
    const [, resource = "", name = ""] = request.url.pathname.split("/");
    // No sender can take back a call, so one that outlives its lease is the other side's to refuse. A payment gets in.
    if (resource !== "payments" && this.journal.isStraggler(call)) throw broken(false);
    // A list that breaks off midway, or loses an answer, is what an edit of `batch` has to cope with.
    const { urgent, number } = call.run.chain.event;
    const [row, cut] = number % 2 === 0 ? (["/row-0", "reset"] as const) : (["/row-3", 400] as const);
    const isCutShort = resource === "book" && urgent && String(request.body).includes(row);
    const trouble = isCutShort && this.world.faults.outages ? cut : this.troubleAt(resource);
    if (trouble === "refused") throw broken(false);
    if (trouble === undefined) return this.serveOnce(resource, name, request, call);
    if ([500, "reset", "timeout"].includes(trouble) && this.world.random.chance(0.6))
      this.serveOnce(resource, name, request, call);
    call.isDisowned = trouble === 500;
    if (trouble === "reset") throw broken(true);
    if (trouble === "timeout") throw new Failure("timeout", "No answer came in time");
    return json(trouble, {});
  }

  private serveOnce(resource: string, name: string, request: Outgoing, call: Call): Answer {
    const honoursKey = request.method === "POST" && resource !== "payments";
    const key = request.headers["idempotency-key"] ?? "";
    const answer = (honoursKey && this.answers.get(key)) || this.serve(resource, name, request, call);
    if (honoursKey) this.answers.set(key, answer);
    return answer;
  }

  private serve(resource: string, name: string, request: Outgoing, call: Call): Answer {
    const body = request.body ? JSON.parse(Buffer.from(request.body as Uint8Array).toString()) : {};
    switch (resource) {
      case "search": {
        const found = this.contacts.flatMap(({ key }, id) => (key === name ? id : []));
        return json(200, { total: found.length, first: found[0] });
      }
      case "rows": {
        const { rows } = call.run.chain.event;
        if (!this.plan.storesRows) return json(200, { ok: true, rows });
        const from = Number(request.url.pathname.split("/")[3]);
        return json(200, { rows: rows.slice(from, from + 2), next: from + 2 < rows.length ? from + 2 : null });
      }
      case "records":
        if (body.format !== "right" || body.isFlawed !== false) return json(422, {});
        this.records.set(name, call);
        break;
      case "contacts":
        if (name === "") this.contacts.push({ key: body.key, call });
        else Object.assign(this.contacts[Number(name)] ?? {}, { call });
        break;
      case "book":
        for (const entry of body.entries) this.book.push({ entry, call });
        break;
      case "payments":
        this.payments.push(call);
    }
    call.run.chain.hasEffect = true;
    return json(200, { receipt: call.receipt });
  }
}
