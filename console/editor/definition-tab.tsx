import type { JSX } from "preact";
import { api } from "../api/client.ts";
import type { Automation } from "../api/resources.ts";
import { Settings } from "../automation/settings.tsx";
import { Icon } from "../ui/icon.tsx";
import { toast } from "../ui/toast.tsx";
import { textOf } from "./definition-text.ts";
import { Editor } from "./editor.tsx";
import { useDraft } from "./use-draft.ts";

export function DefinitionTab({ automation }: { automation: Automation }): JSX.Element {
  const { id, version, definition } = automation;
  const [draft, setDraft] = useDraft(id);
  const applied = textOf(definition);
  const overtaken = draft !== null && draft.base !== version;

  async function apply(edited: unknown): Promise<void> {
    if ((await api.automation(id)).version !== version)
      throw new Error("The definition has just changed, so nothing was applied.");
    toast(`Applied version ${(await api.apply(id, edited)).version}.`);
    setDraft(null);
  }

  return (
    <Editor
      title={draft ? `Version ${draft.base}, edited` : `Version ${version}`}
      text={draft?.text ?? applied}
      onEdit={(text) => setDraft(text === applied ? null : { text, base: draft?.base ?? version })}
      onDiscard={draft ? () => setDraft(null) : undefined}
      applyName={overtaken ? `Overwrite version ${version}` : "Apply"}
      apply={draft ? apply : undefined}
    >
      {overtaken && (
        <p class="notice warn" role="alert">
          <Icon name="alert" />
          Version {version} was applied while you were editing. Discard your edit to see it.
        </p>
      )}
      <Settings automation={automation} />
      <p class="aside">
        Applying keeps the state, points, poll position and webhook address. If this definition comes from a file,
        change that too: the next apply or deployment of the file replaces this edit.
      </p>
    </Editor>
  );
}
