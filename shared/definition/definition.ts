import { Refusal } from "../values/refusal.ts";
import { type Definition, definitionSchema } from "./schema.ts";

export type { ActionConfigs, ActionType, StepAction } from "./actions/registry.ts";
export type { Connection } from "./connection.ts";
export type { FilePart, HttpRequest, OAuth2 } from "./request.ts";
export type { Definition } from "./schema.ts";
export type { Step } from "./step.ts";
export type { FileEventTrigger } from "./triggers/file-event.ts";
export type { FilesTrigger } from "./triggers/files.ts";
export type { PollTrigger } from "./triggers/poll.ts";
export type { Trigger } from "./triggers/registry.ts";
export type { ScheduleTrigger } from "./triggers/schedule.ts";
export type { Verify, WebhookTrigger } from "./triggers/webhook.ts";

/** Checks a definition in full. Throws a `Refusal` that lists what is wrong with it. */
export function parseDefinition(input: unknown): Definition {
  const result = definitionSchema.safeParse(input);
  if (result.success) return result.data;
  const issues = result.error.issues.map(({ path, message }) => ({ path: path.join("."), message }));
  throw new Refusal("invalid", "The definition is not valid", issues);
}

/** Reads a definition that was accepted earlier. */
export function readDefinition(input: unknown): Definition {
  return definitionSchema.parse(input);
}
