import type { RunResource } from "../../api/resources.ts";
import { totalOf } from "../../rules/tally.ts";
import type { Json, JsonObject } from "../../values/json.ts";
import { invalidField, Refusal } from "../../values/refusal.ts";
import { type Automation, requireAutomation } from "../automations/record.ts";
import type { Core, Host } from "../host.ts";
import { sideBySide } from "../side-by-side.ts";
import { runResourceOf } from "../views/run-resource.ts";
import { answerCallback, callbackId } from "./callbacks.ts";
import { type LogRow, rowsOf } from "./log.ts";
import { readPageState } from "./pages.ts";
import { changeRun, DEAD_LETTERS, requireRun, statusOf } from "./record.ts";
import { type RetryRequest, retry } from "./retry/retry.ts";
import { endOf, type Run, runId } from "./run.ts";

const BATCH = 500;

export async function retryRun(
  host: Host,
  id: string,
  name: string,
  options: Omit<RetryRequest, "by">,
): Promise<RunResource> {
  const automation = await requireUpgraded(host, id);
  const stored = await requireRun(host, automation, name);
  if (!endOf(stored.value)) throw unfinished(stored.value);
  const result = await retry(host, automation, stored, { by: "person", ...options });
  if (result.outcome === "too_late") throw retriedAlready(stored.value, "Retry");
  if (result.outcome === "overtaken") {
    throw new Refusal(
      "conflict",
      `Run ${name} is overtaken by run ${result.by}, a later event about the same thing, and its retry would undo that. ` +
        "Dismiss it, or retry it with force.",
    );
  }
  return runResourceOf((await requireRun(host, automation, nextId(stored.value))).value);
}

/** A call that is in flight cannot be taken back. Its worker finds the lease gone. */
export async function cancelRun(core: Core, id: string, name: string): Promise<RunResource> {
  const stored = await requireRun(core, await requireAutomation(core, id), name);
  const { state, plan } = stored.value;
  // A chain that waits for a person has that wait as its pending retry.
  const waitsForPerson =
    state.phase === "unresolved" && plan.needsPerson === "unrepeatable" && state.end.status !== "canceled";
  const saved = await changeRun(
    core,
    stored.key,
    waitsForPerson ? { type: "resolved", by: "dismissed" } : { type: "canceled" },
    stored,
  );
  if (saved.written) return runResourceOf(saved.current.value);
  const advice = saved.current?.value.state.phase === "unresolved" ? " To give it up, dismiss it." : "";
  throw new Refusal(
    "conflict",
    `Run ${name} has finished and has no retry pending, so there is nothing to cancel.${advice}`,
  );
}

/** Resolves a failed chain without running it. */
export async function dismissRun(core: Core, id: string, name: string): Promise<RunResource> {
  const stored = await requireRun(core, await requireAutomation(core, id), name);
  const { written, current } = await changeRun(core, stored.key, { type: "resolved", by: "dismissed" }, stored);
  const run = current?.value ?? stored.value;
  if (written) core.telemetry.emit("run.dismissed", { automation: id, run: name });
  if (run.state.phase === "settled" && run.state.resolution?.by === "dismissed") return runResourceOf(run);
  if (!endOf(run)) throw unfinished(run);
  if (run.state.phase === "retried") throw retriedAlready(run, "Dismiss");
  throw new Refusal("conflict", `Run ${name} leaves no failure unresolved, so there is nothing to dismiss.`);
}

export interface OperatorAnswer {
  step?: string | undefined;
  file?: string | undefined;
  body?: Json | undefined;
  query?: JsonObject | undefined;
}

/** Answers a callback that a run waits for, as a POST to its URL would. `step` and `file` say which, if it has several. */
export async function answerRun(
  core: Core,
  id: string,
  name: string,
  { step, file, body = {}, query = {} }: OperatorAnswer,
): Promise<RunResource> {
  const { value: run } = await requireRun(core, await requireAutomation(core, id), name);
  const { pages, tally } = run.plan;
  const steps = Object.keys(tally).filter((each) => (step ?? each) === each && totalOf(tally, "callback", each) > 0);
  const found: LogRow[] = [];
  for (let page = 0; page < pages && found.length < 2 && steps.length > 0 && !endOf(run); page++) {
    for await (const row of rowsOf(core, run, await readPageState(core, run, page), { steps }))
      if (row.operation.awaits === "callback" && (file === undefined || row.file?.path === file)) found.push(row);
  }
  const [wait, other] = found;
  if (!wait) throw new Refusal("conflict", `Run ${name} waits for no ${step || file ? "such " : ""}callback.`);
  if (other)
    throw invalidField(
      other.step === wait.step ? "file" : "step",
      `must say which callback is meant, since run ${name} waits for several`,
    );
  const { state, isFirst } = await answerCallback(core, callbackId(run, wait.step, wait.file), { body, query });
  if (!isFirst)
    throw new Refusal("conflict", `That callback ${state === "gone" ? "has expired" : "has been answered already"}.`);
  return runResourceOf(run);
}

/** Reads the table as well as the dead-letter queue, whose messages expire. */
export async function redrive(core: Core): Promise<{ runs: number; messages: number }> {
  let revived = 0;
  for (let after: string | undefined; ; ) {
    const entries = await core.table.queryIndex("status", DEAD_LETTERS, { after, limit: BATCH });
    const results = await sideBySide(entries, ({ key }) => changeRun(core, key, { type: "redriven" }));
    revived += results.filter(({ written }) => written).length;
    if (entries.length < BATCH) return { runs: revived, messages: await core.queue.redrive() };
    after = entries.at(-1)?.sort;
  }
}

/** Until then, nobody can tell whether a later event has overtaken a run. */
async function requireUpgraded(core: Core, id: string): Promise<Automation> {
  const automation = await requireAutomation(core, id);
  if (!automation.upgrade) return automation;
  throw new Refusal(
    "unavailable",
    `The runs of ${id} are being put in order, after an upgrade or an edit. Try again shortly.`,
  );
}

function unfinished(run: Run): Refusal {
  return new Refusal("conflict", `Run ${runId(run)} is ${statusOf(run)}. Wait for it to finish, or cancel it first.`);
}

function retriedAlready(run: Run, verb: string): Refusal {
  return new Refusal(
    "conflict",
    `Run ${runId(run)} has been retried already, as ${nextId(run)}. ${verb} its newest retry.`,
  );
}

function nextId({ chain, retryNumber }: Run): string {
  return runId({ chain, retryNumber: retryNumber + 1 });
}
