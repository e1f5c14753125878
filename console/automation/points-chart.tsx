import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { levelOf, STOP_POINTS } from "../../shared/rules/penalty.ts";
import { MINUTE } from "../../shared/values/duration.ts";
import type { HistoryEntry } from "../api/resources.ts";
import { useNow } from "../live/server-time.ts";
import { links } from "../navigation/routes.ts";
import { Time } from "../ui/time.tsx";
import { plural } from "../words/counts.ts";
import { RUNGS } from "../words/ladder.ts";
import { axisLabel } from "../words/time.ts";

interface Props {
  id: string;
  /** Oldest first. */
  entries: HistoryEntry[];
  /** Whether the ladder slows this trigger, or only stops it. */
  delayed: boolean;
}

const KEY_STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

/** Coordinates are percentages, so the line stretches with its box while dots and labels keep their shape. */
const heightOf = (points: number): number => 100 - (points / STOP_POINTS) * 100;

export function PointsChart({ id, entries, delayed }: Props): JSX.Element {
  const now = useNow();
  const [picked, setPicked] = useState<number>();
  const index = Math.min(picked ?? entries.length, entries.length - 1);
  const entry = entries[index];

  const start = Math.min(now - 5 * MINUTE, ...entries.map(({ at }) => Date.parse(at)));
  const dots = entries.map(({ at, points }) => ({
    x: Math.min(100, ((Date.parse(at) - start) / (now - start)) * 100),
    y: heightOf(points),
    colour: points > 0 ? `level-${levelOf(points)}` : "no-points",
  }));
  const line = `M${dots[0]?.x ?? 0} 100${dots.map(({ x, y }) => `H${x}V${y}`).join("")}H100`;

  function pickNearest({ currentTarget, clientX, clientY }: PointerEvent): void {
    const { left, top, width, height } = (currentTarget as HTMLElement).getBoundingClientRect();
    const distances = dots.map(({ x, y }) =>
      Math.hypot(left + (x * width) / 100 - clientX, top + (y * height) / 100 - clientY),
    );
    setPicked(distances.lastIndexOf(Math.min(...distances)));
  }

  function pickByKey({ key }: KeyboardEvent): void {
    const step = KEY_STEPS[key];
    if (step) setPicked(Math.max(0, index + step));
  }

  return (
    <figure class="chart" onPointerLeave={() => setPicked(undefined)}>
      <div
        class="plot"
        role="slider"
        tabIndex={0}
        aria-label="Points over time"
        aria-valuemin={0}
        aria-valuemax={entries.length}
        aria-valuenow={index + 1}
        aria-valuetext={entry && `${plural(entry.points, "point")}: ${entry.cause}`}
        onPointerMove={pickNearest}
        onKeyDown={pickByKey}
      >
        {RUNGS.map(({ from, effect }) => (
          <div key={from} class="threshold" style={{ top: `${heightOf(from)}%` }}>
            <span>{from}</span>
            <span>{(delayed || from === STOP_POINTS) && effect}</span>
          </div>
        ))}
        <svg
          class={entries.some(({ points }) => points > 0) ? "level-2" : "no-points"}
          viewBox="0 0 100 100"
          preserveAspectRatio="none"
          aria-hidden="true"
        >
          <path class="area" d={`${line}V100z`} />
          <path class="line" d={line} />
        </svg>
        {dots.map(({ x, y, colour }, at) => (
          <i key={at} class={`${colour} ${at === index ? "picked" : ""}`} style={{ left: `${x}%`, top: `${y}%` }} />
        ))}
      </div>
      <div class="axis">
        <span>{axisLabel(start)}</span>
        <span>{axisLabel((start + now) / 2)}</span>
        <span>now</span>
      </div>
      <figcaption>
        {entry ? <Change id={id} entry={entry} /> : "No points so far. Timeouts and failed connections earn them."}
      </figcaption>
    </figure>
  );
}

function Change({ id, entry: { at, points, cause, run } }: { id: string; entry: HistoryEntry }): JSX.Element {
  return (
    <>
      <strong>{plural(points, "point")}</strong>
      <Time at={at} />
      <bdi title={cause}>{cause}</bdi>
      {run && <a href={links.run(id, run)}>Open run</a>}
    </>
  );
}
