import type { JSX } from "preact";
import { Refusal } from "../../shared/values/refusal.ts";
import { api } from "../api/client.ts";
import { go } from "../navigation/location.ts";
import { links } from "../navigation/routes.ts";
import { PageHeader } from "../ui/page-header.tsx";
import { Editor } from "./editor.tsx";
import { useDraft } from "./use-draft.ts";

const STARTER = `id: greeting
description: Greet whoever a webhook names
trigger:
  type: webhook # or poll, schedule, files, file-event, manual
label: item.name
steps:
  - id: greet
    set:
      text: Hello, {{ item.name }}
`;

export function NewAutomationPage(): JSX.Element {
  const [draft, setDraft] = useDraft("(new)");

  async function create(definition: { id: string }): Promise<void> {
    if (await exists(definition.id))
      throw new Error(`There is already an automation ${definition.id}. Choose another id.`);
    await api.apply(definition.id, definition);
    setDraft(null);
    go(links.automation(definition.id));
  }

  return (
    <>
      <PageHeader title="New automation" trail={[{ text: "Automations", href: links.overview }]} />
      <Editor
        title="Definition"
        text={draft?.text ?? STARTER}
        onEdit={(text) => setDraft({ text, base: 0 })}
        onDiscard={draft ? () => setDraft(null) : undefined}
        applyName="Create"
        apply={create}
      />
    </>
  );
}

async function exists(id: string): Promise<boolean> {
  try {
    await api.automation(id);
    return true;
  } catch (error) {
    if (error instanceof Refusal && error.code === "not_found") return false;
    throw error;
  }
}
