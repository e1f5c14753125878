import { parseDefinition } from "../../shared/definition/definition.ts";
import type { Subject } from "../../shared/sandbox/dry-run.ts";
import type { Script } from "../../shared/sandbox/script.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../shared/values/duration.ts";
import { canonicalJson, isJsonObject, type Json, stringifyJson } from "../../shared/values/json.ts";
import { Refusal } from "../../shared/values/refusal.ts";
import { runCase } from "./run-case.ts";
import type { Expectation } from "./test-file.ts";

const UNSTEADY_CALL = /\$(now|millis|random|shuffle)\b/;
/** It changes every part of a time. */
const SHIFT = 400 * DAY + HOUR + MINUTE + SECOND + 1;
/** What parts the values in a URL, a form or a sentence. */
const SEPARATOR = /([\s/?&=,"<>])/;

/**
 * `requests`, with `***` for what came from the clock or from chance, by whatever way. That is what a replay sends
 * differently, and another replay at a later time differently again.
 */
export async function withoutUnsteady(requests: Json, subject: Subject, script: Script): Promise<Json> {
  if (!UNSTEADY_CALL.test(stringifyJson([subject.definition, subject.connections]))) return requests;
  const replay = async (shift: number): Promise<Map<string, Json | undefined>> => {
    const time = new Date(Date.parse(script.time as string) + shift).toISOString();
    const { mismatches } = await runCase(
      { ...subject, secrets: undefined, parsed: parseDefinition(subject.definition) },
      { ...script, time, expect: { requests } as Expectation },
    ).catch((error: unknown) => {
      // A case that cannot run as it was recorded is still printed, for a person to complete.
      if (error instanceof Refusal) return { mismatches: [] };
      throw error;
    });
    return new Map(mismatches.map(({ path, actual }) => [path, actual]));
  };
  const [first, later] = [await replay(0), await replay(SHIFT)];

  const loosened = (value: Json, path: string): Json => {
    const sent = first.get(path);
    if (sent !== undefined && canonicalJson(sent) !== canonicalJson(later.get(path))) return commonTo(value, sent);
    if (Array.isArray(value)) return value.map((element, index) => loosened(element, `${path}[${index}]`));
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, loosened(field, `${path}.${name}`)]));
  };
  return loosened(requests, "requests");
}

function commonTo(real: Json, replayed: Json): string {
  if (typeof real !== "string" || typeof replayed !== "string") return "***";
  const [ours, theirs] = [real.split(SEPARATOR), replayed.split(SEPARATOR)];
  if (ours.length !== theirs.length) return "***";
  return ours.map((piece, index) => (piece === theirs[index] ? piece : "***")).join("");
}
