import { evaluate } from "../../../expressions/expression.ts";
import { CLOCK, OWNER } from "../../../expressions/scope.ts";
import { eventVersion } from "../../../rules/order.ts";
import type { LoadedItem } from "../../../rules/page.ts";
import { digest } from "../../../values/digest.ts";
import { Failure, orFailure } from "../../../values/failure.ts";
import { canonicalJson, isJsonObject, type Json, toText } from "../../../values/json.ts";
import { LongNumber } from "../../../values/long-number.ts";
import type { Version } from "../../automations/versions.ts";
import type { Core } from "../../host.ts";
import { itemScope } from "../../scopes.ts";
import { readEvent } from "../pages.ts";
import { type Ordering, originOf, type Run } from "../run.ts";

/** What an event is about, and which version of it, by `order`. Throws a `Failure` if an expression does. */
export async function orderingOf(
  core: Core,
  version: Version,
  run: Run,
  item: LoadedItem,
  event = itemScope(item, run.time),
): Promise<Ordering | undefined> {
  const { order } = version.definition;
  if (order === "none") return undefined;
  const scope = { ...event, [CLOCK]: core.clock, [OWNER]: version.incarnation };
  const thing = order.by === undefined ? defaultThing(run, event.item) : await evaluate(order.by, scope);
  if (thing === undefined || thing === null || thing === "") return undefined;
  // The id 7 and the id "7" are one thing.
  const key = digest([typeof thing === "string" ? thing : canonicalJson(thing)], 20);

  const given = order.latest === undefined ? undefined : await evaluate(order.latest, scope);
  if (given === undefined || given === null) return { key, ticket: originOf(run) };
  const value = eventVersion(given);
  if (value === null)
    throw new Failure("invalid", `order.latest must give a number or a time, and gives ${kindOf(given)}`);
  return { key, ticket: originOf(run), version: { value, of: digest([order.latest ?? ""], 6) } };
}

/** For a chain that was stored without a key. It has none if that still cannot be told. */
export async function orderingOfStored(core: Core, run: Run, version: Version): Promise<Ordering | undefined> {
  if (version.definition.order === "none" || !["item", "file-event"].includes(run.source.type)) return undefined;
  const loaded = await readEvent(core, run);
  if (!loaded) return undefined;
  const ordering = await orFailure(() => orderingOf(core, version, run, loaded));
  if (!ordering || ordering instanceof Failure) return undefined;
  return { ...ordering, version: ordering.version && { ...ordering.version, untold: true } };
}

function defaultThing({ source }: Run, item: Json | undefined): Json | undefined {
  const thing = isJsonObject(item) ? item[source.type === "file-event" ? "path" : "id"] : undefined;
  return typeof thing === "string" || typeof thing === "number" || thing instanceof LongNumber ? thing : undefined;
}

/** The value itself could be a secret. */
function kindOf(value: Json): string {
  if (typeof value === "string") return "a text that is neither, such as a date that is not ISO 8601";
  return Array.isArray(value) ? "a list" : isJsonObject(value) ? "an object" : toText(value);
}
