import { FILES_START_OVER } from "../../shared/api/words.ts";
import { connect } from "../api/client.ts";
import type { TargetOptions } from "../api/target.ts";
import { type BulkOptions, runBulk } from "../bulk.ts";
import type { Context } from "../context.ts";
import { printJson } from "../output/json.ts";
import { counted } from "../output/words.ts";
import { Misuse, Problem } from "../problem.ts";
import { confirm } from "../prompt.ts";
import type { YesOption } from "./delete.ts";

type DismissOptions = TargetOptions & BulkOptions & YesOption;

export async function dismiss(
  context: Context,
  id: string,
  runId: string | undefined,
  options: DismissOptions,
): Promise<void> {
  if (Boolean(options.failed) === (runId !== undefined)) {
    throw new Misuse(
      "Name one run, or give --failed.",
      `mulligan dismiss ${id} RUN, or: mulligan dismiss ${id} --failed`,
    );
  }
  if (runId === undefined) return dismissFailed(context, id, options);
  if (options.since) throw new Misuse("--since needs --failed.");
  const client = await connect(context, options);
  const { keepsFiles } = await client.run(id, runId);
  const run = await client.dismiss(id, runId);
  if (options.json) return printJson(context.out, run);
  context.out.line(`Dismissed ${run.id}. What it failed to do stays undone.`);
  if (keepsFiles) context.err.line(FILES_START_OVER);
}

async function dismissFailed(context: Context, id: string, options: DismissOptions): Promise<void> {
  const client = await connect(context, options);
  const { unresolved, retrying, definition } = await client.automation(id);
  const listsFiles = (definition.trigger as { type: string }).type === "files";
  if (listsFiles && !options.json) context.err.line(FILES_START_OVER);
  if (context.terminal.stdin.isTTY && !options.yes && unresolved + retrying > 0) {
    const most = `${options.since || retrying > 0 ? "up to " : ""}${counted(unresolved + retrying, "failed run")}`;
    const question = `Give up ${most} of ${id}${retrying > 0 ? ", with their planned retries" : ""}?`;
    if (!(await confirm(context.terminal, question))) throw new Problem("Nothing was changed.");
  }
  await runBulk(context, client, [id], "dismiss", options);
}
