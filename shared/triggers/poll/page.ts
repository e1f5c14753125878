import type { CallContext } from "../../calls/context.ts";
import type { TriggerOf } from "../../definition/definition.ts";
import { evaluate } from "../../expressions/expression.ts";
import type { Scope } from "../../expressions/scope.ts";
import { sendAuthorized } from "../../http/authorize.ts";
import { buffered, type Reading, readBody } from "../../http/body.ts";
import type { Answer } from "../../http/exchange.ts";
import { headerOf } from "../../http/headers.ts";
import { judge } from "../../http/judge.ts";
import { hasPlaceFor, isNotice, isPartial, isWatchablePage, reportsError } from "../../http/paging/disguised-error.ts";
import { checkIsOnlyPage } from "../../http/paging/overlooked-page.ts";
import { isNoPage, itemsIn, nextOf, pageOf, preparePage } from "../../http/paging/pages.ts";
import type { NextPage } from "../../http/paging/trail.ts";
import { excerpt } from "../../http/status.ts";
import { Failure, orFailure } from "../../values/failure.ts";
import { isJsonObject, type Json } from "../../values/json.ts";
import { keyOf } from "../items.ts";
import { type FormerKeying, keyItems, type PolledItem } from "./keys.ts";

export interface Position extends FormerKeying {
  cursor: Json | undefined;
  /** Undefined for the first page. */
  next: NextPage | undefined;
  etag: string | undefined;
  baselined: boolean;
  gaveList: boolean;
}

export interface Page {
  items: PolledItem[];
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
  const page = pageOf(at.next);
  const context = { ...outer, scope: { ...outer.scope, cursor: at.cursor ?? trigger.initialCursor, page } };
  const answer = await fetchPage(trigger, at, context);
  const { status, headers, to } = answer;
  if (status === 304 && to.headers["if-none-match"]) {
    // A page that was full and the last stays as it is when another begins behind it.
    const next = trigger.next === undefined && !trigger.newestFirst ? await nextOf(trigger, answer, {}) : undefined;
    return next ? { ...EMPTY, next } : { unchanged: true };
  }

  const { request, charset, skip, sheet } = trigger;
  const format = request.format ?? trigger.format;
  const read = await readBody(answer, { reader: "poll", format, charset, skip, sheet });
  await judge(request, answer, read, context);
  if (isNoPage(request, status, read)) return EMPTY;

  const refuse = (why: string): Failure =>
    new Failure("invalid", `The answer from ${to.url.host} is ${why}`, { status });
  const body = read.body === undefined && read.format === "text" ? "" : read.body;
  // Even an export without rows has a header, so this may be a file caught while it was being written.
  if (body === undefined) throw refuse(`empty (if that means no items, set accept: [${status}])`);
  const webPage = read.format === "html" || undefined;
  if (webPage && !isWatchablePage(trigger, body as string, headerOf(headers, "content-type"))) {
    throw refuse("a web page, not data; is it asking for a login? To watch a page, set format: text");
  }

  const scope = { ...context.scope, status, headers, body };
  const next = await orFailure(() => nextOf(trigger, answer, scope));
  const list = await listOf(trigger, read, scope, { ...at, isLast: !next, host: to.url.host }, context);
  // Only now, since what an error answer says is of more use than how `next` failed on it.
  if (next instanceof Failure) throw next;
  // Without `next`, a poll may well mean to watch just the first page.
  if (trigger.next !== undefined && !next && !at.next) checkIsOnlyPage(trigger.next, answer, body);
  if (list && list.length > MAX_ITEMS) {
    throw new Failure(
      "invalid",
      `The answer from ${to.url.host} holds more items than the limit of ${MAX_ITEMS} a page`,
    );
  }
  const keyedByChange = !list && trigger.key === undefined;
  const items = await keyItems(trigger, list, read, at, scope);
  const cursor = trigger.cursor === undefined ? undefined : await evaluate(trigger.cursor, scope);
  const coversAll = !at.next && (trigger.newestFirst || (!next && trigger.next === undefined));
  const etag = coversAll ? headerOf(headers, "etag") : undefined;
  const kept = cursor === null || cursor === "" ? undefined : cursor;
  return { items, keyedByChange, isList: list !== undefined, webPage, cursor: kept, next, etag };
}

async function fetchPage(
  { request }: TriggerOf<"poll">,
  at: Position,
  context: CallContext,
): Promise<Answer<Uint8Array>> {
  const message = await preparePage(request, at.next, context);
  if (!at.next && at.etag && request.method === "GET") message.headers["if-none-match"] ??= at.etag;
  return sendAuthorized(message, request, buffered(context), context);
}

/** Undefined if the whole body is the item. */
async function listOf(
  trigger: TriggerOf<"poll">,
  reading: Reading,
  scope: Scope & { body: Json },
  { baselined, gaveList, next, isLast, host }: Position & { isLast: boolean; host: string },
  { masker }: CallContext,
): Promise<Json[] | undefined> {
  const { items, key } = trigger;
  const { body } = scope;
  const selected = await itemsIn(trigger, reading, scope);
  const isWhole = selected?.length === 1 && selected[0] === body;
  const refuse = (cause: string): Failure => new Failure("invalid", cause + excerpt(body, masker));
  if (!isWhole && selected?.some((item) => item !== null)) {
    // A baseline or a cursor would pass over what GraphQL left out. Without `data`, errors may be part of what is watched.
    if (isJsonObject(body) && "data" in body && isPartial(body, items))
      throw refuse(`${host} answered with errors beside its items, so some may be missing`);
    return selected;
  }

  const hasKey =
    isWhole && key !== undefined && !((await orFailure(() => keyOf(key, { ...scope, item: body }))) instanceof Failure);
  if (reportsError(body, !isWhole || gaveList || (key !== undefined && !hasKey)))
    throw refuse(`${host} answered with an error instead of items`);
  // Some sources give a list of one as its element, which only a key can tell from a notice.
  if (isWhole && gaveList && !hasKey) throw refuse(`${host} gave a list before, and now something else`);
  if (selected || items === undefined) return isWhole ? undefined : selected;

  // Later it is how JSONata says "none". On a baseline's first page it is more likely a typing error. On a last page it
  // may be an error of an unknown shape, and what lies behind it would run after a baseline, or be lost if it is older.
  const hasPlace = hasPlaceFor(items, scope);
  const mayEndHere = !isLast || hasPlace || (baselined && !trigger.newestFirst);
  const meansNone = next === undefined ? baselined : mayEndHere;
  if (meansNone && !isNotice(body, hasPlace)) return [];
  throw refuse(`items (${items}) yields nothing in the answer from ${host}`);
}
