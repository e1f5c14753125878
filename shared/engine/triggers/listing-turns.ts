import type { Key } from "../../ports/table.ts";
import { SECOND } from "../../values/duration.ts";
import type { Core, Host } from "../host.ts";
import { type Run, runKey, runs } from "../runs/record.ts";
import { type TriggerState, triggerKey, triggers } from "./record.ts";

/** How long to wait before asking for a turn again. */
export const LISTING_BUSY_MS = 5 * SECOND;

/** The runs among a trigger's `listings` that have not finished. */
export async function unfinishedListings(core: Core, state: TriggerState | undefined): Promise<Run[]> {
  const stored = await runs.getMany(core, state?.listings ?? []);
  return stored.flatMap((run) => (run && run.value.finishedAt === undefined ? [run.value] : []));
}

/** One listing at a time: a run may list once the trigger and every other run have done so. It keeps its turn. */
export async function mayList(host: Host, run: Run): Promise<boolean> {
  const [key, own] = [triggerKey(run.life), runKey(run)];
  const isOwn = ({ partition, sort }: Key): boolean => partition === own.partition && sort === own.sort;
  for (let stored = await triggers.get(host, key); ; ) {
    const state = stored?.value;
    if (state?.listings?.some(isOwn)) return true;
    if (state?.lease && host.leases.isLive(state.lease)) return false;
    const others = await unfinishedListings(host, state);
    if (others.some(({ planning }) => planning)) return false;

    const listings = [...others.map(runKey), own];
    const saved = await triggers.save(
      host,
      key,
      { automation: run.automation, life: run.life, ...state, listings },
      stored,
    );
    if (saved.written) return true;
    stored = saved.current;
  }
}
