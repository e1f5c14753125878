import { useState } from "preact/hooks";

export interface Draft {
  text: string;
  /** The version that the edit began from. */
  base: number;
}

/** An edit outlives a look at another page, and a reload. It goes with the browser's tab. */
export function useDraft(name: string): [draft: Draft | null, setDraft: (draft: Draft | null) => void] {
  const key = `mulligan.draft.${name}`;
  const [draft, setDraft] = useState<Draft | null>(() => JSON.parse(sessionStorage.getItem(key) ?? "null"));
  function keep(next: Draft | null): void {
    setDraft(next);
    sessionStorage.setItem(key, JSON.stringify(next));
  }
  return [draft, keep];
}
