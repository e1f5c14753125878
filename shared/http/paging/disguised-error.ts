import type { TriggerOf } from "../../definition/definition.ts";
import { scopeReads, syntaxOf } from "../../expressions/jsonata/syntax.ts";
import type { Scope } from "../../expressions/scope.ts";
import { parseContentType } from "../../formats/content-type.ts";
import { isJsonObject, type Json } from "../../values/json.ts";

/** GraphQL and many other APIs report errors with a 200. A body that is itself the item may well have such a field. */
export function reportsError(body: Json, expectsItems: boolean): boolean {
  if (!isJsonObject(body)) return false;
  const hasErrors = Array.isArray(body.errors) && body.errors.length > 0;
  if (expectsItems) return hasErrors || Boolean(body.error) || body.ok === false || body.success === false;
  return hasErrors && !body.data && Object.keys(body).every((name) => ["errors", "data", "extensions"].includes(name));
}

/** Whether a body that has items also lists errors. An `items` that reads those has judged them itself. */
export function isPartial(body: Json, items: string | undefined): boolean {
  if (items === undefined || !isJsonObject(body) || !Array.isArray(body.errors) || body.errors.length === 0)
    return false;
  return !scopeReads(syntaxOf(items)).some(([root, name]) => root === "body" && name === "errors");
}

/** Whether a body in which `items` finds nothing tells of something else than an empty list. */
export function isNotice(body: Json, hasPlace: boolean): boolean {
  if (!isJsonObject(body)) return !Array.isArray(body);
  return !hasPlace && ["message", "msg", "detail"].some((name) => typeof body[name] === "string" && body[name] !== "");
}

/** Whether a web page may be what the trigger asks for, though it does not say so. */
export function isWatchablePage(trigger: TriggerOf<"poll">, page: string, contentType: string | undefined): boolean {
  const expectsData = [trigger.items, trigger.key, trigger.cursor].some((field) => field !== undefined);
  return !expectsData && parseContentType(contentType).format === "html" && !/\stype=["']?password/i.test(page);
}

/** Whether the answer has the place that `items` reads, so that finding nothing there means "none". */
export function hasPlaceFor(items: string, scope: Scope): boolean {
  return scopeReads(syntaxOf(items)).some((names) => names[0] === "body" && leadsInto(scope as Json, names));
}

function leadsInto(value: Json | undefined, [name, ...rest]: string[]): boolean {
  if (name === undefined) return value !== undefined;
  if (isJsonObject(value)) return Object.keys(value).length === 0 || leadsInto(value[name], rest);
  // An empty XML element reads as "".
  return Array.isArray(value) || value === null || value === "";
}
