import type { Symptoms } from "../../rules/diagnosis.ts";
import { hasClock } from "../../rules/firing.ts";
import { heldLine } from "../admission/backlog.ts";
import { missingSince } from "../automations/expectation.ts";
import { type Automation, ownedBy } from "../automations/record.ts";
import type { Version } from "../automations/versions.ts";
import { ownLoginsInNeed } from "../connections/own-logins.ts";
import { loginsInNeed } from "../connections/views.ts";
import type { Core } from "../host.ts";
import { causeOf } from "../runs/cause.ts";
import { runs, type Trouble, troublePartition } from "../runs/record.ts";
import { secretsNamed } from "../scopes.ts";
import { mergedEntries } from "../store/indexes.ts";
import { isoTime } from "./time.ts";

/** What an automation's runs and secrets say of it. Every run counts, and not only the recent ones. */
export async function symptomsOf(
  core: Core,
  automation: Automation,
  version: Version | null,
): Promise<Omit<Symptoms, "nextFireAt" | "nextTrialAt">> {
  const { incarnation, health } = automation;
  const expect = version?.definition.expect;
  const partitionOf = (trouble: Trouble): string => troublePartition(incarnation, trouble);
  const count = (trouble: Trouble): Promise<number> => core.table.countIndex("attention", partitionOf(trouble));
  // A poll that lacks a secret fails, and shows as that.
  const secretNames = version?.definition.trigger.type === "webhook" ? version.triggerSecretNames : [];
  const [failed, unlisted, retrying, stuck, held, secrets, lent, own, since] = await Promise.all([
    count("unresolved"),
    count("unlisted"),
    count("retrying"),
    count("stuck"),
    health.state !== "active" || automation.releasing
      ? core.table.count(heldLine(core, ownedBy(automation)).rows.partition)
      : 0,
    secretsNamed(core, secretNames),
    loginsInNeed(core, version?.uses ?? []),
    version ? ownLoginsInNeed(core, version) : [],
    expect ? missingSince(core, automation, expect.within) : null,
  ]);
  const unresolved = failed + unlisted;
  const troubles: Trouble[] = unresolved > 0 ? ["unresolved", "unlisted"] : retrying > 0 ? ["retrying"] : [];
  return {
    ...{ health, held, unresolved, retrying, stuck },
    logins: [...lent, ...own],
    hasClock: version !== null && hasClock(version.definition.trigger),
    missingSecrets: secretNames.filter((name) => !Object.hasOwn(secrets, name)),
    silence: expect && since !== null ? { since: isoTime(since), within: expect.within } : null,
    cause: await newestCause(core, troubles.map(partitionOf)),
  };
}

async function newestCause(core: Core, partitions: string[]): Promise<Symptoms["cause"]> {
  const [entry] = await mergedEntries(core, "attention", partitions, { descending: true, limit: 1 });
  const run = entry && (await runs.get(core, entry.key))?.value;
  return run ? causeOf(run) : null;
}
