import type { CallContext } from "../../calls/context.ts";
import type { TriggerOf } from "../../definition/definition.ts";
import { evaluate } from "../../definition/expression.ts";
import { reads } from "../../definition/references.ts";
import type { Scope } from "../../definition/scope.ts";
import { sendAuthorized } from "../../http/authorize.ts";
import { buffered, readBody } from "../../http/body.ts";
import type { Answer } from "../../http/exchange.ts";
import { headerOf } from "../../http/headers.ts";
import { judge } from "../../http/judge.ts";
import { prepare } from "../../http/prepare.ts";
import { sendTo } from "../../http/redirect.ts";
import { excerpt } from "../../http/status.ts";
import { parseUrl } from "../../http/url.ts";
import { digest } from "../../values/digest.ts";
import { Failure, orFailure } from "../../values/failure.ts";
import { canonicalJson, isJsonObject, type Json } from "../../values/json.ts";
import { keyOf, keyText, selectItems } from "../items.ts";
import { nextLink } from "./link-header.ts";
import { readSource, type Source } from "./source.ts";

export type NextPage = { url: string } | { page: Json };

export interface Position {
  cursor: Json | undefined;
  /** Undefined for the first page. */
  next: NextPage | undefined;
  etag: string | undefined;
  baselined: boolean;
}

export interface Page {
  items: { item: Json; key: string | Failure }[];
  /** The whole body is the item and there is no `key`, so `key` is its hash. */
  keyedByChange: boolean;
  isList?: boolean;
  /** The item is a web page, though the trigger does not ask for text. */
  webPage?: true;
  cursor: Json | undefined;
  next: NextPage | undefined;
  /** Only from a first page, and only if its being unchanged will prove that nothing is new. */
  etag: string | undefined;
}

/** Each costs a key and a look-up, and all of a page must fit one invocation. */
const MAX_ITEMS = 250_000;

const EMPTY: Page = { items: [], keyedByChange: false, cursor: undefined, next: undefined, etag: undefined };

/** Fetches and reads one page. A source that cannot be read is a `Failure`, never an empty page. */
export async function readPage(
  trigger: TriggerOf<"poll">,
  at: Position,
  outer: CallContext,
): Promise<Page | { unchanged: true }> {
  const page = at.next && "page" in at.next ? at.next.page : undefined;
  const context = { ...outer, scope: { ...outer.scope, cursor: at.cursor ?? trigger.initialCursor, page } };
  const answer = await fetchPage(trigger, at, context);
  const { status, headers, to } = answer;
  if (status === 304 && to.headers["if-none-match"]) {
    // A page that was full and the last stays as it is when another begins behind it.
    const next = trigger.next === undefined && !trigger.newestFirst ? await nextOf(trigger, answer, {}) : undefined;
    return next ? { ...EMPTY, next } : { unchanged: true };
  }

  let source: Source | undefined;
  const reading = await readBody(answer, async (bytes, contentType) => {
    if (status !== 204) source = await readSource(trigger, { bytes, contentType, url: to.url });
    return source?.body;
  });
  await judge(trigger.request, answer, reading, context);
  // Many sources answer the page behind the last, or a search without results, with a 404 that the definition accepts.
  if (!source || status >= 300) return EMPTY;

  const scope = { ...context.scope, status, headers, body: source.body };
  const list = await listOf(trigger, source, scope, { baselined: at.baselined, host: to.url.host }, context);
  if (list && list.length > MAX_ITEMS) {
    throw new Failure(
      "invalid",
      `The answer from ${to.url.host} holds more items than the limit of ${MAX_ITEMS} a page`,
    );
  }
  const keyedByChange = !list && trigger.key === undefined;
  const items: Page["items"] = [];
  for (const item of list ?? [source.body]) {
    items.push({ item, key: keyedByChange ? hashOf(item) : await itemKey(trigger, item, scope) });
  }
  const next = await nextOf(trigger, answer, scope);
  const cursor = trigger.cursor === undefined ? undefined : await evaluate(trigger.cursor, scope);
  const coversAll = !at.next && (!next || trigger.newestFirst);
  const etag = coversAll ? headerOf(headers, "etag") : undefined;
  const { webPage } = source;
  const kept = cursor === null || cursor === "" ? undefined : cursor;
  return { items, keyedByChange, isList: list !== undefined, webPage, cursor: kept, next, etag };
}

async function fetchPage(
  { request }: TriggerOf<"poll">,
  at: Position,
  context: CallContext,
): Promise<Answer<Uint8Array>> {
  let message = await prepare(request, context);
  if (at.next && "url" in at.next) message = sendTo(parseUrl(at.next.url), message, context.masker);
  if (!at.next && at.etag && request.method === "GET") message.headers["if-none-match"] ??= at.etag;
  return sendAuthorized(message, request, buffered(context), context);
}

/** Undefined if the whole body is the item. */
async function listOf(
  { items }: TriggerOf<"poll">,
  { body, list }: Source,
  scope: Scope,
  { baselined, host }: { baselined: boolean; host: string },
  { masker }: CallContext,
): Promise<Json[] | undefined> {
  const selected = items === undefined ? list : await selectItems(items, scope);
  if (selected) return selected.length === 1 && selected[0] === body ? undefined : selected;
  const refuse = (cause: string): Failure => new Failure("invalid", cause + excerpt(body, masker));
  if (reportsError(body, items !== undefined)) throw refuse(`${host} answered with an error instead of items`);
  if (items === undefined) return undefined;
  // Later it is how JSONata says "none", but at first it is more likely a typing error, which would never show.
  if (!baselined || typeof body === "string")
    throw refuse(`items (${items}) yields nothing in the answer from ${host}`);
  return [];
}

/** GraphQL and many other APIs report errors with a 200. A body that is itself the item may well have such a field. */
function reportsError(body: Json, expectsItems: boolean): boolean {
  if (!isJsonObject(body)) return false;
  const hasErrors = Array.isArray(body.errors) && body.errors.length > 0;
  if (expectsItems) return hasErrors || Boolean(body.error) || body.ok === false || body.success === false;
  return hasErrors && !body.data && Object.keys(body).every((name) => ["errors", "data", "extensions"].includes(name));
}

async function itemKey({ key }: TriggerOf<"poll">, item: Json, scope: Scope): Promise<string | Failure> {
  if (key !== undefined) return orFailure(() => keyOf(key, { ...scope, item }));
  return (isJsonObject(item) ? keyText(item.id) : undefined) ?? hashOf(item);
}

function hashOf(item: Json): string {
  return digest([canonicalJson(item)], 32);
}

async function nextOf(
  trigger: TriggerOf<"poll">,
  { headers, to }: Answer<unknown>,
  scope: Scope,
): Promise<NextPage | undefined> {
  const value = trigger.next === undefined ? nextLink(headerOf(headers, "link")) : await evaluate(trigger.next, scope);
  // Slack, for one, ends with an empty cursor.
  if (value === undefined || value === null || value === false || value === "") return undefined;
  if (trigger.next !== undefined && reads(trigger.request, "page", "template")) return { page: value };
  if (typeof value === "string") return { url: parseUrl(value, to.url).href };
  throw new Failure("invalid", `next (${trigger.next}) must yield a URL, since the request does not read page`);
}
