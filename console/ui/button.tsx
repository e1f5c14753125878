import type { ComponentChildren, JSX } from "preact";
import { Icon, type IconName } from "./icon.tsx";

interface Props {
  children: ComponentChildren;
  /** Without it, the button submits its form. */
  onClick?: (event: MouseEvent) => void;
  icon?: IconName;
  kind?: "primary" | "danger" | "plain";
  shortcut?: string;
  /** Unlike `disabled`, this leaves the keyboard's focus where it is. */
  unavailable?: boolean;
}

export function Button({ children, onClick, icon, kind, shortcut, unavailable }: Props): JSX.Element {
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={`button ${kind ?? ""}`}
      onClick={unavailable ? (event) => event.preventDefault() : onClick}
      aria-disabled={unavailable}
      aria-keyshortcuts={shortcut}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
