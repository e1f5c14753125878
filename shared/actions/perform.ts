import type { Action, ActionContext, ActionResult } from "../calls/context.ts";
import type { ActionConfigs, ActionType, StepAction } from "../definition/definition.ts";
import * as registry from "./registry.ts";

/** The type makes a schema without its action a compile error. */
const actions: { [Type in ActionType]: Action<ActionConfigs[Type]> } = registry;

export function perform({ type, config }: StepAction, context: ActionContext): Promise<ActionResult> {
  return (actions[type] as Action<StepAction["config"]>)(config, context);
}
