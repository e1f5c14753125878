import type { RetryPlanResource } from "../../api/resources.ts";
import { type AnalysedStep, isEffect } from "../../definition/analysis.ts";
import { isOpen, operationId, type PageState, progressOf } from "../../rules/page.ts";
import { totalOf } from "../../rules/tally.ts";
import { requireAutomation } from "../automations/record.ts";
import { loadVersion } from "../automations/versions.ts";
import type { Core } from "../host.ts";
import { readPageState } from "../runs/pages.ts";
import { lastWholePlan, takersOf } from "../runs/plan/file-claims.ts";
import { requireRun } from "../runs/record.ts";
import { type CarryTerms, carryOver } from "../runs/retry/carry-over.ts";
import { renamesBetween } from "../runs/retry/renames.ts";
import { type RetryRequest, termsOf } from "../runs/retry/retry.ts";
import { redoCount } from "../runs/run.ts";

/** How many pages of the plan one request looks through. */
const MAX_PAGES = 50;

type Fate = "kept" | "due" | "inDoubt" | "again";

/** What a retry would do, worked out by the code that plans one. It changes nothing, and does not look at the files. */
export async function showRetryPlan(
  core: Core,
  id: string,
  name: string,
  request: Pick<RetryRequest, "mode" | "from">,
): Promise<RetryPlanResource> {
  const automation = await requireAutomation(core, id);
  const { value: run } = await requireRun(core, automation, name);
  const { mode, version, redo } = await termsOf(core, automation, run, request);
  const basis = await lastWholePlan(core, run);
  const { steps } = version;

  const definitions = new Map<string, AnalysedStep[]>();
  const load = async (definition: string): Promise<void> =>
    void definitions.set(definition, (await loadVersion(core, run.incarnation, definition)).steps);
  const basisDefinition = basis?.definition ?? version.digest;
  await load(basisDefinition);
  const former = definitions.get(basisDefinition) ?? [];
  const terms: CarryTerms = {
    ...{ mode, steps, basis: basisDefinition },
    renamed: renamesBetween(former, steps, (step) => totalOf((basis ?? run).plan.tally, "failure", step) > 0),
    redoes: (_, step) => redo.includes(step) || redoCount(run, step) > redoCount(basis ?? run, step),
    stepAs: ({ definition, step }) => definitions.get(definition)?.find((each) => each.id === step),
  };
  const formerIds = steps.map((step) => terms.renamed.get(step.id) ?? step.id);

  const rows = steps.map(({ id, traits }, index) => ({
    id,
    sends: isEffect({ traits }),
    isNew: !former.some((step) => step.id === formerIds[index]),
    ...{ kept: 0, due: basis ? 0 : 1, inDoubt: 0, again: 0 },
  }));
  const removed = new Set<string>();
  const taken = new Map<string, number>();
  const pages = basis?.plan.pages ?? 0;
  for (let index = 0; basis && index < Math.min(pages, MAX_PAGES); index++) {
    const before = await readPageState(core, basis, index);
    for (const { doneAs } of Object.values(before.notes)) if (doneAs) await load(doneAs.definition);
    const after = carryOver(before, terms);
    const takers = await takersOf(
      core,
      run,
      before.items.flatMap(({ file }) => file ?? []),
    );
    for (const [item, { absent }] of before.items.entries()) {
      const taker = takers[item];
      if (taker) taken.set(taker, (taken.get(taker) ?? 0) + 1);
      if (taker || absent) continue;
      for (const row of rows) row[fateOf(before, after, item, row.id, terms)]++;
      for (const { id, traits } of former)
        if (!traits.lookup && !formerIds.includes(id) && progressOf(before, item, id).hasEffect) removed.add(id);
    }
  }
  return {
    mode,
    version: mode === "replan" ? automation.version : (run.version ?? null),
    steps: rows,
    removed: [...removed],
    takenBy: [...taken].map(([run, files]) => ({ run, files })),
    partial: pages > MAX_PAGES,
  };
}

function fateOf(before: PageState, after: PageState, item: number, step: string, terms: CarryTerms): Fate {
  if (!isOpen(progressOf(after, item, step))) return "kept";
  const formerId = terms.renamed.get(step) ?? step;
  if (terms.redoes(item, step) && progressOf(before, item, formerId).hasEffect) return "again";
  const { inDoubt, sending } = before.operations[operationId(item, formerId)] ?? {};
  return inDoubt || sending ? "inDoubt" : "due";
}
