import type { JSX } from "preact";
import { api } from "../api/client.ts";
import type { Automation } from "../api/resources.ts";
import { go } from "../navigation/location.ts";
import { links } from "../navigation/routes.ts";
import { Dialog } from "../ui/dialog.tsx";
import { DialogButton } from "../ui/dialog-button.tsx";
import { toast } from "../ui/toast.tsx";
import { plural } from "../words/counts.ts";

export function Settings({ automation }: { automation: Automation }): JSX.Element {
  return (
    <section class="card" aria-label="Settings">
      {automation.webhookUrl && (
        <div class="setting">
          <span>Give the webhook a new address</span>
          <DialogButton dialog={(close) => <RotateDialog automation={automation} onClose={close} />}>
            Rotate
          </DialogButton>
        </div>
      )}
      <div class="setting">
        <span>Remove it, with all its runs</span>
        <DialogButton dialog={(close) => <DeleteDialog automation={automation} onClose={close} />}>Delete</DialogButton>
      </div>
    </section>
  );
}

interface Props {
  automation: Automation;
  onClose: () => void;
}

function RotateDialog({ automation: { id }, onClose }: Props): JSX.Element {
  async function perform({ grace }: Record<string, string>): Promise<void> {
    await api.rotate(id, grace || undefined);
    toast("The webhook has a new address. Copy it from the Runs tab.");
  }
  return (
    <Dialog title="Rotate the webhook's address" onClose={onClose} action={{ name: "Rotate", perform }}>
      <label class="field">
        The old address works
        <select name="grace">
          <option value="1d">for another day</option>
          <option value="1h">for another hour</option>
          <option value="">no longer</option>
        </select>
      </label>
    </Dialog>
  );
}

function DeleteDialog({ automation: { id, held }, onClose }: Props): JSX.Element {
  async function perform({ typed }: Record<string, string>): Promise<void> {
    if (typed !== id) throw new Error(`Type ${id} to delete it.`);
    await api.delete(id);
    toast(`Deleted ${id}.`);
    go(links.overview);
  }
  return (
    <Dialog title={`Delete ${id}?`} onClose={onClose} action={{ name: "Delete for good", danger: true, perform }}>
      <p>
        Its runs, history and poll position go with it. {held > 0 && `${plural(held, "held run")} will never start. `}
        This cannot be undone.
      </p>
      <label class="field">
        Type its id to confirm
        <input name="typed" autocomplete="off" required />
      </label>
    </Dialog>
  );
}
