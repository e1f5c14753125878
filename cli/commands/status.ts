import type { AutomationResource, HistoryResource, RunResource } from "../../shared/api/resources.ts";
import { type Client, connect } from "../api/client.ts";
import type { TargetOptions } from "../api/target.ts";
import type { Context } from "../context.ts";
import { type JsonOption, printJson } from "../output/json.ts";
import { type Printer, toned } from "../output/printer.ts";
import { Progress } from "../output/progress.ts";
import { errorText, failureText, hasFailed, pointsText, statusText, triggerText } from "../output/resources.ts";
import { printFields, printTable } from "../output/table.ts";
import { counted, moment, toSecond } from "../output/words.ts";

type StatusOptions = TargetOptions & JsonOption & { history: number };

/** A refused login earns no point, so only the runs tell of it. */
interface Status extends AutomationResource {
  /** Those of the newest runs that failed and have not been retried, or are dead letters. */
  troubledRuns: RunResource[];
}

const NEWEST_RUNS = 20;

export async function status(context: Context, id: string | undefined, options: StatusOptions): Promise<void> {
  const { out } = context;
  const client = await connect(context, options);
  if (id === undefined) return overview(context, client, options);
  const found = await statusOf(client, await client.automation(id));
  const [history, now] = await Promise.all([client.history(id, options.history), client.now()]);
  if (options.json) return printJson(out, { ...found, history });
  printStatus(out, client, found, now, true);
  if (history.length > 0) printHistory(out, history);
}

/** Is anything wrong? */
async function overview({ out, err }: Context, client: Client, { json }: JsonOption): Promise<void> {
  const [automations, now] = await Promise.all([client.automations(), client.now()]);
  const progress = new Progress(err);
  const all: Status[] = [];
  try {
    for (const automation of automations) {
      progress.show(`Looking at ${all.length + 1} of ${automations.length}`);
      all.push(await statusOf(client, automation));
    }
  } finally {
    progress.clear();
  }
  if (json) return printJson(out, all);
  const troubled = all.filter(isTroubled);
  for (const found of troubled) {
    printStatus(out, client, found, now, false);
    out.line();
  }
  out.line(summaryText(troubled.length, all.length));
}

function summaryText(troubled: number, all: number): string {
  if (all === 0) return "There are no automations.";
  const automations = counted(all, "automation");
  if (troubled === 0) return `Nothing needs attention: ${automations} active, with no points and no recent failure.`;
  return `${troubled} of ${automations} ${troubled === 1 ? "needs" : "need"} attention.`;
}

async function statusOf(client: Client, automation: AutomationResource): Promise<Status> {
  const runs = await client.runs(automation.id, {}, NEWEST_RUNS);
  return { ...automation, troubledRuns: runs.filter((run) => run.deadLettered || (hasFailed(run) && !run.retriedBy)) };
}

function isTroubled({ state, penalty, lastError, troubledRuns }: Status): boolean {
  return state !== "active" || penalty.points > 0 || lastError !== null || troubledRuns.length > 0;
}

function printStatus(out: Printer, client: Client, found: Status, now: number, inFull: boolean): void {
  const { id, state, stateSince, version, held, nextFireAt, nextTrialAt, webhookUrl, lastError, penalty } = found;
  const { description } = found.definition;
  const [troubled] = found.troubledRuns;
  out.line(toned("bold", id), " is ", statusText(state), toned("dim", inFull && description ? `  ${description}` : ""));
  printFields(out, {
    Since: moment(stateSince, now),
    Why: state === "stopped" && `It reached ${penalty.points} penalty points.`,
    "Last error": lastError ? errorText(lastError) : troubled && (failureText(troubled) ?? "a dead letter"),
    "Failed at": lastError && moment(lastError.at, now),
    Points: state !== "stopped" && pointsText(found),
    Held: (held > 0 || state !== "active") && counted(held, "run"),
    "Failed runs":
      troubled && `${found.troubledRuns.length} among the newest: ${client.command("show", id, troubled.id)}`,
    "Next firing": nextFireAt && moment(nextFireAt, now),
    "Next trial": nextTrialAt && moment(nextTrialAt, now),
    Trigger: inFull && triggerText(found),
    Webhook: inFull && webhookUrl,
    Version: inFull && String(version),
    "To go on": state !== "active" && client.command("resume", id),
  });
}

function printHistory(out: Printer, history: HistoryResource[]): void {
  out.line();
  const rows = history.map(({ at, points, state, cause }) => [toSecond(at), String(points), statusText(state), cause]);
  printTable(out, ["time", "points", "state", "cause"], rows);
}
