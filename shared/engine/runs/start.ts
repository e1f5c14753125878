import { evaluate } from "../../definition/expression.ts";
import { CLOCK } from "../../definition/scope.ts";
import type { PlanItem } from "../../rules/sheet.ts";
import { digest } from "../../values/digest.ts";
import { type ErrorInfo, Failure, orFailure } from "../../values/failure.ts";
import { type Json, stringifyJson, toText } from "../../values/json.ts";
import { Masker } from "../../values/masker.ts";
import type { Automation } from "../automations/record.ts";
import type { Version } from "../automations/versions.ts";
import type { Core } from "../host.ts";
import { itemScope, learnItem, secretsOf, triggerScope } from "../scopes.ts";
import { sideBySide } from "../side-by-side.ts";
import { createRun, newRun } from "./create.ts";
import { type Run, runId } from "./record.ts";

const MAX_LABEL = 200;

/** What the runs of one webhook request, poll or other firing have in common. */
export interface Occasion {
  automation: Automation;
  version: Version;
  time: number;
  /** Whether the first new run speaks for them all, and drops a level if it ends without a point. */
  earnsDrop: boolean;
  firing?: { id: string };
}

export interface Arrival {
  item: Json;
  /** The item as it may be shown, if the call that fetched it knew more to hide than the run will. */
  shown?: Json | undefined;
  /** What `trigger` holds besides `time`. */
  trigger?: Record<string, Json>;
  /** Set if the same item may arrive again. */
  chain?: string | undefined;
  /** Why the item yielded no key. Its run fails for that reason. */
  keyless?: ErrorInfo;
}

export interface Started {
  id: string;
  /** False for a duplicate. */
  created: boolean;
}

/** The id does the deduplicating. The same value under another `key` expression is another key. */
export function keyedChain({ life }: Automation, expression: string | undefined, key: string): string {
  return digest([life, expression ?? "", key], 20);
}

/** One run for each arrival, listed in their order. */
export async function startItemRuns(core: Core, occasion: Occasion, arrivals: Arrival[]): Promise<Started[]> {
  const drafts: { run: Run; item: PlanItem }[] = [];
  for (const { item, shown, trigger, chain, keyless } of arrivals) {
    const planned = {
      value: stringifyJson(item),
      shown: shown === undefined || shown === item ? undefined : stringifyJson(shown),
      trigger: trigger && stringifyJson(trigger),
    };
    const label = await labelOf(core, occasion, planned);
    const fields = { source: { type: "item" }, planning: { phase: "admit" }, time: occasion.time } as const;
    const run = newRun(core, occasion.automation, {
      ...fields,
      chain,
      label,
      ...(keyless && { error: keyless, keyless: true }),
    });
    drafts.push({ run, item: planned });
  }
  const create = async ({ run, item }: (typeof drafts)[number]): Promise<Started> => {
    const stored = await createRun(core, run, [item], occasion.version.definition.steps);
    return { id: runId(run), created: stored.order === run.order };
  };

  const started: Started[] = [];
  for (const draft of occasion.earnsDrop ? drafts : []) {
    Object.assign(draft.run, { earnsDrop: true, firing: occasion.firing?.id });
    started.push(await create(draft));
    if (started.at(-1)?.created) break;
  }
  return [...started, ...(await sideBySide(drafts.slice(started.length), create))];
}

/** A label is a convenience: one that cannot be worked out is left off, and never costs an event. */
export async function labelOf(
  core: Core,
  { version, time }: Pick<Occasion, "version" | "time">,
  item?: PlanItem,
): Promise<string | undefined> {
  const { label } = version.definition;
  if (label === undefined) return undefined;
  const scope = item ? itemScope(item, time) : { trigger: triggerScope(time) };
  const value = await orFailure(() => evaluate(label, { ...scope, [CLOCK]: core.clock }));
  if (value === undefined || value === null || value instanceof Failure) return undefined;
  const masker = new Masker(Object.values(await secretsOf(core, version)));
  if (item) learnItem(masker, item, scope);
  return masker.text(toText(value)).slice(0, MAX_LABEL);
}
