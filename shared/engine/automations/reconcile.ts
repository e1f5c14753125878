import type { Key } from "../../ports/table.ts";
import { heldLine, parkedLine } from "../admission/backlog.ts";
import { advance } from "../admission/line.ts";
import { continueUpgrade } from "../admission/line-up.ts";
import type { Budget, Host } from "../host.ts";
import { nudgeBulk } from "../runs/retry/bulk-record.ts";
import { nudgeTrigger } from "../scheduling/record.ts";
import { reviewExpectation } from "./expectation.ts";
import { publishLastChange } from "./health.ts";
import { automations, ownedBy } from "./record.ts";

/** Lets the history, notices, the trigger and waiting runs follow a change to an automation. */
export async function reconcile(host: Host, key: Key, budget: Budget): Promise<void> {
  const stored = await automations.get(host, key);
  if (!stored) return;
  const automation = stored.value;
  if (automation.upgrade) return continueUpgrade(host, automation, budget);
  if (!automation.unreconciled) return automations.rest(host, stored);

  await publishLastChange(host, automation);
  await nudgeTrigger(host, automation);
  await reviewExpectation(host, ownedBy(automation));
  // Runs under way go before new events.
  await advance(host, parkedLine(host, ownedBy(automation)));
  await advance(host, heldLine(host, ownedBy(automation)));
  await nudgeBulk(host, automation.incarnation);

  // Ending a release writes the record too, and asks for nothing more.
  const { current } = await automations.update(host, key, (latest) => {
    const isSame = latest?.version === automation.version && latest.lastChange?.id === automation.lastChange?.id;
    return isSame && latest.incarnation === automation.incarnation && latest.unreconciled
      ? { ...latest, unreconciled: undefined }
      : undefined;
  });
  if (current) await automations.wake(host, current);
}
