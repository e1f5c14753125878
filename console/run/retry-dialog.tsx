import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { canonicalJson, type Json, parseJson, stringifyJson } from "../../shared/values/json.ts";
import { mergePatch, patchBetween } from "../../shared/values/merge-patch.ts";
import { api } from "../api/client.ts";
import type { RetryMode, RunDetail } from "../api/resources.ts";
import { SELDOM, useLive } from "../live/use-live.ts";
import { go } from "../navigation/location.ts";
import { links } from "../navigation/routes.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Problem } from "../ui/problem.tsx";
import { isUnfinished } from "../words/statuses.ts";
import { isTakenOver, RetryPlanView } from "./retry-plan.tsx";

export function canRetry(run: RunDetail): boolean {
  return !isUnfinished(run) && !run.retriedBy;
}

interface Props {
  id: string;
  run: RunDetail;
  from?: string;
  /** Lets the item be corrected first. */
  edit?: boolean;
  onClose: () => void;
}

export function RetryDialog({ id, run, onClose, edit, ...given }: Props): JSX.Element {
  const [from, setFrom] = useState(given.from ?? "");
  const [mode, setMode] = useState("");
  const plan = useLive(() => api.retryPlan(id, run.id, { mode, from }), [id, run.id, mode, from], SELDOM);
  // As it was on opening, or a live update could turn the button into a forced retry under the pointer.
  const [overtakenBy] = useState(run.overtakenBy);

  async function perform({ item, force }: Record<string, string>): Promise<void> {
    const retry = await api.retry(id, run.id, {
      mode: (mode as RetryMode) || undefined,
      from: from || undefined,
      force: Boolean(force ?? overtakenBy),
      patch: item === undefined ? undefined : correction(run.item as Json, parseJson(item)),
    });
    go(links.run(id, retry.id));
  }

  // Nothing is sent before the person has been told what, or that it cannot be told.
  const unavailable = !plan.error && (!plan.data || plan.stale || isTakenOver(plan.data));
  const action = {
    name: overtakenBy ? "Force the retry" : "Retry now",
    danger: overtakenBy !== null,
    unavailable,
    perform,
  };
  const title = overtakenBy ? "Retry over a later event?" : edit ? "Edit and retry" : "Retry this run";
  return (
    <Dialog title={title} wide={edit} onClose={onClose} action={action}>
      {overtakenBy && (
        <p>
          <a href={links.run(id, overtakenBy)}>A later event</a> about the same thing has gone ahead. This retry sends
          the older data after it, and so may undo it. If the later event is right, dismiss this run instead.
        </p>
      )}
      {run.needsPerson && (
        <p>A call that must not be repeated has failed. Check the other side first: this retry sends it again.</p>
      )}
      {edit && (
        <label class="field">
          Item, as JSON
          <textarea name="item" rows={10} spellcheck={false} defaultValue={stringifyJson(run.item, 2)} />
          <span class="muted">
            Only what you change is corrected. A masked field (***) keeps its real value, and a skipped step is judged
            anew.
          </span>
        </label>
      )}
      {plan.data && <RetryPlanView id={id} run={run} plan={plan.data} />}
      <Problem error={plan.error} />
      <label class="field">
        Steps
        <select value={from} onChange={(event) => setFrom(event.currentTarget.value)}>
          <option value="">Only what has not succeeded</option>
          {run.steps.map((step) => (
            <option key={step.id} value={step.id}>
              Also redo {step.id}, and all that depend on it
            </option>
          ))}
        </select>
      </label>
      <label class="field">
        Plan
        <select value={mode} onChange={(event) => setMode(event.currentTarget.value)}>
          <option value="">As the automation's retries do</option>
          <option value="replan">Replan: the current definition, files listed afresh</option>
          <option value="resume">Resume: the original definition and files</option>
        </select>
      </label>
      {!overtakenBy && <ForceField />}
    </Dialog>
  );
}

function correction(shown: Json, edited: Json): Json {
  if (canonicalJson(shown) === canonicalJson(edited))
    throw new Error("The item is as it was. Change it, or use Retry to send it unchanged.");
  const patch = patchBetween(shown, edited);
  if (canonicalJson(mergePatch(shown, patch)) !== canonicalJson(edited))
    throw new Error("A correction cannot set a field to null. Remove the field, or give it a value.");
  return patch;
}

export function ForceField(): JSX.Element {
  return (
    <label class="choice">
      <input type="checkbox" name="force" />
      <span>
        Force
        <small>
          Even where that undoes a later event about the same thing, repeats what may have arrived, or removes a file
          whose copy has gone.
        </small>
      </span>
    </label>
  );
}
