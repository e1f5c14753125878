import { Failure } from "../values/failure.ts";
import { type Json, parseJson, stringifyJson } from "../values/json.ts";
import { connectionProblems } from "./checks/connections.ts";
import { expressionProblems } from "./checks/expressions.ts";
import { fileProblems } from "./checks/files.ts";
import { originProblems } from "./checks/origins.ts";
import { Problems } from "./checks/problem.ts";
import { checkShape } from "./checks/shape.ts";
import { structureProblems } from "./checks/structure.ts";
import { CONNECTIONS, type Connection, connectionTypeOf, readConnection } from "./connection.ts";
import { type Definition, definitionSchema } from "./schema.ts";
import { putVars } from "./vars.ts";

export type { ActionConfigs, ActionType, StepAction } from "./action.ts";
export type { HttpRequest } from "./request.ts";
export type { Definition } from "./schema.ts";
export { readDefinition } from "./schema.ts";
export type { Step } from "./step.ts";
export type { Trigger, TriggerOf } from "./trigger.ts";
export type { Verify } from "./verify.ts";

const MAX_BYTES = 256 * 1024;

/** A version's text has a row of its own, and DynamoDB takes 400 KB for one. */
export const MAX_TEXT_BYTES = 256 * 1024;

/** Checks a definition in full. Throws a `Refusal` that lists what is wrong with it. */
export function parseDefinition(given: unknown): Definition {
  // With no vars to put in, this refuses any that are left.
  const input = putVars(withinLimits(given), {});
  const definition = checkShape(definitionSchema, input);
  const problems = [
    ...structureProblems(definition),
    ...fileProblems(definition),
    ...expressionProblems(input, definition),
  ];
  // Origins are traced through templates and steps, which must first be sound.
  if (problems.length === 0) problems.push(...originProblems(definition));
  if (problems.length > 0) throw new Problems(problems);
  return definition;
}

/** The same for a connection. */
export function parseConnection(given: unknown): Connection {
  try {
    const schema = CONNECTIONS[connectionTypeOf(given)];
    const input = putVars(withinLimits(given), {}, schema);
    checkShape<unknown>(schema, input);
    const connection = readConnection(input);
    // It can read nothing of an automation, so any one will do to check its expressions in.
    const anyAutomation = definitionSchema.parse({
      id: "any",
      trigger: { type: "manual" },
      steps: [{ id: "a", set: 1 }],
    });
    const problems = [...connectionProblems(connection), ...expressionProblems(input, anyAutomation, schema)];
    if (problems.length > 0) throw new Problems(problems);
    return connection;
  } catch (error) {
    throw error instanceof Problems ? new Problems(error.problems, "connection") : error;
  }
}

function withinLimits(input: unknown): Json {
  const text = stringifyJson(input);
  if (Buffer.byteLength(text) > MAX_BYTES) {
    throw new Problems([{ path: [], message: `is larger than the limit of ${MAX_BYTES / 1024} KiB for a definition` }]);
  }
  try {
    return parseJson(text);
  } catch (error) {
    throw error instanceof Failure ? new Problems([{ path: [], message: error.message }]) : error;
  }
}
