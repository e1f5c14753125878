import type { Trigger } from "../../definition/definition.ts";
import type { Fire } from "./kind.ts";
import { fireListing } from "./listing.ts";
import { firePoll } from "./poll.ts";
import { fireSchedule } from "./schedule.ts";

/** The triggers that fire by the clock. The others wait to be told. */
const TIMED: { [Type in Trigger["type"]]?: Fire<Extract<Trigger, { type: Type }>> } = {
  poll: firePoll,
  schedule: fireSchedule,
  files: fireListing,
};

export function fireOf(trigger: Trigger): Fire<Trigger> | undefined {
  return TIMED[trigger.type] as Fire<Trigger> | undefined;
}
