import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon } from "./icon.tsx";

interface Props {
  label: string;
  value: string;
  onSearch: (text: string) => void;
}

/** The input keeps its own text while it has the focus, so that an update cannot swallow a keystroke. */
export function SearchBox({ label, value, onSearch }: Props): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = value;
  }, [value]);
  return (
    <label class="search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        placeholder={label}
        aria-label={label}
        aria-keyshortcuts="/"
        onInput={(event) => onSearch(event.currentTarget.value.trim())}
        onKeyDown={(event) => event.key === "Enter" && document.querySelector<HTMLElement>("[data-row]")?.focus()}
      />
      <kbd>/</kbd>
    </label>
  );
}
