import type { JSX } from "preact";
import { api } from "../api/client.ts";
import { Dialog } from "../ui/dialog.tsx";
import { toast } from "../ui/toast.tsx";

export function SetSecretDialog({ name: known, onClose }: { name?: string; onClose: () => void }): JSX.Element {
  async function perform({ name = known ?? "", value = "" }: Record<string, string | undefined>): Promise<void> {
    await api.setSecret(name, value);
    toast(`Saved ${name}.`);
  }
  return (
    <Dialog title={known ? `Replace ${known}` : "New secret"} onClose={onClose} action={{ name: "Save", perform }}>
      {!known && (
        <label class="field">
          Name
          <input name="name" placeholder="SHOP_TOKEN" autocomplete="off" required />
        </label>
      )}
      <label class="field">
        Value
        {/* Not a password field: that would drop the line breaks of a private key. */}
        <textarea name="value" class="concealed" rows={3} spellcheck={false} autocomplete="off" required />
      </label>
    </Dialog>
  );
}

export function DeleteSecretDialog({ name, onClose }: { name: string; onClose: () => void }): JSX.Element {
  return (
    <Dialog
      title={`Delete ${name}?`}
      onClose={onClose}
      action={{ name: "Delete", danger: true, perform: () => api.deleteSecret(name) }}
    >
      <p>Triggers and steps that use it will fail until it is set again.</p>
    </Dialog>
  );
}
