import type { JSX } from "preact";
import { api } from "../api/client.ts";
import type { RunDetail } from "../api/resources.ts";
import { go } from "../navigation/location.ts";
import { links } from "../navigation/routes.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { DialogButton } from "../ui/dialog-button.tsx";
import { hasFailed, isUnfinished } from "../words/statuses.ts";
import { canRetry, RetryDialog } from "./retry-dialog.tsx";

interface Props {
  id: string;
  run: RunDetail;
}

export function RunActions({ id, run }: Props): JSX.Element {
  const newest = run.chain.at(-1)?.id;
  if (run.retriedBy && newest) return <Button onClick={() => go(links.run(id, newest))}>Open the newest retry</Button>;
  return (
    <>
      {isUnfinished(run) && (
        <CancelButton id={id} run={run} name="Cancel run">
          No further step starts. What is already done is not undone.
        </CancelButton>
      )}
      {run.retryAt && (
        <CancelButton id={id} run={run} name="Cancel retry">
          The planned retry is dropped. You can still retry by hand.
        </CancelButton>
      )}
      {canRetry(run) && (
        <DialogButton
          icon="retry"
          shortcut="r"
          kind={hasFailed(run) ? "primary" : undefined}
          dialog={(close) => <RetryDialog id={id} run={run} onClose={close} />}
        >
          Retry
        </DialogButton>
      )}
    </>
  );
}

function CancelButton({ id, run, name, children }: Props & { name: string; children: string }): JSX.Element {
  const action = { name, danger: true, perform: () => api.cancel(id, run.id) };
  const dialog = (close: () => void) => (
    <Dialog title={`${name}?`} action={action} onClose={close}>
      <p>{children}</p>
    </Dialog>
  );
  return (
    <DialogButton icon="ban" dialog={dialog}>
      {name}
    </DialogButton>
  );
}
