import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../api/client.ts";
import type { RetryMode, RunDetail } from "../api/resources.ts";
import { go } from "../navigation/location.ts";
import { links } from "../navigation/routes.ts";
import { Dialog } from "../ui/dialog.tsx";
import { isUnfinished } from "../words/statuses.ts";

export function canRetry(run: RunDetail): boolean {
  return !isUnfinished(run) && !run.retriedBy;
}

interface Props {
  id: string;
  run: RunDetail;
  from?: string;
  onClose: () => void;
}

export function RetryDialog({ id, run, onClose, ...given }: Props): JSX.Element {
  const [from, setFrom] = useState(given.from ?? "");

  async function perform({ mode }: Record<string, string>): Promise<void> {
    const retry = await api.retry(id, run.id, { mode: (mode as RetryMode) || undefined, from: from || undefined });
    go(links.run(id, retry.id));
  }

  return (
    <Dialog title="Retry this run" onClose={onClose} action={{ name: "Retry now", perform }}>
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
        {from && <small>These are sent again as new requests, even where they succeeded.</small>}
      </label>
      <label class="field">
        Plan
        <select name="mode">
          <option value="">As the automation's retries do</option>
          <option value="replan">Replan: the current definition, files listed afresh</option>
          <option value="resume">Resume: the original definition and files</option>
        </select>
      </label>
    </Dialog>
  );
}
