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
  const run = await (await connect(context, options)).cancel(id, runId);
  if (options.json) printJson(context.out, run);
  else
    context.out.line(
      run.status === "canceled" ? `Canceled ${run.id}.` : `${run.id} ended as ${run.status}, and will not be retried.`,
    );
}
