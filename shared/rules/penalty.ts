import { MINUTE } from "../values/duration.ts";
import type { ErrorKind } from "../values/failure.ts";

export const STOP_POINTS = 20;

/** Where a passed trial leaves a stopped automation: slow, and five errors from the next stop. */
export const TRIAL_POINTS = 15;

/** The levels below the stop. `delayMs` is added to a trigger's `every`. */
export const LADDER = [
  { level: 0, from: 0, delayMs: 0 },
  { level: 1, from: 3, delayMs: 10 * MINUTE },
  { level: 2, from: 10, delayMs: 30 * MINUTE },
  { level: 3, from: 15, delayMs: 60 * MINUTE },
] as const;

/** The errors that say "the other side is not there". Calling less often helps with no others. */
const PENALISED: readonly ErrorKind[] = ["timeout", "connection"];

function rungOf(points: number): (typeof LADDER)[number] {
  return LADDER.findLast((rung) => points >= rung.from) ?? LADDER[0];
}

export function levelOf(points: number): number {
  return points >= STOP_POINTS ? LADDER.length : rungOf(points).level;
}

export function delayOf(points: number): number {
  return points >= STOP_POINTS ? 0 : rungOf(points).delayMs;
}

/** One level down, to that level's threshold. */
export function afterDrop(points: number): number {
  return LADDER[rungOf(points).level - 1]?.from ?? 0;
}

export function isPenalised(kind: ErrorKind, on: readonly ErrorKind[] = PENALISED): boolean {
  return on.includes(kind);
}
