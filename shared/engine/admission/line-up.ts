import type { Table } from "../../ports/table.ts";
import { ALL_AUTOMATIONS, type Automation, automationKey, automations, type Upgrade } from "../automations/record.ts";
import { currentVersion, type Version } from "../automations/versions.ts";
import type { Budget, Core } from "../host.ts";
import { orderingOfStored } from "../runs/intake/ordering.ts";
import { resolveIfRelisted } from "../runs/plan/file-claims.ts";
import { listPartition, runs } from "../runs/record.ts";
import { endOf, isOpenFailure, originOf, placeIn, type Run } from "../runs/run.ts";
import { sideBySide } from "../side-by-side.ts";
import type { Stored } from "../store/records.ts";
import { advance, enqueue, headsOf, type Line } from "./line.ts";
import { afterChain, type KeyState, orderLine, placeFor } from "./order.ts";

// One pass over an automation's runs that puts its open chains in line, while it waits as if it were paused. That is
// needed after an edit of `order.by`, and after an upgrade from format 1, which knew no order and let failures expire.

const BATCH = 200;

const searched = new WeakSet<Table>();

/** Wakes the automations that are still to be upgraded, since an idle one would let its failures expire. Once in a process. */
export async function startUpgrades(core: Core): Promise<void> {
  for (let after: string | undefined; !searched.has(core.table); ) {
    const entries = await core.table.queryIndex("list", ALL_AUTOMATIONS, { after, limit: BATCH });
    await sideBySide(entries, ({ key }) =>
      automations.updateAndWake(core, key, (automation) => (automation?.upgrade ? automation : undefined)),
    );
    if (entries.length < BATCH) searched.add(core.table);
    after = entries.at(-1)?.sort;
  }
}

/** Every step can be repeated, so it needs no lease. */
export async function continueUpgrade(core: Core, automation: Automation, budget: Budget): Promise<void> {
  const version = await currentVersion(core, automation);
  let upgrade: Upgrade | undefined = automation.upgrade;
  do upgrade = upgrade && (await nextBatch(core, automation, version, upgrade));
  while (upgrade && !budget.isSpent());
  await automations.updateAndWake(core, automationKey(automation.id), (latest) => {
    if (latest?.incarnation !== automation.incarnation || !latest.upgrade) return undefined;
    const { orderEpoch: epoch } = latest;
    if (!upgrade && epoch !== automation.upgrade?.epoch) return { ...latest, upgrade: { stage: "open chains", epoch } };
    return { ...latest, upgrade, unreconciled: true, releasing: latest.health.state === "active" || undefined };
  });
}

async function nextBatch(
  core: Core,
  automation: Automation,
  version: Version,
  upgrade: Upgrade,
): Promise<Upgrade | undefined> {
  const { stage, after, epoch } = upgrade;
  const entries = await core.table.queryIndex("list", listPartition(automation.incarnation, "runs"), {
    after,
    limit: BATCH,
  });
  const found = await runs.getMany(
    core,
    entries.map(({ key }) => key),
  );
  const step = stage === "later events" ? noteLaterEvent : epoch ? watchNewKey : lineUp;
  const keyed = await sideBySide(
    found.filter((stored) => stored !== null),
    (stored) => step(core, version, stored, epoch !== undefined),
  );
  const [oldestKeyed] = [upgrade.oldestKeyed, ...keyed].filter((origin) => origin !== undefined).sort();
  if (entries.length === BATCH) return { stage, after: entries.at(-1)?.sort, oldestKeyed, epoch };
  // Just ahead of that chain's first run.
  return stage === "open chains" && oldestKeyed
    ? { stage: "later events", after: oldestKeyed.slice(0, -1), epoch }
    : undefined;
}

/** Stores a chain that is not over without its expiry, and in the line of its key. Returns its origin if it has a key. */
async function lineUp(core: Core, version: Version, stored: Stored<Run>): Promise<string | undefined> {
  if (!isOpen(stored.value)) return undefined;
  const ordering = stored.value.admission.ordering ?? (await orderingOfStored(core, stored.value, version));
  const withKey = (run: Run | undefined): Run | undefined => {
    if (!run || !isOpen(run) || run.admission.ordering) return undefined;
    const place =
      ordering && run.state.phase !== "unresolved"
        ? [{ ...placeFor(ordering, run.retryNumber), late: true as const }]
        : [];
    const { lineage } = run;
    const known = lineage?.format1Definitions;
    const places = [...place, ...(run.admission.places ?? [])];
    return {
      ...run,
      admission: { ...run.admission, ordering, places: places.length > 0 ? places : undefined },
      lineage: lineage && { ...lineage, format1Definitions: known && [...new Set([...known, version.digest])] },
    };
  };
  const run = (await runs.update(core, stored.key, withKey, stored)).current?.value;
  if (run?.state.phase === "unresolved" && !ordering) await resolveIfRelisted(core, run, run.chain);
  if (!run || !ordering) return undefined;

  const line = orderLine(core, run, ordering.key);
  const place = placeIn(run, "order");
  if (place && !place.granted) await enqueue(core, line, { id: place.id, run: stored.key, late: place.late });
  await keepHead(core, line);
  return originOf(run);
}

/** The chain itself takes its new key when it goes on. */
async function watchNewKey(core: Core, version: Version, { value: run }: Stored<Run>): Promise<string | undefined> {
  const ordering = isOpen(run) ? await orderingOfStored(core, run, version) : undefined;
  if (ordering) await keepHead(core, orderLine(core, run, ordering.key));
  return ordering && originOf(run);
}

async function keepHead(core: Core, { head: key, name }: Line<KeyState>): Promise<void> {
  await headsOf<KeyState>().update(core, key, (head) => ({
    ...name,
    holders: [],
    state: {},
    ...head,
    keepMs: "for ever",
  }));
}

/** Tells the lines of the open chains what has been through them, and lets the first of each go. */
async function noteLaterEvent(
  core: Core,
  version: Version,
  { value: run }: Stored<Run>,
  rekeys: boolean,
): Promise<undefined> {
  if (run.state.phase === "retried" || run.state.phase === "expired") return undefined;
  const ordering = (rekeys ? undefined : run.admission.ordering) ?? (await orderingOfStored(core, run, version));
  const line = ordering && orderLine(core, run, ordering.key);
  if (!ordering || !line) return undefined;
  if (placeIn(run, "order")?.name === ordering.key) return void (await advance(core, line));
  for (let head = await headsOf<KeyState>().get(core, line.head); head && endOf(run); ) {
    const state = await afterChain(core, line, head.value.state ?? {}, { ...run, admission: { ordering } });
    const saved = await headsOf<KeyState>().save(core, line.head, { ...head.value, state }, head);
    head = saved.written ? null : saved.current;
  }
  return undefined;
}

function isOpen(run: Run): boolean {
  return !endOf(run) || isOpenFailure(run);
}
