import { digest } from "../values/digest.ts";
import { canonicalJson, isJsonObject, type Json, type JsonObject } from "../values/json.ts";
import { type Traits, traitsOf } from "./action.ts";
import { readableBy } from "./needs.ts";
import { readsOf } from "./references.ts";
import type { Definition } from "./schema.ts";
import { makesList, type Step } from "./step.ts";
import { mapStrings } from "./strings.ts";

/** Names below the scope, such as `["steps", "find", "body"]`. All below them is read, so `[]` is everything. */
export type ScopePath = string[];

/** A step, with what can be told from its text. */
export interface AnalysedStep extends Step {
  traits: Traits;
  /** The steps whose output it can read. */
  ancestors: string[];
  /** What its `each`, `where` and `if` read, and what its `if` and its action read. */
  listReads: ScopePath[];
  operationReads: ScopePath[];
  /** The steps whose whole `items` its `each` and its action go through. Those are read page by page, and are in no scope. */
  streams: { each?: string; action?: string };
  /** The steps whose output it reads, and those of which it reads the error. */
  inputs: string[];
  handles: string[];
  /** Of what it sends. Its idempotency keys change with this, and with no other edit. */
  fingerprint: string;
}

type Section = "steps" | "finally";

/** The fields of a request that say what is asked for. The others say how, or how to judge the answer. */
const SENT = ["url", "query", "json", "form", "text", "file", "multipart"];

/** The fields of a step that go through a list one row at a time. */
const STREAMED = ["each", "write.csv", "write.jsonl", "write.xlsx"];

/** By step id: the fingerprints that a definition took over from the one before it. */
export type Inherited = Record<string, string>;

export function analyseSteps(
  input: Json,
  definition: Definition,
  section: Section = "steps",
  inherited: Inherited = {},
): AnalysedStep[] {
  const steps = definition[section];
  if (steps.length === 0) return [];
  const reads = steps.map(() => ({
    list: [] as ScopePath[],
    operation: [] as ScopePath[],
    streams: {} as AnalysedStep["streams"],
  }));
  mapStrings(input, (text, { path, as }) => {
    const [root, index, field] = path;
    const own = root === section && as ? reads[index as number] : undefined;
    if (!own || !as) return text;
    const streamed = STREAMED.includes(path.slice(2).join(".")) ? listNamedBy(text, as, definition) : undefined;
    if (streamed !== undefined) own.streams[field === "each" ? "each" : "action"] = streamed;
    const paths = streamed === undefined ? readsOf(text, as).flatMap(withAlias) : [["steps", streamed, "count"]];
    const isOfList = field === "each" || field === "where";
    if (isOfList || field === "if") own.list.push(...paths);
    if (!isOfList) own.operation.push(...paths);
    return text;
  });
  return steps.map((step, index) => {
    const { list = [], operation = [], streams = {} } = reads[index] ?? {};
    const traits = traitsOf(step.action);
    const ancestors = readableBy(definition, step);
    const earlier = [...definition.steps, ...definition.finally].filter(({ id }) => ancestors.has(id));
    // Whatever removes a file first looks at the copies of it.
    const copies = traits.removesFile ? earlier.filter(({ action }) => traitsOf(action).copiesFile) : [];
    const operationReads = [...operation, ...copies.map(({ id }) => ["steps", id])];
    const all = [...list, ...operationReads];
    return {
      ...step,
      traits: { ...traits, lookup: step.lookup ?? (traits.lookup && step.repeatable) },
      ancestors: [...ancestors],
      listReads: list,
      operationReads,
      streams,
      inputs: earlier.flatMap(({ id }) => (below(all, "steps", id).length > 0 ? id : [])),
      handles: all.flatMap(([root, id = "", field]) => (root === "steps" && field === "error" ? id : [])),
      fingerprint: Object.hasOwn(inherited, step.id)
        ? (inherited[step.id] as string)
        : fingerprintOf(step, writtenAction(input, index, step, section)),
    };
  });
}

/** What `paths` read below a place in the scope. None means that it is not read. */
export function below(paths: ScopePath[], ...place: string[]): ScopePath[] {
  return paths
    .filter((path) => place.every((name, depth) => (path[depth] ?? name) === name))
    .map((path) => path.slice(place.length));
}

/** Only as much of `value` as `paths` read. */
export function narrowed(value: Json, paths: ScopePath[]): Json {
  if (paths.some((path) => path.length === 0)) return value;
  if (Array.isArray(value)) return value.map((member) => narrowed(member, paths));
  if (!isJsonObject(value)) return value;
  const read = Object.entries(value).filter(([name]) => paths.some(([first]) => first === name));
  return Object.fromEntries(read.map(([name, member]) => [name, narrowed(member, below(paths, name))]));
}

export function writtenAction(input: Json, index: number, { action }: Step, section: Section = "steps"): Json {
  return (input as Record<Section, JsonObject[]>)[section][index]?.[action.type] ?? null;
}

/** The step that makes a stored list, if `text` is its `items` and nothing more. */
function listNamedBy(text: string, as: "expression" | "template", definition: Definition): string | undefined {
  const [, id] =
    (as === "expression" ? /^\s*steps\.`?(\w+)`?\.items\s*$/ : /^\{\{\s*steps\.`?(\w+)`?\.items\s*\}\}$/).exec(text) ??
    [];
  const maker = [...definition.steps, ...definition.finally].find((step) => step.id === id);
  return maker && makesList(maker) && maker.each === undefined ? id : undefined;
}

/** `run.item` and `run.steps` are `item` and `steps`. */
function withAlias(path: ScopePath): ScopePath[] {
  const [root, ...rest] = path;
  return root === "run" && (rest[0] === "item" || rest[0] === "steps") ? [path, rest] : [path];
}

/**
 * A step keeps its fingerprint, and so its idempotency keys, if it sends the same in other words: it has moved into a
 * connection, out of one or to another, or a step that it reads has been renamed.
 * `urls` are those of the connections, as they are written now.
 */
export function inheritedFingerprints(
  before: { input: Json; steps: AnalysedStep[] },
  after: { input: Json; definition: Definition },
  urls: Map<string, string>,
): Inherited {
  const { steps } = after.definition;
  const gone = new Set(before.steps.filter(({ id }) => !steps.some((step) => step.id === id)));
  const formerIds = new Map<string, string>();
  const inherited = steps.flatMap((step, index) => {
    const written = writtenAction(after.input, index, step);
    const sent = fingerprintOf(step, withStepIds(written, formerIds), urls);
    const sendsTheSame = (old: AnalysedStep): boolean =>
      fingerprintOf(old, writtenAction(before.input, before.steps.indexOf(old), old), urls) === sent;
    const former = before.steps.find(({ id }) => id === step.id) ?? [...gone].find(sendsTheSame);
    if (!former || !sendsTheSame(former)) return [];
    if (gone.delete(former)) formerIds.set(step.id, former.id);
    return former.fingerprint === fingerprintOf(step, written) ? [] : [[step.id, former.fingerprint]];
  });
  return Object.fromEntries(inherited);
}

/** An action as it would be written if the steps that it reads had other ids. */
function withStepIds(written: Json, ids: Map<string, string>): Json {
  if (ids.size === 0) return written;
  const rename = (_: string, start: string, id: string): string => start + (ids.get(id) ?? id);
  return mapStrings(written, (text) => text.replaceAll(/\b(steps\.`?)(\w+)/g, rename));
}

/** The request as it would be written without its connection, if `urls` has that. */
function spelledOut(request: JsonObject, urls: Map<string, string> | undefined): JsonObject {
  const { connection, url = "", ...rest } = request;
  const base = urls?.get(String(connection));
  if (connection === undefined || base === undefined) return request;
  const path = String(url);
  return { ...rest, url: /^(\?|$)/.test(path) ? base + path : `${base.replace(/\/$/, "")}/${path.replace(/^\//, "")}` };
}

/** Of the action as written, so that no new default changes it. */
function fingerprintOf({ action, paging }: Step, written: Json, urls?: Map<string, string>): string {
  const sentOf = (given: Json | undefined, method: string): Json[] => {
    const { connection, ...request } = spelledOut(given as JsonObject, urls);
    // The connection's name stands for its address, so that an edit to the connection changes nothing here.
    return [method, ...SENT.map((field) => request[field] ?? null), ...(connection ? [connection] : [])];
  };
  let sent = written;
  if (action.type === "http") sent = sentOf(written, action.config.method);
  if (paging) sent = [sent, paging.items ?? null, paging.next ?? null];
  if (action.type === "write" && action.config.download) {
    const { download, ...rest } = written as JsonObject;
    sent = { ...rest, download: sentOf(download, action.config.download.method) };
  }
  return digest([action.type, canonicalJson(sent)]);
}

/** It changes something outside. */
export function isEffect({ traits }: Pick<AnalysedStep, "traits">): boolean {
  return !traits.lookup && !traits.waits;
}
