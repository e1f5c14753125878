import * as z from "zod";
import { oneOf, template, templated } from "./fields.ts";
import { request } from "./request.ts";

/** The fields of an action that makes a file. */
const destination = {
  to: template().min(1).describe("A folder if it ends in /, otherwise the file's full name."),
  ifExists: z.enum(["fail", "skip", "overwrite"]).default("fail").describe("What to do if other content is there."),
};

export const ACTIONS = {
  http: request.describe("Sends a request. The output is { status, headers, body }."),
  set: templated.describe("Any value, templated. It is the step's output."),
  copy: z.strictObject(destination).describe("Copies the item's file."),
  move: z.strictObject(destination).describe("Moves the item's file."),
  delete: z.strictObject({}).describe("Deletes the item's file."),
  write: z
    .strictObject({
      ...destination,
      json: templated.optional().describe("The content, as JSON."),
      text: template().optional().describe("The content, as text."),
      download: request.optional().describe("A request whose answer is streamed into the file."),
    })
    .superRefine(oneOf(["json", "text", "download"], { required: true }))
    .describe("Writes a new file."),
};

export type ActionType = keyof typeof ACTIONS;
export type ActionConfigs = { [Type in ActionType]: z.output<(typeof ACTIONS)[Type]> };
export type StepAction = { [Type in ActionType]: { type: Type; config: ActionConfigs[Type] } }[ActionType];

export const ACTION_TYPES = Object.keys(ACTIONS) as ActionType[];

export function copiesFile({ type }: StepAction): boolean {
  return type === "copy" || type === "move";
}

export function removesFile({ type }: StepAction): boolean {
  return type === "move" || type === "delete";
}
