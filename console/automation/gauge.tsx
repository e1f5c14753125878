import type { JSX } from "preact";
import { STOP_POINTS } from "../../shared/rules/penalty.ts";
import { RUNGS } from "../words/ladder.ts";

/** One cell per point, grouped by the levels of the ladder. */
export function Gauge({ points }: { points: number }): JSX.Element {
  const text = `${points} of ${STOP_POINTS} penalty points`;
  return (
    <span class="gauge" role="img" aria-label={text} title={text}>
      {RUNGS.map(({ level, points: cells }) => (
        <span key={level} class={`level-${level}`} style={{ flexGrow: cells.length }}>
          {cells.map((cell) => (
            <i key={cell} class={cell <= points ? "lit" : ""} />
          ))}
        </span>
      ))}
    </span>
  );
}
