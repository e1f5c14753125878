import type { Row } from "../../../shared/ports/table.ts";
import type { Stage } from "../scenario/stage.ts";
import type { Faults } from "../world/faults.ts";
import { expiryOf } from "./chains.ts";
import { readLog } from "./run-log.ts";

/** What an automation keeps for as long as it exists. */
const LASTING = /^(automation|definition|revision|trigger|expect|mark|tokens)#|^line#\w+$|^watchers$/;

/** The shared connection and its token belong to no automation. */
const SHARED = /^(connections|tokens)$/;

/** These may be shared, hold no data, and expire: a rate's window, and the note that a file's source is to go. */
const EXPIRING = /^(rate|departure)#/;

/** Long after the last run has ended, only the chains that are held or unresolved are left, and they are whole. */
export async function checkRetention(stage: Stage): Promise<void> {
  const { ledger, cloud } = stage;
  const kept = ledger.living.flatMap(({ runs }) => runs).filter(({ chain }) => expiryOf(ledger, chain) === Infinity);
  const isKept = (name: string): boolean => kept.some(({ row }) => name.includes(row.order));
  const isOfLiving = (name: string): boolean =>
    name.startsWith("automation#") || ledger.living.some((incarnation) => name.includes(incarnation.name));
  for (const row of cloud.table.rows()) {
    const { partition, sort, value, expiresAt } = row;
    const isOfKept = partition.startsWith("run#")
      ? isKept(value)
      : isKept(sort) || kept.some(({ row }) => row.key && sort.startsWith(row.key));
    if (SHARED.test(partition)) continue;
    const stays = LASTING.test(partition) ? isOfLiving(`${partition} ${sort}`) : isOfKept;
    const leavesByItself = expiresAt !== undefined && EXPIRING.test(partition);
    const isStaleTicket = mayBeStale(row, stage.faults);
    ledger.expect(stays || leavesByItself || isStaleTicket, "nothing is left after retention", `${partition} ${sort}`);
  }
  for (const name of cloud.blobs.keys())
    ledger.expect(isKept(name), "nothing is left after retention", `the blob ${name}`);
  for (const run of kept) await readLog(stage, run);
}

/** Whether a row may outlast all the runs of its automation. */
export function isLasting(row: Row, faults: Faults): boolean {
  return LASTING.test(row.partition) || mayBeStale(row, faults);
}

/**
 * A worker that is late with a ticket, and then fails, leaves it until the next look at that line. The ticket is a
 * row, or in the head of a key's line if that was empty. Such a worker joins as `late`. A look that loses a race
 * needs no fault to leave its note of an unresolved chain.
 */
function mayBeStale({ partition, sort, value }: Row, faults: Faults): boolean {
  if (partition.startsWith("queue#") && sort.includes("~")) return true;
  const isInHead = partition.startsWith("line#") && value.includes('"late":true');
  return faults.arePossible && (isInHead || /^(held|parked|queue|listing|turn)#/.test(partition));
}

export function leftovers({ cloud }: Pick<Stage, "cloud">): string[] {
  return [
    ...cloud.table
      .rows()
      .flatMap(({ partition, sort }) =>
        EXPIRING.test(partition) || SHARED.test(partition) ? [] : `${partition} ${sort}`,
      ),
    ...[...cloud.blobs.keys()].map((name) => `the blob ${name}`),
    ...[...cloud.scheduler.schedules.keys()].map((incarnation) => `the schedule of ${incarnation}`),
  ];
}
