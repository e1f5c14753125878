import type { RefObject } from "preact";
import { useRef, useState } from "preact/hooks";

export interface SteadyRows<Row> {
  rows: Row[];
  /** Goes on an element around the table. */
  box: RefObject<HTMLElement | null>;
  /** Set while newer rows are kept back. */
  catchUp: (() => void) | undefined;
}

/**
 * While a row has the focus or holds a selection, the rows stay as they are and only their contents change.
 * On a busy automation, new runs would otherwise push that row off the page. A new `question` lets go.
 */
export function useSteadyRows<Row extends { id: string }>(latest: Row[], question: string): SteadyRows<Row> {
  const box = useRef<HTMLElement>(null);
  const [catchUps, setCatchUps] = useState(0);
  const shown = useRef({ rows: latest, question, catchUps });

  const hold =
    shown.current.question === question &&
    shown.current.catchUps === catchUps &&
    isInUse(box.current?.querySelector("tbody"));
  const rows = hold ? shown.current.rows.map((row) => latest.find(({ id }) => id === row.id) ?? row) : latest;
  shown.current = { rows, question, catchUps };

  const behind = latest.some((row) => !rows.includes(row));
  return { rows, box, catchUp: behind ? () => setCatchUps(catchUps + 1) : undefined };
}

function isInUse(element: Element | null | undefined): boolean {
  const selection = getSelection();
  const selected = selection?.type === "Range" ? selection.anchorNode : null;
  return [document.activeElement, selected].some((node) => element?.contains(node));
}
