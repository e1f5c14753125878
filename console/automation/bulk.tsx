import type { JSX } from "preact";
import { bulkCounts, bulkHeadline, bulkProgress, bulkRemainder } from "../../shared/api/words.ts";
import { HOUR } from "../../shared/values/duration.ts";
import { api } from "../api/client.ts";
import type { Automation, Bulk } from "../api/resources.ts";
import { useNow } from "../live/server-time.ts";
import { go } from "../navigation/location.ts";
import { links } from "../navigation/routes.ts";
import { ForceField } from "../run/retry-dialog.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { DialogButton } from "../ui/dialog-button.tsx";
import { Icon } from "../ui/icon.tsx";
import { Time } from "../ui/time.tsx";
import { grouped, plural } from "../words/counts.ts";

export const BULK_EFFECTS: Record<Bulk["action"], string> = {
  retry: "Each gets a new run, and what succeeded is not done again. It gives up after 20 failures in a row.",
  dismiss: "Nothing is sent, so what they failed to do stays undone. A listing can take their files anew.",
};

interface Props {
  automation: Automation;
  action: Bulk["action"];
  onClose: () => void;
}

export function BulkDialog({ automation: { id, unresolved, retrying }, action, onClose }: Props): JSX.Element {
  const verb = action === "retry" ? "Retry" : "Dismiss";
  const perform = ({ force }: Record<string, string>) => api.startBulk(id, action, { force: Boolean(force) });
  return (
    <Dialog
      title={`${verb} all failed runs`}
      onClose={onClose}
      action={{ name: `${verb} them`, danger: action === "dismiss", unavailable: unresolved + retrying === 0, perform }}
    >
      <p>
        {plural(unresolved, "run")} failed with no retry to come.{" "}
        {retrying > 0 && `Of the ${grouped(retrying)} being retried, those that await a planned retry are taken too. `}
        {BULK_EFFECTS[action]}
      </p>
      {action === "retry" && <ForceField />}
    </Dialog>
  );
}

/** Resuming alone releases what is held, and leaves behind the runs whose failures stopped it. */
export function RecoverButton({ automation: { id, unresolved, held } }: { automation: Automation }): JSX.Element {
  async function perform(): Promise<void> {
    await api.startBulk(id, "retry", {});
    await api.resume(id);
    go(links.automation(id));
  }
  const dialog = (close: () => void) => (
    <Dialog title={`Resume ${id} and retry`} onClose={close} action={{ name: "Resume and retry", perform }}>
      <p>
        This retries {plural(unresolved, "failed run")}, however old, and releases {plural(held, "held event")}.{" "}
        {BULK_EFFECTS.retry}
      </p>
    </Dialog>
  );
  return (
    <DialogButton icon="play" kind="primary" dialog={dialog}>
      Resume and retry
    </DialogButton>
  );
}

/** The latest bulk retry or dismissal: while it works, for an hour after, and for as long as it has left something. */
export function BulkReport({
  automation: { id, bulk, unresolved, state },
  named,
}: {
  automation: Automation;
  named?: boolean;
}): JSX.Element | null {
  const now = useNow();
  if (!bulk) return null;
  const { finishedAt, total, failed } = bulk;
  const remainder = unresolved > 0 ? bulkRemainder(bulk) : [];
  if (finishedAt && now - Date.parse(finishedAt) > HOUR && remainder.length === 0) return null;
  const tone = !finishedAt ? "busy" : remainder.length > 0 || failed > 0 ? "warn" : "quiet";
  return (
    <section class={`notice bulk ${tone}`} aria-label="Progress">
      <Icon name={bulk.action === "retry" ? "retry" : "ban"} />
      <div>
        <p>
          {named && <a href={links.automation(id)}>{id}: </a>}
          <strong>{bulkHeadline(bulk)}.</strong> {bulkCounts(bulk)}.
          {!finishedAt && state === "paused" && bulk.action === "retry" && " It waits while the automation is paused."}
        </p>
        {!finishedAt && (
          <progress aria-label="Runs dealt with" max={total || 1} value={total ? bulkProgress(bulk) : undefined} />
        )}
        {remainder.map((line) => (
          <p key={line}>{line}</p>
        ))}
      </div>
      {finishedAt && <Time at={finishedAt} />}
    </section>
  );
}
