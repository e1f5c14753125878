import { formatDuration } from "../../shared/values/duration.ts";
import { connect } from "../api/client.ts";
import type { TargetOptions } from "../api/target.ts";
import type { Context } from "../context.ts";
import { type JsonOption, printJson } from "../output/json.ts";
import { toned } from "../output/printer.ts";

export async function rotate(
  context: Context,
  id: string,
  options: TargetOptions & JsonOption & { grace?: number },
): Promise<void> {
  const grace = options.grace ? formatDuration(options.grace) : undefined;
  const automation = await (await connect(context, options)).change(id, "rotate", { grace });
  if (options.json) return printJson(context.out, automation);
  context.out.line(automation.webhookUrl ?? "");
  context.err.line(
    toned(
      "dim",
      `Give this URL to the sender. The old one ${grace ? `works for another ${grace}` : "no longer works"}.`,
    ),
  );
}
