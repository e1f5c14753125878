import type { JSX } from "preact";
import { api } from "../api/client.ts";
import { Dialog } from "../ui/dialog.tsx";
import { toast } from "../ui/toast.tsx";

export function RetryFailedDialog({ id, onClose }: { id: string; onClose: () => void }): JSX.Element {
  async function perform({ since }: Record<string, string>): Promise<void> {
    await api.retryFailed(id, since || undefined);
    toast("Retrying the failed runs.");
  }
  return (
    <Dialog title="Retry all failed runs" onClose={onClose} action={{ name: "Retry them", perform }}>
      <p>Every chain that ended in a failure or a partial failure gets a new run. What succeeded is not done again.</p>
      <label class="field">
        From
        <select name="since">
          <option value="1h">the last hour</option>
          <option value="1d" selected>
            the last 24 hours
          </option>
          <option value="7d">the last 7 days</option>
          <option value="">any time</option>
        </select>
      </label>
    </Dialog>
  );
}
