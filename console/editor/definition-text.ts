import { type ScalarTag, stringify } from "yaml";
import { parseYaml, type SourceIssue } from "../../shared/definition/yaml.ts";
import type { Json } from "../../shared/values/json.ts";
import { LongNumber } from "../../shared/values/long-number.ts";
import { type Issue, Refusal } from "../../shared/values/refusal.ts";
import { api } from "../api/client.ts";

export interface LineIssue extends Issue {
  line: number;
}

const NAME = "definition.yaml";

const LONG_NUMBER: ScalarTag = {
  tag: "long-number",
  default: true,
  identify: (value) => value instanceof LongNumber,
  resolve: (digits) => new LongNumber(digits),
  stringify: ({ value }) => String(value),
};

/** Left to itself, the library writes these so that they read back as something else: fewer blanks, or a merge. */
const FRAGILE_TEXT: ScalarTag = {
  tag: "fragile-text",
  default: true,
  identify: (value) => typeof value === "string" && /^(\s+|<<)$/.test(value),
  resolve: (text) => text,
  stringify: ({ value }) => JSON.stringify(value),
};

export function textOf(definition: unknown): string {
  return stringify(definition, { customTags: (usual) => [LONG_NUMBER, FRAGILE_TEXT, ...usual], lineWidth: 0 });
}

export function definitionOf(text: string): Json {
  return parseYaml(text, NAME).value;
}

/** Reading the YAML is the only check made here. Every other is the server's. */
export async function checkDefinition(text: string): Promise<LineIssue[]> {
  let lineOf = (issue: Issue): number => (issue as SourceIssue).line;
  try {
    const { value, locate } = parseYaml(text, NAME);
    lineOf = ({ path }) => locate(path.split(".")).line;
    await api.validate(value);
    return [];
  } catch (error) {
    if (!(error instanceof Refusal) || !["invalid", "too_large"].includes(error.code)) throw error;
    const issues = error.issues.length > 0 ? error.issues : [{ path: "", message: error.message }];
    return issues.map((issue) => ({ ...issue, line: lineOf(issue) }));
  }
}
