import type { JSX } from "preact";
import { grouped } from "../words/counts.ts";

interface Props {
  label: string;
  kind: "tabs" | "chips";
  tabs: { text: string; href: string; current: boolean; count?: number; shortcut?: string }[];
}

export function LinkTabs({ label, kind, tabs }: Props): JSX.Element {
  return (
    <nav class={kind} aria-label={label}>
      {tabs.map(({ text, href, current, count, shortcut }) => (
        <a key={text} href={href} aria-current={current} aria-keyshortcuts={shortcut}>
          {text}
          {count !== undefined && <span class="count"> {grouped(count)}</span>}
        </a>
      ))}
    </nav>
  );
}
