import { connect } from "../api/client.ts";
import type { TargetOptions } from "../api/target.ts";
import type { Context } from "../context.ts";
import { type JsonOption, printJson } from "../output/json.ts";
import { counted } from "../output/words.ts";

export async function pause(context: Context, id: string, options: TargetOptions & JsonOption): Promise<void> {
  const client = await connect(context, options);
  const automation = await client.change(id, "pause");
  if (options.json) printJson(context.out, automation);
  else context.out.line(`Paused ${id}. Nothing calls out, and events are held until: ${client.command("resume", id)}`);
}

export async function resume(context: Context, id: string, options: TargetOptions & JsonOption): Promise<void> {
  const client = await connect(context, options);
  const { held } = await client.automation(id);
  const automation = await client.change(id, "resume");
  if (options.json) printJson(context.out, automation);
  else
    context.out.line(
      `Resumed ${id} at 0 points.`,
      held > 0 ? ` Releasing ${counted(held, "held run")}, oldest first.` : "",
    );
}
