import type { ComponentProps, JSX } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./button.tsx";

interface Props extends Omit<ComponentProps<typeof Button>, "onClick"> {
  dialog: (close: () => void) => JSX.Element;
}

export function DialogButton({ dialog, ...button }: Props): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)} />
      {open && dialog(() => setOpen(false))}
    </>
  );
}
