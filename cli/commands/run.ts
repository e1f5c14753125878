import { connect } from "../api/client.ts";
import type { TargetOptions } from "../api/target.ts";
import type { Context } from "../context.ts";
import { readItem } from "../item.ts";
import { type JsonOption, printJson } from "../output/json.ts";
import { awaitRuns, printStarted, type WaitOption } from "../started-runs.ts";

type RunOptions = TargetOptions & JsonOption & WaitOption & { item?: string; file?: string[] };

export async function run(context: Context, id: string, options: RunOptions): Promise<void> {
  const item = options.item === undefined ? undefined : await readItem(options.item, context.terminal);
  const client = await connect(context, options);
  const { runIds } = await client.runNow(id, { item, files: options.file });
  if (options.wait) await awaitRuns(context, client, id, runIds, options);
  else if (options.json) printJson(context.out, { runIds });
  else printStarted(context, client, id, runIds);
}
