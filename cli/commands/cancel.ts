import { FILES_START_OVER } from "../../shared/api/words.ts";
import { connect } from "../api/client.ts";
import type { TargetOptions } from "../api/target.ts";
import type { Context } from "../context.ts";
import { type JsonOption, printJson } from "../output/json.ts";

export async function cancel(
  context: Context,
  id: string,
  runId: string,
  options: TargetOptions & JsonOption,
): Promise<void> {
  const client = await connect(context, options);
  const run = await client.cancel(id, runId);
  if (options.json) return printJson(context.out, run);
  context.out.line(
    run.status === "canceled" ? `Canceled ${run.id}.` : `${run.id} ended as ${run.status}, and will not be retried.`,
  );
  if (run.unresolved) {
    context.err.line(`It is unresolved until you retry it, or give it up: ${client.command("dismiss", id, run.id)}`);
  }
  if (run.keepsFiles) context.err.line(FILES_START_OVER);
}
