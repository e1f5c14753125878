import { errorResult, type GatewayResult, jsonResult } from "../../functions/gateway.ts";
import type { AutomationResource } from "../../shared/api/resources.ts";
import { reportFault } from "../../shared/engine/faults.ts";
import type { Core } from "../../shared/engine/host.ts";
import { listAutomations } from "../../shared/engine/views/automations.ts";
import type { EventFields, EventName, Telemetry } from "../../shared/ports/telemetry.ts";

const PROBE = { partition: "probe", sort: "storage" };

/** A full disk still reads, so it writes. Anyone may ask, so those who ask at once share one write. */
export function healthCheck({ table, ids }: Core): () => Promise<GatewayResult> {
  let underWay: Promise<GatewayResult> | undefined;
  const probe = async (): Promise<GatewayResult> => {
    try {
      await table.put({ ...PROBE, version: ids.random(8), value: "null", indexes: {} }, null);
      await table.delete(PROBE);
      return jsonResult(200, '{"status":"ok"}');
    } catch {
      return errorResult(503, "unavailable", "Mulligan cannot store anything. Check its disk.");
    } finally {
      underWay = undefined;
    }
  };
  return () => (underWay ??= probe());
}

type Gauge = [help: string, value: (automation: AutomationResource) => number];

const GAUGES: Record<string, Gauge> = {
  healthy: ["1 if the automation's health is ok.", ({ health }) => Number(health.status === "ok")],
  penalty_points: ["Its penalty points.", ({ penalty }) => penalty.points],
  held_runs: ["Events that wait to be released.", ({ held }) => held],
  unresolved_chains: ["Runs that have failed with no retry to come.", ({ unresolved }) => unresolved],
  retrying_chains: ["Runs that have met an error and are being retried.", ({ retrying }) => retrying],
};

/** Counts the events that it passes on, and gives them in Prometheus's text format with the state of each automation. */
export class Metrics implements Telemetry {
  /** By their labels. */
  private readonly events = new Map<string, number>();
  private readonly runs = new Map<string, number>();

  constructor(private readonly next: Telemetry) {}

  emit(event: EventName, fields: EventFields): void {
    const { automation, status } = fields;
    // Anyone can be refused under any name, and each name would be a series of its own.
    const isUnchecked = event === "webhook.refused" && fields.code === "too_large";
    count(this.events, labels({ automation: isUnchecked ? undefined : automation, event }));
    if (event === "run.finished") count(this.runs, labels({ automation, status: String(status) }));
    this.next.emit(event, fields);
  }

  async scrape(core: Core): Promise<GatewayResult> {
    const automations = await allAutomations(core).catch((error: unknown) => reportFault(this, error));
    if (!automations) return errorResult(503, "unavailable", "Mulligan cannot read its data. Its log names the cause.");
    const body = [
      ...Object.entries(GAUGES).map(([name, [help, value]]) =>
        family(
          name,
          "gauge",
          help,
          automations.map((each) => [labels({ automation: each.id }), value(each)]),
        ),
      ),
      family(
        "status",
        "gauge",
        "Its state and health, as labels.",
        automations.map(({ id, state, health }) => [labels({ automation: id, state, health: health.status }), 1]),
      ),
      family("runs_finished_total", "counter", "Runs that have ended.", [...this.runs]),
      family("events_total", "counter", "Lines of the log.", [...this.events]),
    ].join("");
    return { statusCode: 200, headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" }, body };
  }
}

async function allAutomations(core: Core): Promise<AutomationResource[]> {
  const all: AutomationResource[] = [];
  let cursor: string | undefined;
  do {
    const { items, next } = await listAutomations(core, { limit: 1000, cursor }, "");
    all.push(...items);
    cursor = next ?? undefined;
  } while (cursor);
  return all;
}

function count(counts: Map<string, number>, series: string): void {
  counts.set(series, (counts.get(series) ?? 0) + 1);
}

/** Every value is an id or a word of Mulligan's own, so none needs escaping. */
function labels(values: Record<string, string | undefined>): string {
  return Object.entries(values)
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}="${value}"`))
    .join(",");
}

function family(name: string, type: "gauge" | "counter", help: string, samples: [string, number][]): string {
  const lines = samples.map(([series, value]) => `mulligan_${name}{${series}} ${value}\n`);
  return `# HELP mulligan_${name} ${help}\n# TYPE mulligan_${name} ${type}\n${lines.join("")}`;
}
