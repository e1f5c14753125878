import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { isJsonObject, parseJson } from "../../shared/values/json.ts";
import { api } from "../api/client.ts";
import type { Bulk, Inbox } from "../api/resources.ts";
import { BULK_EFFECTS } from "../automation/bulk.tsx";
import { UNRESOLVED } from "../navigation/routes.ts";
import { ForceField } from "../run/retry-dialog.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { toast } from "../ui/toast.tsx";
import { plural } from "../words/counts.ts";

export type Group = Inbox["groups"][number];

/** Corrected runs are retried one by one from here, and not at the server's pace. */
const MAX_EDITED = 100;

interface Props {
  group: Group;
  mayBeLarger: boolean;
  action: Bulk["action"];
  onStarted: () => void;
  onClose: () => void;
}

export function GroupDialog({ group, mayBeLarger, action, onStarted, onClose }: Props): JSX.Element {
  const verb = action === "retry" ? "Retry" : "Dismiss";
  async function perform({ force }: Record<string, string>): Promise<void> {
    await api.startBulk(group.automation, action, { cause: group.key, force: Boolean(force) });
    onStarted();
  }
  return (
    <Dialog
      title={`${verb} ${mayBeLarger ? "at least " : ""}${plural(group.count, "run")} of ${group.automation}`}
      onClose={onClose}
      action={{ name: `${verb} them`, danger: action === "dismiss", perform }}
    >
      <p>Only those that failed in this way are taken. {BULK_EFFECTS[action]}</p>
      {action === "retry" && <ForceField />}
    </Dialog>
  );
}

export function EditGroupDialog({ group, onClose }: Pick<Props, "group" | "onClose">): JSX.Element {
  const { automation: id, key: cause, count } = group;
  const [progress, setProgress] = useState<{ value: number; max: number }>();

  async function perform({ patch: text = "" }: Record<string, string>): Promise<void> {
    const patch = parseJson(text);
    if (!isJsonObject(patch)) throw new Error("Give an object with the fields to change.");
    const { items } = await api.runs(id, { ...UNRESOLVED, cause, limit: Number.POSITIVE_INFINITY });
    // Oldest first, so that events about one thing keep their order.
    const chosen = items
      .filter((run) => !run.needsPerson)
      .toReversed()
      .slice(0, MAX_EDITED);
    const refusals: string[] = [];
    for (const [value, run] of chosen.entries()) {
      setProgress({ value, max: chosen.length });
      await api.retry(id, run.id, { patch }).catch((error: Error) => refusals.push(error.message));
    }
    setProgress(undefined);
    const retried = chosen.length - refusals.length;
    const told = `Corrected and retried ${retried} of ${plural(items.length, "run")}.`;
    // Also as a toast, since this dialog goes when its group does.
    toast(told);
    if (refusals.length > 0) throw new Error(`${told} ${refusals[0]}`);
  }

  return (
    <Dialog
      title={`Edit and retry ${plural(count, "run")} of ${id}`}
      onClose={onClose}
      action={{ name: "Retry them", perform }}
    >
      <p>
        Each item gets these fields and keeps its others, and <code>null</code> removes one. What succeeded is not done
        again. A run whose unrepeatable call was sent is passed over.
        {count > MAX_EDITED && ` The oldest ${MAX_EDITED} are taken at a time.`}
      </p>
      <label class="field">
        Fields to change, as JSON
        <textarea name="patch" rows={5} spellcheck={false} placeholder='{ "currency": "EUR" }' required />
      </label>
      {progress && <progress aria-label="Runs dealt with" {...progress} />}
    </Dialog>
  );
}
