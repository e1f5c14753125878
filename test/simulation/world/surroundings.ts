import type { Faults } from "./faults.ts";
import type { Random } from "./random.ts";
import type { Timeline } from "./timeline.ts";
import type { Trace } from "./trace.ts";

/** What every simulated part shares. */
export interface Surroundings {
  random: Random;
  timeline: Timeline;
  faults: Faults;
  trace: Trace;
}
