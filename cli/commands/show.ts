import type { OperationResource, RunDetailResource } from "../../shared/api/resources.ts";
import { FILES_START_OVER } from "../../shared/api/words.ts";
import { stringifyJson } from "../../shared/values/json.ts";
import { type Client, connect } from "../api/client.ts";
import type { TargetOptions } from "../api/target.ts";
import type { Context } from "../context.ts";
import { curlLines } from "../output/curl.ts";
import { answerLines, attemptLines, headingOf, requestLines, stepText } from "../output/exchange.ts";
import { type JsonOption, printJson } from "../output/json.ts";
import { type Printer, type Span, toned } from "../output/printer.ts";
import {
  countsText,
  errorText,
  failureText,
  hasFailed,
  outlookText,
  RUN_HEADS,
  resolutionText,
  runRow,
  statusText,
} from "../output/resources.ts";
import { cut, printFields, printTable } from "../output/table.ts";
import { moment, relative, roughly } from "../output/words.ts";
import { Problem } from "../problem.ts";

type ShowOptions = TargetOptions & JsonOption & { status?: string; limit: number; curl?: boolean; asTest?: boolean };

/** Enough to recognize an item or an output. `--json` has all of it. */
const ITEM_LINES = 30;
const VALUE_WIDTH = 300;
const MAX_EXCHANGES = 20;

const AWAITED: Record<NonNullable<RunDetailResource["waitsFor"]>["what"], string> = {
  time: "a time",
  callback: "a callback",
  round: "the next round of a repeat",
  retry: "the next attempt",
  rate: "its turn under a rate limit",
};

export async function show(
  context: Context,
  id: string,
  runId: string | undefined,
  options: ShowOptions,
): Promise<void> {
  const { out, err } = context;
  const client = await connect(context, options);
  const run = await client.run(id, runId ?? (await newestRun(client, id)));
  if (options.asTest) return (await import("../testing/as-test.ts")).printAsTest(context, client, id, run);
  const [found, now] = await Promise.all([
    client.operations(id, run.id, options.status, options.limit + 1),
    client.now(),
  ]);
  const operations = found.slice(0, options.limit);
  if (options.json) {
    printJson(out, { ...run, operations });
  } else if (options.curl) {
    printCurl(context, operations);
  } else {
    printRun(out, run, now, (verb, ...flags) => client.command(verb, id, run.id, ...flags));
    if (operations.length > 0) printOperations(out, operations, now);
    printExchanges(context, operations);
    if (run.chain.length > 1) printChain(out, run, now);
    if (run.item != null) printItem(out, run.item);
  }
  if (found.length > operations.length) {
    err.line(
      toned("dim", `These are the first ${operations.length} operations. See others with --limit or --status failure.`),
    );
  }
}

async function newestRun(client: Client, id: string): Promise<string> {
  const [run] = await client.runs(id, {}, 1);
  if (!run) throw new Problem(`${id} has no runs yet.`, `Start one: ${client.command("run", id)}`);
  return run.id;
}

function printRun(out: Printer, run: RunDetailResource, now: number, command: (...words: string[]) => string): void {
  const { behind, overtakenBy, resolution, needsPerson, waitsFor } = run;
  const isOpen = run.unresolved || (hasFailed(run) && !run.retriedBy && !resolution);
  out.line(toned("bold", run.id), "  ", statusText(run.status));
  printFields(out, {
    Label: run.label,
    Created: moment(run.createdAt, now),
    Version: run.version !== null && String(run.version),
    Correction: run.patch != null && cut(stringifyJson(run.patch), VALUE_WIDTH),
    Took: run.finishedAt && roughly(Date.parse(run.finishedAt) - Date.parse(run.createdAt)),
    Operations: countsText(run),
    Error: failureText(run),
    Behind: behind && `${behind}, an earlier event about the same thing`,
    "Overtaken by": overtakenBy && `${overtakenBy}, a later event about the same thing, which a retry would undo`,
    Resolved: resolution && `${moment(resolution.at, now)}: ${resolutionText(resolution)}`,
    "Waits for": waitsFor && `${AWAITED[waitsFor.what]}${waitsFor.step ? `, in step ${waitsFor.step}` : ""}`,
    Until: waitsFor && run.waitingUntil && moment(run.waitingUntil, now),
    Next: !behind && !resolution && waitsFor?.what !== "callback" && outlookText(run, now),
    "To answer it": waitsFor?.what === "callback" && command("answer", "--body", "{}"),
    "First check": needsPerson && "whether the call took effect, since a retry sends it again",
    "To retry now": isOpen && !overtakenBy && command("retry"),
    "To give it up": isOpen && command("dismiss"),
    "Its files": run.keepsFiles && FILES_START_OVER,
    "To retry anyway": overtakenBy && command("retry", "--force"),
  });
}

function printOperations(out: Printer, operations: OperationResource[], now: number): void {
  const withFiles = operations.some(({ file }) => file !== null);
  const rows = operations.map((operation): Span[] => [
    stepText(operation),
    ...(withFiles ? [operation.file ?? ""] : []),
    statusText(operation.status),
    String(operation.attempts),
    resultText(operation, now),
  ]);
  out.line();
  printTable(out, ["step", ...(withFiles ? ["file"] : []), "status", "attempts", "result"], rows);
}

function resultText({ error, nextAttemptAt, output }: OperationResource, now: number): Span {
  const again = nextAttemptAt && `again ${relative(nextAttemptAt, now)}`;
  if (error || again) return [again, error && errorText(error)].filter(Boolean).join("; ");
  if (output == null) return "";
  const { status, headers, body } = output as Record<string, unknown>;
  const isAnswer = typeof status === "number" && headers !== undefined;
  return cut(isAnswer ? `${status} ${stringifyJson(body ?? "")}` : stringifyJson(output), VALUE_WIDTH);
}

/** In a long log, those that went wrong are the ones to read. */
function printExchanges({ out, err }: Context, operations: OperationResource[]): void {
  const all = operations.filter(({ request, tries }) => request || tries.length > 1);
  const byTrouble = all.toSorted((a, b) => Number(b.error !== null) - Number(a.error !== null));
  const shown = byTrouble.slice(0, MAX_EXCHANGES);
  for (const operation of all.filter((each) => shown.includes(each))) {
    out.lines([
      [],
      headingOf(operation),
      ...requestLines(operation),
      ...answerLines(operation),
      ...attemptLines(operation),
    ]);
  }
  if (all.length > shown.length)
    err.line(toned("dim", `--json shows the other ${all.length - shown.length} requests.`));
}

function printCurl({ out, err }: Context, operations: OperationResource[]): void {
  const commands = operations.flatMap((operation) => curlLines(operation));
  if (commands.length === 0) throw new Problem("No request of this run is in its log.");
  out.lines(commands.slice(0, -1).map((line) => [line]));
  if (commands.some((line) => line.includes("***"))) err.line("*** stands for what is masked. Put that in first.");
}

function printChain(out: Printer, { chain }: RunDetailResource, now: number): void {
  out.line();
  printTable(
    out,
    RUN_HEADS,
    chain.map((run) => runRow(run, now)),
  );
}

function printItem(out: Printer, item: unknown): void {
  const lines = stringifyJson(item, 2).split("\n");
  out.lines([[], [toned("dim", "ITEM")], ...lines.slice(0, ITEM_LINES).map((line) => [cut(line, VALUE_WIDTH)])]);
  if (lines.length > ITEM_LINES)
    out.line(toned("dim", `… and ${lines.length - ITEM_LINES} more lines, which --json shows`));
}
