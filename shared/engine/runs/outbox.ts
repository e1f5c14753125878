import { lineFor } from "../admission/kinds.ts";
import { advance, dequeue, enqueue } from "../admission/line.ts";
import { supersede } from "../admission/supersede.ts";
import { changeHealth } from "../automations/health.ts";
import { sendNotice } from "../automations/notices.ts";
import { ownerOf } from "../automations/record.ts";
import type { Host } from "../host.ts";
import type { Stored } from "../store/records.ts";
import { resolveIfRelisted, withholdFile } from "./plan/file-claims.ts";
import { isInHand, runKey, runs } from "./record.ts";
import { createRetry } from "./retry/successor.ts";
import type { Effect, Run } from "./run.ts";

/** Each effect can be applied again without harm. */
export async function applyEffect(host: Host, run: Run, effect: Effect): Promise<void> {
  switch (effect.type) {
    case "report":
      return changeHealth(host, run, effect.report);
    case "join":
    case "stay":
    case "leave": {
      const { place } = effect;
      const line = lineFor(host, run, place);
      if (effect.type === "join") await enqueue(host, line, { id: place.id, run: runKey(run), late: place.late });
      else if (!place.granted) await dequeue(host, line, place.id);
      return void (await advance(host, line));
    }
    case "supersede":
      return supersede(host, run);
    case "withhold":
      return withholdFile(host, run, effect.file);
    case "relisted":
      return resolveIfRelisted(host, run, effect.chain);
    case "notice":
    case "retry": {
      const automation = await ownerOf(host, run);
      if (!automation) return;
      return effect.type === "notice"
        ? sendNotice(host, automation, effect.notice)
        : createRetry(host, automation, run, effect);
    }
  }
}

/** Applies what a run that nobody is working on still owes. The caller sees to the wake-up that it needs then. */
export async function flushOutbox(host: Host, stored: Stored<Run>): Promise<Stored<Run> | null> {
  let current: Stored<Run> | null = stored;
  while (current?.value.outbox && !isInHand(host, current.value)) {
    const { value: run }: Stored<Run> = current;
    for (const effect of run.outbox ?? []) await applyEffect(host, run, effect);
    // An effect may itself have written the run, as when a line lets it through at once.
    const applied = new Set(run.outbox?.map((effect) => JSON.stringify(effect)));
    const clear = (latest: Run | undefined): Run | undefined => {
      if (!latest?.outbox || isInHand(host, latest)) return undefined;
      // Versions are compared again if the run has changed, since it may have failed meanwhile.
      const stays = (effect: Effect): boolean => effect.type === "supersede" && latest !== run;
      const left = latest.outbox.filter((effect) => stays(effect) || !applied.has(JSON.stringify(effect)));
      return { ...latest, outbox: left.length > 0 ? left : undefined };
    };
    current = (await runs.update(host, current.key, clear, current)).current;
  }
  return current;
}

export async function flushAndWake(host: Host, stored: Stored<Run>): Promise<void> {
  const flushed = await flushOutbox(host, stored);
  if (flushed) await runs.wake(host, flushed);
}
