import { connect } from "../api/client.ts";
import type { TargetOptions } from "../api/target.ts";
import type { Context } from "../context.ts";
import { type JsonOption, printJson } from "../output/json.ts";
import { toned } from "../output/printer.ts";
import { toSecond } from "../output/words.ts";
import { Misuse } from "../problem.ts";
import { awaitRuns, printStarted, type WaitOption } from "../started-runs.ts";

interface RetryOptions extends TargetOptions, JsonOption, WaitOption {
  mode?: string;
  from?: string;
  failed?: boolean;
  since?: string;
}

export async function retry(
  context: Context,
  id: string | undefined,
  runId: string | undefined,
  options: RetryOptions,
): Promise<void> {
  if (options.failed && runId === undefined) return retryFailed(context, id, options);
  if (options.failed || id === undefined || runId === undefined) {
    throw new Misuse(
      "Name an automation and one of its runs, or give --failed.",
      "mulligan retry orders RUN, or: mulligan retry orders --failed --since 2d",
    );
  }
  if (options.since) throw new Misuse("--since needs --failed.");
  const client = await connect(context, options);
  const run = await client.retry(id, runId, { mode: options.mode, from: options.from });
  if (options.wait) await awaitRuns(context, client, id, [run.id], options);
  else if (options.json) printJson(context.out, run);
  else printStarted(context, client, id, [run.id]);
}

async function retryFailed(context: Context, only: string | undefined, options: RetryOptions): Promise<void> {
  const { out, err } = context;
  const client = await connect(context, options);
  const automations = only === undefined ? await client.automations() : [await client.automation(only)];
  const started: { id: string; since: string | null }[] = [];
  for (const { id, state } of automations) {
    const { since } = await client.retryFailed(id, options.since);
    started.push({ id, since });
    const when = state === "paused" ? ", once it is resumed" : "";
    if (!options.json)
      out.line(toned("bold", id), `: retrying whatever failed${since ? ` since ${toSecond(since)}` : ""}${when}.`);
  }
  if (options.json) printJson(out, started);
  else
    err.line(
      toned("dim", `That goes on in the background. Watch: ${client.command("runs", only ?? "ID", "--follow")}`),
    );
}
