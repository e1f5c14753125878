import type { Definition } from "../../definition/definition.ts";
import type { Automation, Upgrade } from "../automations/record.ts";
import { currentVersion } from "../automations/versions.ts";
import type { Core } from "../host.ts";
import { orderingOfStored } from "../runs/intake/ordering.ts";
import { troublePartition } from "../runs/record.ts";
import { type Correction, type Ordering, originOf, type Run } from "../runs/run.ts";
import { mergedEntries } from "../store/indexes.ts";

// An edit of `order.by` gives later events other keys, and they would pass the earlier ones unnoticed. So each edit
// begins an epoch, and a chain from an earlier epoch takes its new key before it does anything more. The same goes
// for `order.latest` and its version.

/** What an edit changes on its automation. With failed chains about, their new keys must first learn what has passed them. */
export async function afterOrderEdit(
  core: Core,
  { incarnation, orderEpoch = 0, upgrade }: Automation,
  before: Definition["order"],
  after: Definition["order"],
): Promise<Pick<Automation, "orderEpoch" | "upgrade">> {
  if (after === "none") return {};
  const epoch = orderEpoch + 1;
  if (before !== "none" && before.by === after.by) return before.latest === after.latest ? {} : { orderEpoch: epoch };
  const partitions = (["unresolved", "retrying", "stuck"] as const).map((kind) => troublePartition(incarnation, kind));
  const [oldest] = await mergedEntries(core, "attention", partitions, { limit: 1 });
  const pass: Upgrade | undefined = oldest && {
    stage: "open chains",
    after: oldest.sort.split("#")[0]?.slice(0, -1),
    epoch,
  };
  return { orderEpoch: epoch, upgrade: upgrade ?? pass };
}

/** What a chain is about as `order` reads now. It keeps the key that it had if that cannot be told. */
export async function currentOrdering(core: Core, run: Run, automation: Automation): Promise<Ordering | undefined> {
  const { ordering, epoch } = run.admission;
  if (epoch === automation.orderEpoch) return ordering;
  return reordered(run, await orderingOfStored(core, run, await currentVersion(core, automation))) ?? ordering;
}

/** What a chain's next run is about. One that had no key, or comes with a `correction`, may have another now. */
export async function orderingOfRetry(
  core: Core,
  run: Run,
  automation: Automation,
  correction: Correction | undefined,
): Promise<Ordering | undefined> {
  const known = correction ? undefined : await currentOrdering(core, run, automation);
  if (known) return known;
  const corrected = correction ? { ...run, lineage: { ...run.lineage, origin: originOf(run), correction } } : run;
  return reordered(run, await orderingOfStored(core, corrected, await currentVersion(core, automation)));
}

/** An event keeps its ticket, unless it has turned out to be about something else. */
function reordered({ admission: { ordering: former } }: Run, ordering: Ordering | undefined): Ordering | undefined {
  return former && former.key === ordering?.key ? { ...former, version: ordering.version } : ordering;
}
