import type { JSX } from "preact";
import { grouped } from "../words/counts.ts";
import { Button } from "./button.tsx";

interface Props {
  pages: { offset: number; previous?: () => void; next?: () => void };
  shown: number;
  total?: number;
}

export function Pager({ pages: { offset, previous, next }, shown, total }: Props): JSX.Element {
  return (
    <footer class="pager">
      <span>
        {shown > 0 ? `${grouped(offset + 1)}–${grouped(offset + shown)}` : "No more"}
        {total !== undefined && ` of ${grouped(total)}`}
      </span>
      <Button shortcut="[" unavailable={!previous} onClick={() => previous?.()}>
        Previous
      </Button>
      <Button shortcut="]" unavailable={!next} onClick={() => next?.()}>
        Next
      </Button>
    </footer>
  );
}
