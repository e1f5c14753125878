import { type Client, connect } from "../api/client.ts";
import type { TargetOptions } from "../api/target.ts";
import type { Context } from "../context.ts";
import { readItem } from "../item.ts";
import { type JsonOption, printJson } from "../output/json.ts";
import { errorText } from "../output/resources.ts";
import { Problem } from "../problem.ts";
import { awaitRuns, printStarted, type WaitOption } from "../started-runs.ts";

type RunOptions = TargetOptions & JsonOption & WaitOption & { item?: string; file?: string[] };

export async function run(context: Context, id: string, options: RunOptions): Promise<void> {
  const item = options.item === undefined ? undefined : await readItem(options.item, context.terminal);
  const client = await connect(context, options);
  const firedAt = await client.now();
  const { runIds } = await client.runNow(id, { item, files: options.file });
  if (runIds.length === 0) await checkFiring(client, id, firedAt);
  if (options.wait) await awaitRuns(context, client, id, runIds, options);
  else if (options.json) printJson(context.out, { runIds });
  else printStarted(context, client, id, runIds);
}

/** A poll that fails starts no run, just as one that finds nothing. Only the automation tells them apart. */
async function checkFiring(client: Client, id: string, firedAt: number): Promise<void> {
  const { lastError } = await client.automation(id);
  if (lastError?.step === null && Date.parse(lastError.at) >= firedAt) {
    throw new Problem(`The trigger failed: ${errorText(lastError)}`, `Look: ${client.command("status", id)}`);
  }
}
