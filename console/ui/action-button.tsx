import type { ComponentProps, JSX } from "preact";
import { useAction } from "../live/use-action.ts";
import { Button } from "./button.tsx";
import { toast } from "./toast.tsx";

interface Props extends Omit<ComponentProps<typeof Button>, "onClick"> {
  /** Resolves to what the person is told. */
  action: () => Promise<string>;
}

/** For an action that needs no question first. */
export function ActionButton({ action, ...button }: Props): JSX.Element {
  const { busy, perform } = useAction();
  function act(event: MouseEvent): void {
    // By the second click of a double click, Pause has become Resume.
    if (event.detail <= 1) void perform(() => action().then(toast, (error: Error) => toast(error.message)));
  }
  return <Button {...button} unavailable={busy} onClick={act} />;
}
