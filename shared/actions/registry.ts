import type { Action, ActionContext, ActionResult } from "../calls/context.ts";
import type { ActionConfigs, ActionType, StepAction } from "../definition/definition.ts";
import { copy } from "./copy.ts";
import { remove } from "./delete.ts";
import { http } from "./http.ts";
import { move } from "./move.ts";
import { set } from "./set.ts";
import { write } from "./write.ts";

const ACTIONS: { [Type in ActionType]: Action<ActionConfigs[Type]> } = { http, set, copy, move, delete: remove, write };

export function perform({ type, config }: StepAction, context: ActionContext): Promise<ActionResult> {
  return (ACTIONS[type] as Action<StepAction["config"]>)(config, context);
}
