import type { AutomationResource, HistoryResource } from "../../shared/api/resources.ts";
import { type Client, connect } from "../api/client.ts";
import type { TargetOptions } from "../api/target.ts";
import type { Context } from "../context.ts";
import { type JsonOption, printJson } from "../output/json.ts";
import { type Printer, toned } from "../output/printer.ts";
import { errorText, pointsText, statusText, triggerText } from "../output/resources.ts";
import { printFields, printTable } from "../output/table.ts";
import { counted, moment, toSecond } from "../output/words.ts";

type StatusOptions = TargetOptions & JsonOption & { history: number };

export async function status(context: Context, id: string | undefined, options: StatusOptions): Promise<void> {
  const { out } = context;
  const client = await connect(context, options);
  if (id === undefined) return overview(out, client, options);
  const automation = await client.automation(id);
  const [history, now] = await Promise.all([client.history(id, options.history), client.now()]);
  if (options.json) return printJson(out, { ...automation, history });
  printAutomation(out, client, automation, now, true);
  if (history.length > 0) printHistory(out, history);
}

/** Is anything wrong? */
async function overview(out: Printer, client: Client, { json }: JsonOption): Promise<void> {
  const [automations, now] = await Promise.all([client.automations(), client.now()]);
  if (json) return printJson(out, automations);
  const troubled = automations.filter(
    ({ state, penalty, lastError }) => state !== "active" || penalty.points > 0 || lastError,
  );
  for (const automation of troubled) {
    printAutomation(out, client, automation, now, false);
    out.line();
  }
  out.line(
    `${automations.length - troubled.length} of ${counted(automations.length, "automation")} active with no points and no error.`,
  );
}

function printAutomation(
  out: Printer,
  client: Client,
  automation: AutomationResource,
  now: number,
  inFull: boolean,
): void {
  const { id, state, stateSince, version, held, nextFireAt, nextTrialAt, webhookUrl, lastError, penalty } = automation;
  const { description } = automation.definition;
  out.line(toned("bold", id), " is ", statusText(state), toned("dim", inFull && description ? `  ${description}` : ""));
  printFields(out, {
    Since: moment(stateSince, now),
    Why: state === "stopped" && `It reached ${penalty.points} penalty points.`,
    "Last error": lastError && errorText(lastError),
    "Failed at": lastError && moment(lastError.at, now),
    Points: state !== "stopped" && pointsText(automation),
    Held: (held > 0 || state !== "active") && counted(held, "run"),
    "Next firing": nextFireAt && moment(nextFireAt, now),
    "Next trial": nextTrialAt && moment(nextTrialAt, now),
    Trigger: inFull && triggerText(automation),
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
