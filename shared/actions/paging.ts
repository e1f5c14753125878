import type { ActionContext, ActionResult } from "../calls/context.ts";
import type { HttpRequest, Step } from "../definition/definition.ts";
import { evaluate } from "../expressions/expression.ts";
import { OPERATION, type Scope } from "../expressions/scope.ts";
import { sendAuthorized } from "../http/authorize.ts";
import { buffered, type Reading, readBody } from "../http/body.ts";
import { judge } from "../http/judge.ts";
import { OPAQUE_ORIGIN } from "../http/origins.ts";
import { hasPlaceFor, isNotice, isPartial, reportsError } from "../http/paging/disguised-error.ts";
import { checkIsOnlyPage } from "../http/paging/overlooked-page.ts";
import { isNoPage, itemsIn, nextOf, pageOf, preparePage } from "../http/paging/pages.ts";
import { countOf, extendTrail, isPastLastPage, type NextPage, NO_TRAIL, type Trail } from "../http/paging/trail.ts";
import { goesToTrusted } from "../http/prepare.ts";
import { excerpt } from "../http/status.ts";
import { logged } from "../http/transcript.ts";
import { digest } from "../values/digest.ts";
import { Failure, markUnsent, orFailure } from "../values/failure.ts";
import { isJsonObject, type Json, parseOwnJson, stringifyJson } from "../values/json.ts";
import type { StoredList } from "../values/list.ts";

type Paging = NonNullable<Step["paging"]>;

/** How far a step has got through its pages, as it saves it. */
interface Position {
  /** The retry number of the run that got so far. */
  run: number;
  next?: NextPage | undefined;
  trail: Trail;
  list?: StoredList;
  /** Who gave the pages, if that was one trusted origin. */
  origin?: string;
  /** The last page repeated an earlier one, and was left out. */
  repeated?: boolean;
}

/** It is saved in the run's row. */
const MAX_NEXT_LENGTH = 64 * 1024;

/** One page of a step with `paging`. Each is an attempt of its own, so it has the step's retries and rate. */
export async function performPage(request: HttpRequest, paging: Paging, outer: ActionContext): Promise<ActionResult> {
  const at = positionOf(outer);
  // Under one key, a service would answer every request with the first page.
  const idempotencyKey = at.next
    ? digest([outer.idempotencyKey, at.trail.pages, stringifyJson(at.next)], 32)
    : outer.idempotencyKey;
  const context = {
    ...outer,
    idempotencyKey,
    scope: { ...outer.scope, [OPERATION]: idempotencyKey, page: pageOf(at.next) },
  };
  const message = await preparePage(request, at.next, context).catch(markUnsent);
  const answer = await sendAuthorized(message, request, logged(buffered(context), message, context.log), context);
  const reading = await readBody(answer, { format: request.format });
  context.log.answer = { status: answer.status, headers: answer.headers, body: reading.body ?? null };
  await judge(request, answer, reading, context);

  const { status, headers, to } = answer;
  const scope = { ...context.scope, status, headers, body: reading.body };
  const isPage = !isNoPage(request, status, reading);
  const next = isPage ? await orFailure(() => nextOf({ request, next: paging.next }, answer, scope)) : undefined;
  const page = { number: at.trail.pages + 1, host: to.url.host, isLast: !next };
  const items = isPage ? await itemsOf(paging, reading, scope, page, context) : [];
  // Only now, since what an error answer says is of more use than how `next` failed on it.
  if (next instanceof Failure) throw next;
  if (isPage && !next && !at.next) checkIsOnlyPage(paging.next, answer, reading.body ?? null);

  const link = stringifyJson(next);
  if (link.length > MAX_NEXT_LENGTH) throw new Failure("invalid", "next yields more than the limit of 64 KiB");
  const keys = items.length > 0 ? [stringifyJson(items)] : [];
  const repeated = next && isPastLastPage(at.trail, keys, link, countOf(next));
  const trail = next && !repeated ? extendTrail(at.trail, keys, link, "url" in next) : at.trail;
  const list = await context.appendRows(repeated ? [] : [items.map((item) => ({ item }))], at.list);
  const own = goesToTrusted(to) ? to.url.origin : OPAQUE_ORIGIN;
  const origin = (at.origin ?? own) === own ? own : OPAQUE_ORIGIN;
  // New records can also push a whole page into the next one's place. One more page tells that from the end.
  if (!next || (repeated && at.repeated)) return { status: "success", output: null, list, origin };
  const position: Position = { run: context.retryNumber, next, trail, list, origin, repeated };
  return { status: "continued", state: stringifyJson(position) };
}

/** Hours after the last page, a cursor may have expired and the records shifted. So a retry that may, starts over. */
function positionOf({ state, retryNumber, asksAfresh }: ActionContext): Position {
  const saved = state === undefined ? undefined : (parseOwnJson(state) as unknown as Position);
  return saved && (saved.run === retryNumber || !asksAfresh) ? saved : { run: retryNumber, trail: NO_TRAIL };
}

/** An error or a slip in `items` must not pass for the last page, or half an export would count as whole. */
async function itemsOf(
  paging: Paging,
  reading: Reading,
  scope: Scope,
  { number, host, isLast }: { number: number; host: string; isLast: boolean },
  { masker }: ActionContext,
): Promise<Json[]> {
  const { body, format } = reading;
  const refuse = (why: string): Failure =>
    new Failure("invalid", `Page ${number} from ${host} ${why}${excerpt(body, masker)}`);
  if (body === undefined) throw refuse(`is empty (if that means no items, set accept: [${scope.status}])`);
  if (format === "html") throw refuse("is a web page, not data");
  const found = paging.items === undefined ? undefined : await evaluate(paging.items, scope);
  if (found === null && reportsError(body, true)) throw refuse("is an error instead of items");
  if (found === null || (isJsonObject(found) && Object.keys(found).length === 1 && isNotice(found, false))) {
    const advice = `if that means no items, set items: "${paging.items} ? ${paging.items} : []"`;
    throw refuse(found === null ? `has null at ${paging.items} (${advice})` : "has a message instead of items");
  }
  const items = await itemsIn(paging, reading, scope);
  const isWhole = items?.length === 1 && items[0] === body;
  if (!isWhole && items?.some((item) => item !== null)) {
    if (isPartial(body, paging.items)) throw refuse("has errors beside its items, so some may be missing");
    return items;
  }
  if (reportsError(body, true)) throw refuse("is an error instead of items");
  if (items) return items;
  const hasPlace = hasPlaceFor(paging.items ?? "body", scope);
  if ((hasPlace || !isLast) && !isNotice(body, hasPlace)) return [];
  throw refuse(`has nothing at ${paging.items} (if that means no items, set items: "[${paging.items}]")`);
}
