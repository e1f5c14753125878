import { parseDefinition } from "../../shared/definition/definition.ts";
import { Refusal } from "../../shared/values/refusal.ts";

export const API = "https://api.example.com/";
export const FOLDER = { type: "files", every: "5m", from: "s3://bucket/in/" };

export const call = (id, more = {}) => ({ id, http: { url: API }, ...more });

export const sample = (fields = {}) => ({
  id: "sample",
  trigger: { type: "webhook" },
  steps: [call("one")],
  ...fields,
});

/** What is wrong with the sample that has these fields, as lines of path and message. */
export function refusals(fields) {
  try {
    parseDefinition(sample(fields));
    return [];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return error.issues.map(({ path, message }) => `${path}: ${message}`);
  }
}
