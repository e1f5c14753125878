import type { Action, ActionContext, ActionResult } from "../calls/context.ts";
import { traitsOf } from "../definition/action.ts";
import type { ActionConfigs, ActionType, Step, StepAction } from "../definition/definition.ts";
import { isTrue } from "../expressions/expression.ts";
import { OPERATION } from "../expressions/scope.ts";
import { consumingOnce } from "../files/mailbox.ts";
import { digest } from "../values/digest.ts";
import { formatDuration } from "../values/duration.ts";
import { Deferral, Failure } from "../values/failure.ts";
import type { JsonObject } from "../values/json.ts";
import { performPage } from "./paging.ts";
import * as registry from "./registry.ts";
import { spanOf } from "./span.ts";

/** The type makes a schema without its action a compile error. */
const actions: { [Type in ActionType]: Action<ActionConfigs[Type]> } = registry;

/** One attempt at an operation: at its action, at one round of its `repeat`, or at one page of its `paging`. */
export function perform(step: Step, context: ActionContext): Promise<ActionResult> {
  const { readsFile, copiesFile } = traitsOf(step.action);
  return readsFile && !copiesFile
    ? consumingOnce(context, (own) => performStep(step, own))
    : performStep(step, context);
}

async function performStep({ action, repeat, paging }: Step, context: ActionContext): Promise<ActionResult> {
  try {
    if (paging && action.type === "http") return await performPage(action.config, paging, context);
    return await (repeat ? performRound(action, repeat, context) : performAction(action, context));
  } catch (thrown) {
    if (thrown instanceof Deferral) return { status: "suspended", until: thrown.until };
    throw thrown;
  }
}

function performAction({ type, config }: StepAction, context: ActionContext): Promise<ActionResult> {
  return (actions[type] as Action<StepAction["config"]>)(config, context);
}

/** One round of a `repeat`. The last is made when its time is up, so that a job which ends just then is not missed. */
async function performRound(
  action: StepAction,
  repeat: NonNullable<Step["repeat"]>,
  context: ActionContext,
): Promise<ActionResult> {
  const span = spanOf(context, repeat.within, "each run");
  // The first round's failures count toward `within` too.
  if (JSON.stringify(span) !== context.state) await context.checkpoint(JSON.stringify(span));
  // Under one key, a service would give every round its first answer.
  const idempotencyKey = span.rounds === 0 ? context.idempotencyKey : digest([context.idempotencyKey, span.rounds], 32);
  const scope = { ...context.scope, [OPERATION]: idempotencyKey };
  const result = await performAction(action, { ...context, scope, idempotencyKey, state: undefined });
  if (
    result.status !== "success" ||
    (await isTrue(repeat.until, { ...context.scope, ...(result.output as JsonObject) }))
  )
    return result;

  const now = context.clock.now();
  const state = JSON.stringify({ ...span, rounds: span.rounds + 1 });
  if (now < span.until)
    return { status: "suspended", until: Math.min(now + repeat.every, span.until), state, awaits: "round" };
  await context.checkpoint(state);
  throw new Failure("expired", `${repeat.until} did not come true within ${formatDuration(repeat.within)}`);
}
