import { ancestorsOf } from "../../../definition/needs.ts";
import { isOpen, progressOf } from "../../../rules/page.ts";
import type { Json } from "../../../values/json.ts";
import { invalidField, Refusal } from "../../../values/refusal.ts";
import { overtakerOf } from "../../admission/order.ts";
import { orderingOfRetry } from "../../admission/reorder.ts";
import { supersederOf } from "../../admission/supersede.ts";
import type { Automation } from "../../automations/record.ts";
import { currentVersion, loadVersion, type Version } from "../../automations/versions.ts";
import type { Core, Host } from "../../host.ts";
import type { Stored } from "../../store/records.ts";
import { flushAndWake } from "../outbox.ts";
import { lastWholePlan, takerOfAll } from "../plan/file-claims.ts";
import { runs } from "../record.ts";
import { isOpenFailure, type RetryMode, type RetryTerms, type Run, runId } from "../run.ts";
import { transition } from "../state.ts";
import { checkCorrectable, correctionOf } from "./correction.ts";

/** A request reads no more of a plan than this. */
const MAX_PAGES_CHECKED = 50;

export interface RetryRequest {
  by: RetryTerms["by"];
  mode?: RetryMode | undefined;
  from?: string | undefined;
  force?: boolean | undefined;
  /** A JSON merge patch for the item. */
  patch?: Json | undefined;
}

/** `too_late`: another retry, a cancel or the chain's expiry came first. */
export type RetryResult = { outcome: "retried" | "too_late" } | { outcome: "overtaken"; by: string };

/** Continues a chain from its newest run, which has finished. The old run is written first, and owes the new one until it exists. */
export async function retry(
  host: Host,
  automation: Automation,
  stored: Stored<Run>,
  request: RetryRequest,
): Promise<RetryResult> {
  const run = stored.value;
  const { mode, version, redo } = await termsOf(host, automation, run, request);
  if (request.by === "person" && run.state.phase !== "retried") await checkNotTakenOver(host, run, version, redo);
  if (request.patch !== undefined && redo.length === 0) await checkCorrectable(host, run, version);
  // A copy, because storing a large correction marks its run as having blobs.
  const draft = { ...run, plan: { ...run.plan }, admission: { ...run.admission } };
  const correction =
    request.patch === undefined
      ? undefined
      : await correctionOf(host, draft, await currentVersion(host, automation), request.patch);
  // A chain that awaits its retry has kept its place, so nothing has passed it.
  if (request.by !== "timer" && !request.force && run.state.phase !== "retried") {
    draft.admission.ordering = await orderingOfRetry(host, run, automation, correction);
    const by = (await overtakerOf(host, draft, redo)) ?? (await supersederOf(host, draft));
    if (by !== undefined) return { outcome: "overtaken", by };
  }

  const change = (latest: Run | undefined): Run | undefined => {
    if (!latest) return undefined;
    const terms = {
      by: request.by,
      mode,
      force: request.force || undefined,
      ofFailure: isOpenFailure(latest) || undefined,
    };
    const effect = { type: "retry", definition: version.digest, redo, correction, ...terms } as const;
    const plan = { ...latest.plan, hasBlobs: latest.plan.hasBlobs ?? draft.plan.hasBlobs };
    return transition({ ...latest, plan }, { type: "retried", effect }, host.clock.now());
  };
  const { written, current: after } = await runs.update(host, stored.key, change, stored);
  if (after?.value.state.phase === "retried") await flushAndWake(host, after);
  return { outcome: written ? "retried" : "too_late" };
}

/** The definition that a retry runs on, and the steps that it does again although they are done. */
export async function termsOf(
  core: Core,
  automation: Automation,
  run: Run,
  request: Pick<RetryRequest, "mode" | "from">,
): Promise<{ mode: RetryMode; version: Version; redo: string[] }> {
  const current = await currentVersion(core, automation);
  const own = await loadVersion(core, automation.incarnation, run.definition ?? automation.definition);
  const mode = request.mode ?? (current.definition.retry ?? own.definition.retry)?.mode ?? "replan";
  const version = mode === "replan" ? current : own;
  return { mode, version, redo: stepsFrom(version, request.from) };
}

/** A retry leaves alone the files that later runs have taken. With none left, it would succeed at doing nothing. */
async function checkNotTakenOver(core: Core, run: Run, { steps }: Version, redo: string[]): Promise<void> {
  const basis = run.source.type === "item" ? undefined : await lastWholePlan(core, run);
  if (!basis || basis.plan.pages > MAX_PAGES_CHECKED) return;
  const taker = await takerOfAll(
    core,
    basis,
    (page, item) => redo.length > 0 || steps.some(({ id }) => isOpen(progressOf(page, item, id))),
  );
  if (taker === undefined) return;
  throw new Refusal(
    "conflict",
    `The later run ${taker} has taken over the files of run ${runId(run)}, so a retry would do nothing. ` +
      `See to that run${isOpenFailure(run) ? ", and dismiss this one" : ""}.`,
  );
}

/** The step and all that depend on it. */
function stepsFrom({ definition: { steps } }: Version, from: string | undefined): string[] {
  if (from === undefined) return [];
  const ids = steps.filter((step) => step.id === from || ancestorsOf(steps, step).has(from)).map(({ id }) => id);
  if (ids.length > 0) return ids;
  throw invalidField(
    "from",
    `must be one of the steps ${steps.map(({ id }) => id).join(", ")}, not ${JSON.stringify(from)}`,
  );
}
