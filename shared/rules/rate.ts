export interface RateLimit {
  count: number;
  perMs: number;
}

/** What is shared by all who call under one limit. */
export interface RateWindow {
  /** Recent calls as `[time, how many]`, oldest first. */
  calls: [number, number][];
  /** The latest turn that was promised to a caller who had to wait. */
  lastTurn: number;
}

export type Admission =
  | { granted: true; window: RateWindow }
  /** `chances`: how often the caller may now ask ahead of those who have no turn. */
  | { granted: false; window: RateWindow; until: number; chances: number };

export const IDLE_WINDOW: RateWindow = { calls: [], lastTurn: 0 };

/** A window keeps at most about this many entries, however high its limit. */
const RESOLUTION = 100;

/**
 * The calls that were really made decide, so the limit holds in any span of `perMs` however late workers wake.
 * Turns only spread a backlog out, so that it does not all come back at once.
 */
export function admit(before: RateWindow, { count, perMs }: RateLimit, now: number, chances: number): Admission {
  const calls = before.calls.filter(([time]) => time + perMs > now);
  const freeAt = nextFree(calls, count, perMs) ?? now;
  const backlog = before.lastTurn > now + perMs;

  if (freeAt <= now && (chances > 0 || !backlog)) {
    const grain = count > RESOLUTION ? Math.ceil(perMs / RESOLUTION) : 1;
    return { granted: true, window: { ...before, calls: withCall(calls, Math.ceil(now / grain) * grain) } };
  }
  // Arriving a moment before the slot frees should not cost a caller its place.
  if (chances > 1) return { granted: false, window: before, until: freeAt, chances: chances - 1 };
  const turn = Math.max(freeAt, before.lastTurn + perMs / count);
  return { granted: false, window: { calls, lastTurn: turn }, until: Math.ceil(turn), chances: 2 };
}

/** When the `count`th latest call leaves the window, if there are so many. */
function nextFree(calls: RateWindow["calls"], count: number, perMs: number): number | undefined {
  let seen = 0;
  for (const [time, made] of calls.toReversed()) {
    seen += made;
    if (seen >= count) return time + perMs;
  }
  return undefined;
}

function withCall(calls: RateWindow["calls"], time: number): RateWindow["calls"] {
  const last = calls.at(-1);
  return last && last[0] >= time ? calls.with(-1, [last[0], last[1] + 1]) : [...calls, [time, 1]];
}
