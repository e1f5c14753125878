import type { JSX } from "preact";

/** Colours each match of `pattern` by the name of the group that matched. The text itself is never markup. */
export function Tokens({ text, pattern }: { text: string; pattern: RegExp }): JSX.Element {
  const parts: (string | JSX.Element)[] = [];
  let end = 0;
  for (const match of text.matchAll(pattern)) {
    const name = Object.entries(match.groups ?? {}).find(([, found]) => found !== undefined)?.[0];
    parts.push(text.slice(end, match.index), <span class={`token-${name}`}>{match[0]}</span>);
    end = match.index + match[0].length;
  }
  return <>{[...parts, text.slice(end)]}</>;
}
