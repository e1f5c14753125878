import { type AutomationResource, HEALTH_STATUSES, type HistoryResource } from "../../shared/api/resources.ts";
import { bulkCounts, bulkHeadline, bulkRemainder, withTimesTold } from "../../shared/api/words.ts";
import { type Client, connect } from "../api/client.ts";
import type { TargetOptions } from "../api/target.ts";
import type { Context } from "../context.ts";
import { type JsonOption, printJson } from "../output/json.ts";
import { type Printer, toned } from "../output/printer.ts";
import { errorText, healthText, pointsText, statusText, triggerText } from "../output/resources.ts";
import { printFields, printTable } from "../output/table.ts";
import { counted, moment, relative, toSecond } from "../output/words.ts";
import { Problem } from "../problem.ts";

type StatusOptions = TargetOptions & JsonOption & { history: number; check?: boolean };

/** So many unresolved runs are looked through for those that a bulk retry passes over. */
const MAX_RUNS_READ = 100;

export async function status(context: Context, id: string | undefined, options: StatusOptions): Promise<void> {
  const { out } = context;
  const client = await connect(context, options);
  const all = id === undefined ? await client.automations() : [await client.automation(id)];
  const rank = ({ health }: AutomationResource): number => HEALTH_STATUSES.indexOf(health.status);
  const troubled = all.filter(({ health }) => health.status !== "ok").sort((a, b) => rank(a) - rank(b));
  const [found] = all;
  const now = await client.now();

  if (id !== undefined && found) {
    const history = await client.history(id, options.history);
    if (options.json) printJson(out, { ...found, history });
    else await printStatus(out, client, found, now, true);
    if (!options.json && history.length > 0) printHistory(out, history);
  } else if (options.json) {
    printJson(out, all);
  } else {
    for (const automation of troubled) {
      await printStatus(out, client, automation, now, false);
      out.line();
    }
    out.line(summaryText(troubled.length, all.length));
  }
  if (options.check && troubled.length > 0) {
    throw new Problem(`Not all is well: ${troubled.map(({ id, health }) => `${id} (${health.status})`).join(", ")}.`);
  }
}

function summaryText(troubled: number, all: number): string {
  if (all === 0) return "There are no automations.";
  const automations = counted(all, "automation");
  if (troubled === 0) return `Nothing needs attention: ${automations} ${all === 1 ? "is" : "are"} ok.`;
  return `${troubled} of ${automations} ${troubled === 1 ? "needs" : "need"} attention.`;
}

async function printStatus(
  out: Printer,
  client: Client,
  found: AutomationResource,
  now: number,
  inFull: boolean,
): Promise<void> {
  const { id, health, state, stateSince, version, held, unresolved, bulk, nextFireAt, webhookUrl, lastError } = found;
  const { description } = found.definition;
  const failed = unresolved > 0 ? await client.runs(id, { unresolved: true }, MAX_RUNS_READ) : [];
  const byHand = failed.filter(({ needsPerson }) => needsPerson);
  const oldest = byHand.at(-1);
  out.line(toned("bold", id), "  ", healthText(health), toned("dim", inFull && description ? `  ${description}` : ""));
  printFields(out, {
    Why: health.status !== "ok" && health.why,
    Next: withTimesTold(health.next, (time) => relative(time, now)),
    State: `${state} since ${moment(stateSince, now)}`,
    Points: (inFull || found.penalty.points > 0) && pointsText(found),
    "Last error": inFull && lastError && `${moment(lastError.at, now)}: ${errorText(lastError)}`,
    Held: held > 0 && counted(held, "run"),
    Unresolved: unresolved > 0 && `${counted(unresolved, "run")}: ${client.command("runs", id, "--unresolved")}`,
    "Latest bulk":
      bulk &&
      [
        `${bulkHeadline(bulk)} (asked ${relative(bulk.requestedAt, now)}): ${bulkCounts(bulk)}.`,
        ...bulkRemainder(bulk),
      ].join(" "),
    "Next firing": inFull && nextFireAt && moment(nextFireAt, now),
    Trigger: inFull && triggerText(found),
    Webhook: inFull && webhookUrl,
    Version: inFull && String(version),
    "To retry": unresolved > byHand.length && client.command("retry", id, "--failed"),
    "By hand":
      oldest &&
      `${counted(byHand.length, "run")} not repeatable. Check the other side, then: ${client.command("retry", id, oldest.id)}`,
    "To go on": state !== "active" && client.command("resume", id),
  });
}

function printHistory(out: Printer, history: HistoryResource[]): void {
  out.line();
  const rows = history.map(({ at, points, state, cause }) => [toSecond(at), String(points), statusText(state), cause]);
  printTable(out, ["time", "points", "state", "cause"], rows);
}
