import type { JSX } from "preact";
import { Icon } from "./icon.tsx";
import { toast } from "./toast.tsx";

export function CopyButton({ text, what }: { text: string; what: string }): JSX.Element {
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      toast(`Copied the ${what}.`);
    } catch {
      toast("The browser does not let this page copy. Select the text instead.");
    }
  }
  return (
    <button type="button" class="button plain square" aria-label={`Copy the ${what}`} title="Copy" onClick={copy}>
      <Icon name="copy" />
    </button>
  );
}
