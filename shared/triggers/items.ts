import { evaluate } from "../definition/expression.ts";
import type { Scope } from "../definition/scope.ts";
import { Failure } from "../values/failure.ts";
import { canonicalJson, type Json } from "../values/json.ts";

/** What `items` selects, as a list, or undefined if it yields nothing. JSONata gives a list of one as its element. */
export async function selectItems(expression: string, scope: Scope): Promise<Json[] | undefined> {
  const selected = await evaluate(expression, scope);
  if (selected === undefined || selected === null) return undefined;
  return Array.isArray(selected) ? selected : [selected];
}

export async function keyOf(expression: string, scope: Scope): Promise<string> {
  const key = keyText(await evaluate(expression, scope));
  if (key === undefined) throw new Failure("invalid", `The key ${expression} yields nothing for this item`);
  return key;
}

/** The number 5 and the text "5" are one key, since sources do switch between the two. */
export function keyText(value: Json | undefined): string | undefined {
  const text = typeof value === "string" ? value : canonicalJson(value);
  const isNothing = typeof value === "string" ? value === "" : text === "null" || text === "[]" || text === "{}";
  return isNothing ? undefined : text;
}
