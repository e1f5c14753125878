import type { JSX } from "preact";
import { Button } from "../ui/button.tsx";

const KEY = "mulligan.theme";
const root = document.documentElement;

root.style.colorScheme = localStorage.getItem(KEY) ?? "";

/** Switching back to what the system prefers follows the system again. */
function toggle(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (root.style.colorScheme || system) === "dark" ? "light" : "dark";
  root.style.colorScheme = other === system ? "" : other;
  localStorage.setItem(KEY, root.style.colorScheme);
}

export function ThemeButton(): JSX.Element {
  return (
    <Button kind="plain" icon="theme" shortcut="t" onClick={toggle}>
      <span class="unseen">Switch between light and dark</span>
    </Button>
  );
}
