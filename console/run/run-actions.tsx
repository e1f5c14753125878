import type { JSX } from "preact";
import { FILES_START_OVER } from "../../shared/api/words.ts";
import { api } from "../api/client.ts";
import type { RunDetail } from "../api/resources.ts";
import { go } from "../navigation/location.ts";
import { links } from "../navigation/routes.ts";
import { Button } from "../ui/button.tsx";
import { AskingButton, DialogButton } from "../ui/dialog-button.tsx";
import { isUnfinished } from "../words/statuses.ts";
import { canRetry, RetryDialog } from "./retry-dialog.tsx";

export function dismissal({ keepsFiles }: { keepsFiles: boolean }): string {
  const undone = "Nothing is sent and no retry follows, so what this run failed to do stays undone.";
  return keepsFiles ? `${undone} ${FILES_START_OVER}` : undone;
}

interface Props {
  id: string;
  run: RunDetail;
  /** Its item is an event, which can be corrected, and no file. */
  hasEvent: boolean;
}

export function RunActions({ id, run, hasEvent }: Props): JSX.Element {
  const newest = run.chain.at(-1)?.id;
  if (run.retriedBy && newest) return <Button onClick={() => go(links.run(id, newest))}>Open the newest retry</Button>;
  const cancel = () => api.cancel(id, run.id);
  return (
    <>
      {isUnfinished(run) && (
        <AskingButton name="Cancel run" perform={cancel}>
          No further step starts. What is already done is not undone.
        </AskingButton>
      )}
      {run.retryAt && (
        <AskingButton name="Cancel retry" perform={cancel}>
          The planned retry is dropped. The run is then unresolved, until you retry or dismiss it.
        </AskingButton>
      )}
      {(run.unresolved || run.retryAt) && (
        <AskingButton name="Dismiss" perform={() => api.dismiss(id, run.id)}>
          {dismissal(run)}
        </AskingButton>
      )}
      {canRetry(run) && hasEvent && (
        <DialogButton
          icon="pencil"
          shortcut="e"
          dialog={(close) => <RetryDialog id={id} run={run} edit onClose={close} />}
        >
          Edit and retry
        </DialogButton>
      )}
      {canRetry(run) && (
        <DialogButton
          icon="retry"
          shortcut="r"
          kind={(run.unresolved || run.retryAt) && !run.overtakenBy ? "primary" : undefined}
          dialog={(close) => <RetryDialog id={id} run={run} onClose={close} />}
        >
          Retry
        </DialogButton>
      )}
    </>
  );
}
