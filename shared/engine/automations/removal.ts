import type { Key } from "../../ports/table.ts";
import { MINUTE } from "../../values/duration.ts";
import type { Budget, Core, Host } from "../host.ts";
import { markPartitions } from "../marks.ts";
import { Records } from "../records.ts";
import { holdPartition } from "../runs/holding.ts";
import { clearPartition, eraseRun } from "../runs/purge.ts";
import { listPartition, runs } from "../runs/record.ts";
import { sideBySide } from "../side-by-side.ts";
import { tokensPartition } from "../tokens.ts";
import { triggerKey } from "../triggers/record.ts";
import { automationKey, automations, type Owned, ownedBy, requireAutomation } from "./record.ts";
import { historyPartition } from "./standing.ts";
import { versionsPartition } from "./versions.ts";

/** Longer than any invocation: a second pass then finds what workers under way wrote after the first. */
const STRAGGLERS_MS = 20 * MINUTE;
const BATCH = 200;

interface Removal extends Owned {
  wakeAt: number;
  secondPass?: true;
}

const removals = new Records<Removal>(({ wakeAt }) => ({ wakeAt }));

/** The automation is gone at once. Its data follows in the background. */
export async function deleteAutomation(core: Core, id: string): Promise<void> {
  const owned = ownedBy(await requireAutomation(core, id));
  const key = { partition: `removal#${owned.life}`, sort: "state" };
  const removal = await removals.save(core, key, { ...owned, wakeAt: 0 }, null);
  await deleteRecord(core, owned);
  if (removal.current) await removals.wake(core, removal.current);
  core.telemetry.emit("automation.deleted", { automation: id });
}

export async function continueRemoval(host: Host, key: Key, budget: Budget): Promise<void> {
  const stored = await removals.get(host, key);
  if (!stored) return;
  const removal = stored.value;
  if (removal.wakeAt > host.clock.now()) return removals.rest(host, stored);

  await deleteRecord(host, removal);
  await host.scheduler.disarm({ automation: removal.automation, life: removal.life });
  if (!(await eraseData(host, removal.life, budget))) return removals.wake(host, stored);
  if (removal.secondPass) return void (await host.table.delete(key));
  const wakeAt = host.clock.now() + STRAGGLERS_MS;
  await removals.updateAndWake(host, key, (current) => current && { ...current, wakeAt, secondPass: true }, stored);
}

async function deleteRecord(core: Core, { automation, life }: Owned): Promise<void> {
  for (;;) {
    const stored = await automations.get(core, automationKey(automation));
    if (stored?.value.life !== life || (await core.table.delete(stored.key, stored.version))) return;
  }
}

/** False if time ran out first. */
async function eraseData(core: Core, life: string, budget: Budget): Promise<boolean> {
  for (const partition of [listPartition(life, "runs"), listPartition(life, "notices")]) {
    for (let after: string | undefined; ; ) {
      const entries = await core.table.queryIndex("list", partition, { after, limit: BATCH });
      const found = await runs.getMany(
        core,
        entries.map(({ key }) => key),
      );
      await sideBySide(
        found.filter((run) => run !== null),
        (run) => eraseRun(core, run),
      );
      if (entries.length < BATCH) break;
      if (budget.isSpent() && found.some(Boolean)) return false;
      after = entries.at(-1)?.sort;
    }
  }
  const partitions = [
    triggerKey(life).partition,
    tokensPartition(life),
    holdPartition(life, "held"),
    holdPartition(life, "parked"),
    historyPartition(life),
    ...markPartitions(life),
    versionsPartition(life),
  ];
  for (const partition of partitions) if (!(await clearPartition(core, partition, budget))) return false;
  await core.blobs.deleteAll(`${life}/`);
  return true;
}
