import { connect } from "../api/client.ts";
import type { TargetOptions } from "../api/target.ts";
import type { Context } from "../context.ts";
import { type JsonOption, printJson } from "../output/json.ts";
import { counted } from "../output/words.ts";

export async function redrive(context: Context, options: TargetOptions & JsonOption): Promise<void> {
  const { runs, messages } = await (await connect(context, options)).redrive();
  if (options.json) printJson(context.out, { runs, messages });
  else if (runs + messages === 0) context.out.line("There are no dead letters.");
  else context.out.line(`Brought back ${counted(runs, "run")} and ${counted(messages, "queue message")}.`);
}
