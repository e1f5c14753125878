import { LADDER, levelOf, STOP_POINTS } from "../../shared/rules/penalty.ts";
import { MINUTE } from "../../shared/values/duration.ts";

export interface Rung {
  level: number;
  from: number;
  /** The points, from 1 up, at which an automation is on this rung. */
  points: number[];
  /** What it does to a trigger that has an interval. */
  effect: string;
}

const POINTS = Array.from({ length: STOP_POINTS }, (_, index) => index + 1);

export const RUNGS: Rung[] = [
  ...LADDER.map(({ from, delayMs }) => ({ from, effect: delayMs > 0 ? `+${delayMs / MINUTE}m` : "" })),
  { from: STOP_POINTS, effect: "stop" },
].map((rung, level) => ({ ...rung, level, points: POINTS.filter((points) => levelOf(points) === level) }));
