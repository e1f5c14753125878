import { type AnalysedStep, isEffect } from "../../definition/analysis.ts";
import type { ChainProgress } from "../../rules/order.ts";
import { countsOf } from "../../rules/tally.ts";
import type { Counts } from "../../rules/verdict.ts";
import { ownerOf } from "../automations/record.ts";
import { currentVersion, loadVersion } from "../automations/versions.ts";
import type { Core } from "../host.ts";
import { runKey, runs } from "../runs/record.ts";
import { type StepCase, stepsToRun } from "../runs/retry/keep.ts";
import { endOf, type Run } from "../runs/run.ts";

type CountedStep = AnalysedStep & { counts: Counts };

const MAX_CHAIN = 1000;

/** What a chain has done outside. */
export async function progressOfChain(core: Core, newest: Run): Promise<ChainProgress> {
  const { state } = newest;
  const isHandled = state.phase === "settled" && state.resolution?.by === "handled";
  if (endOf(newest)?.status === "success" || isHandled) return { succeeded: true, effects: [] };
  const chain = await chainOf(core, newest);
  const steps = (await plansOf(core, chain)).flat();
  return {
    succeeded: chain.some((run) => endOf(run)?.status === "success"),
    effects: steps.filter((step) => step.counts.success > 0 && isEffect(step)).map(({ id }) => id),
  };
}

/** The steps that a retry would leave alone. A skip is not among them if it would be judged again. */
export async function completeSteps(core: Core, newest: Run, redo: string[]): Promise<string[]> {
  const plans = await plansOf(core, await chainOf(core, newest));
  const automation = await ownerOf(core, newest);
  const present = automation ? (await currentVersion(core, automation)).steps : [];
  const cases = (plans.at(-1) ?? []).map((step): StepCase => {
    const { id, counts, fingerprint, inputs, traits } = step;
    const edition = present.find((one) => one.id === id) ?? present.find((one) => one.fingerprint === fingerprint);
    const history = plans.flat().filter((one) => one.id === id);
    // A retry has no row for what it took over.
    const decided = history.findLast((one) => one.counts.success + one.counts.skipped > 0);
    const isSkipped = decided?.counts.success === 0;
    const isOpen = counts.failure + counts.blocked + counts.pending > 0 || redo.includes(id);
    return {
      id,
      outcome: isOpen ? "open" : isSkipped ? "skipped" : "done",
      failed: counts.failure > 0,
      lookup: traits.lookup ?? false,
      loop: step.each !== undefined,
      isFixed: traits.readsRows === true && (edition?.fingerprint ?? fingerprint) === fingerprint,
      hasEffect: history.some((one) => one.counts.success > 0) && !redo.includes(id),
      inputs: edition?.inputs ?? inputs,
      formerInputs: decided?.inputs ?? inputs,
      corrected: false,
      rereads: false,
      edited:
        isSkipped &&
        edition !== undefined &&
        (edition.if !== step.if || edition.each !== step.each || edition.where !== step.where),
    };
  });
  const toRun = stepsToRun(cases, "replan");
  return cases.flatMap(({ id }) => (toRun.has(id) ? [] : id));
}

async function chainOf(core: Core, newest: Run): Promise<Run[]> {
  const stored = newest.retryNumber > 0 ? await runs.query(core, runKey(newest).partition, { limit: MAX_CHAIN }) : [];
  return [...stored.map(({ value }) => value).slice(0, newest.retryNumber), newest];
}

/** The steps of each run that had a whole plan. They are read from its counts, so that no page is loaded. */
async function plansOf(core: Core, chain: Run[]): Promise<CountedStep[][]> {
  const plans: CountedStep[][] = [];
  for (const { incarnation, definition, plan } of chain) {
    if (plan.planning || definition === undefined) continue;
    const { steps } = await loadVersion(core, incarnation, definition);
    plans.push(steps.map((step) => ({ ...step, counts: countsOf(plan.tally, step.id) })));
  }
  return plans;
}
