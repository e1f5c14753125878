import type { JSX } from "preact";
import { api } from "../api/client.ts";
import type { Bulk, Run } from "../api/resources.ts";
import { SELDOM, useLive } from "../live/use-live.ts";
import { links, UNRESOLVED } from "../navigation/routes.ts";
import { RetryDialog } from "../run/retry-dialog.tsx";
import { dismissal } from "../run/run-actions.tsx";
import { CauseLine } from "../ui/cause-line.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { AskingButton, DialogButton } from "../ui/dialog-button.tsx";
import { Problem } from "../ui/problem.tsx";
import { Time } from "../ui/time.tsx";
import { grouped } from "../words/counts.ts";
import { EditGroupDialog, type Group, GroupDialog } from "./group-dialogs.tsx";

interface Props {
  group: Group;
  /** Its automation has failures that were not read. */
  mayBeLarger: boolean;
  onStarted: () => void;
}

export function GroupCard({ group, mayBeLarger, onStarted }: Props): JSX.Element {
  const { automation: id, key, cause, count, firstAt, lastAt, runs } = group;
  const dialog = (action: Bulk["action"]) => (close: () => void) => (
    <GroupDialog {...{ group, mayBeLarger, action, onStarted }} onClose={close} />
  );
  return (
    <section
      class="card group"
      aria-label={`${id}: ${cause?.step ?? "run"} ${cause?.status ?? cause?.kind ?? "failed"}`}
    >
      <header>
        <strong class="tally bad">
          {grouped(count)}
          {mayBeLarger && "+"}
        </strong>
        <div>
          <h2>
            <a href={links.automation(id)}>{id}</a>
            <span class="muted">
              {firstAt !== lastAt && (
                <>
                  first <Time at={firstAt} />, last{" "}
                </>
              )}
              <Time at={lastAt} />
            </span>
          </h2>
          {cause ? <CauseLine cause={cause} /> : "The retry ended before it had mended the failure."}
        </div>
        {(count > 1 || mayBeLarger) && (
          <div class="actions">
            <DialogButton icon="ban" dialog={dialog("dismiss")}>
              Dismiss all
            </DialogButton>
            <DialogButton icon="pencil" dialog={(close) => <EditGroupDialog group={group} onClose={close} />}>
              Edit all
            </DialogButton>
            <DialogButton icon="retry" kind="primary" dialog={dialog("retry")}>
              Retry all
            </DialogButton>
          </div>
        )}
      </header>
      <ol>
        {runs.map((run) => (
          <FailedRun key={run.id} id={id} run={run} />
        ))}
      </ol>
      {count > runs.length && (
        <footer>
          <a href={links.automation(id, { ...UNRESOLVED, cause: key })}>Show all {grouped(count)}</a>
        </footer>
      )}
    </section>
  );
}

function FailedRun({ id, run }: { id: string; run: Run }): JSX.Element {
  const dialog = (edit: boolean) => (close: () => void) => (
    <RetryById id={id} runId={run.id} edit={edit} onClose={close} />
  );
  return (
    <li aria-label={run.label || run.id}>
      <a href={links.run(id, run.id)} data-row>
        <bdi>{run.label || run.id}</bdi>
      </a>
      {run.needsPerson && <span class="tag">not repeatable</span>}
      <span class="muted">
        <Time at={run.finishedAt ?? run.createdAt} />
      </span>
      <div class="actions">
        <AskingButton kind="plain" name="Dismiss" perform={() => api.dismiss(id, run.id)}>
          {dismissal(run)}
        </AskingButton>
        <DialogButton kind="plain" icon="pencil" dialog={dialog(true)}>
          Edit and retry
        </DialogButton>
        <DialogButton kind="plain" icon="retry" dialog={dialog(false)}>
          Retry
        </DialogButton>
      </div>
    </li>
  );
}

/** A list has no items, so the run is read first. */
function RetryById({
  id,
  runId,
  edit,
  onClose,
}: {
  id: string;
  runId: string;
  edit: boolean;
  onClose: () => void;
}): JSX.Element | null {
  const { data, error } = useLive(() => api.run(id, runId), [id, runId], SELDOM);
  if (data) return <RetryDialog id={id} run={data} edit={edit && data.item !== null} onClose={onClose} />;
  if (!error) return null;
  return (
    <Dialog title="This run could not be loaded" onClose={onClose}>
      <Problem error={error} />
    </Dialog>
  );
}
