import { didYouMean } from "../../definition/checks/choices.ts";
import { scopeReads, syntaxOf, walk } from "../../expressions/jsonata/syntax.ts";
import { Failure } from "../../values/failure.ts";
import { isJsonObject, type Json, type JsonObject } from "../../values/json.ts";
import type { Answer } from "../exchange.ts";
import { headerOf } from "../headers.ts";
import { nextLink } from "./link-header.ts";

// A misspelt `next` yields nothing, and so does a right one on a last page, which often leaves its field out. One that
// ends paging on purpose reads only what is there. So a slip takes two signs: `next` reads a field that the answer
// lacks, and the answer shows that there is more. Only a first page is asked, since a second proves `next` right.

/** These two are for names in lower case, without their punctuation. */
const POINTS_ON = /^(x|odata)?(next(page|records)?|continuation)(ur[il]|link|href|cursor|token|offset|marker|key)?$/;
const SAYS_MORE = /^x?(has(more|next)(pages?|items|results)?|more(results|records|itemsincollection)?|istruncated)$/;

/** A last page may well lack such a field, and have a like one: `text` for `next`, `prev_cursor` for `next_cursor`. */
const MAY_BE_ABSENT = /next|more|cursor|token|marker|after|offset|last/i;

type Message = { body: Json; headers: JsonObject };

interface Field {
  path: string[];
  value: Json;
}

/** Throws if a first page, at which paging ends, is plainly not the last. */
export function checkIsOnlyPage(next: string | undefined, { headers, to }: Answer<unknown>, body: Json): void {
  const message = { body, headers };
  const fields = [...fieldsIn(message, [])];
  const flags = fields.filter(({ path }) => SAYS_MORE.test(folded(path.at(-1))));
  const hasMore = flags.find(({ value }) => String(value) === "true");
  if (!hasMore && flags.some(({ value }) => String(value) === "false")) return;
  const pointers = fields.filter(
    ({ path, value }) => path.slice(-2).some((name) => POINTS_ON.test(folded(name))) && leadsOn(value),
  );
  const page = `the first page from ${to.url.host}`;

  if (next === undefined) {
    const sign = (pointers[0] ?? hasMore)?.path.join(".");
    const advice = 'Set next, or next: "null" if the first is enough';
    if (sign) throw new Failure("invalid", `By ${sign}, ${page} is not the last, and it has no Link header. ${advice}`);
    return;
  }
  const { reads, names, lacking } = readsOf(next, message);
  if (!lacking) return;
  const slip = `next reads ${lacking.join(".")}, which ${page} lacks`;
  if (nextLink(headerOf(headers, "link")) && !names.has("link"))
    throw new Failure("invalid", `${slip}. Its Link header names a second page; to follow that, leave next out`);
  // Whoever reads a pointer and still ends has a reason, such as a flag that is left out when it is false.
  const isRead = ({ path }: Field): boolean => names.has(path.at(-1)) && reads.some((read) => beginsWith(path, read));
  const sign = hasMore ?? (pointers.some(isRead) ? undefined : pointers[0]);
  if (sign) throw new Failure("invalid", `${slip}, though by ${sign.path.join(".")} there is a second page`);

  const [name = "", place] = [lacking.at(-1), lacking.slice(0, -1)];
  const beside = fields.filter(({ path, value }) => isBelow(path, place) && value !== null && value !== "");
  const others = beside.map(({ path }) => path.at(-1) as string);
  const hint = MAY_BE_ABSENT.test(name) ? "" : didYouMean(name, others);
  if (hint) throw new Failure("invalid", `${slip}; ${hint.trim()}`);
}

/** The paths that `next` reads of the answer, all its names, and the first that the answer does not have. */
function readsOf(next: string, message: Message): { reads: string[][]; names: Set<unknown>; lacking?: string[] } {
  const tree = syntaxOf(next);
  const names = new Set<unknown>();
  walk(tree, ({ type, value }) => type === "name" && names.add(value));
  const all = scopeReads(tree);
  const reads = all.filter(([root]) => root === "body" || root === "headers");
  // Behind a filter or in brackets, a name's place is unknown.
  const loose = [...names].filter((name) => !all.flat().includes(name as string)) as string[];
  const [lacking] = [
    ...reads.flatMap((path) => gapIn(message, path)),
    ...loose.filter((name) => !hasName(message, name)).map((name) => [name]),
  ];
  return { reads, names, ...(lacking && { lacking }) };
}

/** `path` up to its first name that is not there, as a list of one or none. */
function gapIn(message: Json, path: string[]): string[][] {
  let value = message;
  for (const [index, name] of path.entries()) {
    if (!isJsonObject(value)) break;
    if (!Object.hasOwn(value, name)) return [path.slice(0, index + 1)];
    value = value[name] as Json;
  }
  return [];
}

function hasName(value: Json, name: string): boolean {
  if (Array.isArray(value)) return value.some((element) => hasName(element, name));
  return isJsonObject(value) && (Object.hasOwn(value, name) || hasName(Object.values(value), name));
}

/** Lists hold the items, whose fields say nothing about paging. Neither does what lies deeper than any envelope goes. */
function* fieldsIn(object: JsonObject, above: string[]): Generator<Field> {
  for (const [name, value] of Object.entries(object)) {
    const path = [...above, name];
    yield { path, value };
    if (isJsonObject(value) && path.length < 8) yield* fieldsIn(value, path);
  }
}

/** Some sources end with a cursor of 0 or -1. */
function leadsOn(value: Json): boolean {
  return value !== null && !isJsonObject(value) && !Array.isArray(value) && !/^(|0|-1|false|null)$/.test(String(value));
}

function beginsWith(path: string[], start: string[]): boolean {
  return start.every((name, index) => path[index] === name);
}

function isBelow(path: string[], place: string[]): boolean {
  return path.length === place.length + 1 && beginsWith(path, place);
}

function folded(name = ""): string {
  return name.toLowerCase().replaceAll(/[^a-z]/g, "");
}
