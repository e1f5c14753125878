import type { Kind } from "./simulate.ts";

/**
 * Seeds that have shown a fault, with what went wrong. A change to the engine's calls can send a seed another way, so
 * `test/engine/interruptions.test.ts` also tries most of these directly.
 */
export const KEPT_SEEDS: Record<Kind, [seed: number, found: string][]> = {
  lifecycle: [
    [4, "a creation that failed left its definition"],
    [6, "a retry that its rate held up woke its run without end"],
    [13, "a deletion that failed took effect later"],
    [16, "a payload outlived the run that was never stored"],
    [24, "a lagging index lost a file event, and a held run's log disagreed with its counts"],
    [41, "findings that a replaced poll had put away were never cleared"],
    [53, "a listing asked for its turn without end"],
    [104, "an output that a dead worker had stored outlived its run"],
    [151, "a run ended with operations pending"],
    [904, "a poll that was taken up again dropped two levels"],
    [11066, "a page that was shelved late outlived its automation"],
    [12796, "a canceled worker claimed a later run's files"],
    [13504, "a replaced trigger started a run with files that another had taken"],
    ...[2379, 8091, 12971, 13038, 15592, 16489, 19233].map((seed): [number, string] => [
      seed,
      "a key that its poll died before marking ran again after retention",
    ]),
    [1481, "an event that came during the search for one was missed a moment early"],
    [10689, "the model lost a run that a repeated write brought back"],
    [10820, "the model took a firing that was cut off for longer than retention for a repeat"],
    [13022, "the model expected a bulk retry to reach an expired chain"],
    [1204, "the model expected a second notice after an event that was stored too late to be seen"],
    [5206, "the wake-ups of a run that waited for its turn to list multiplied"],
    [475, "the model expected a run of an automation that was deleted in mid-request"],
    [1726, "a trigger that had stalled past its lease took the files of a retry that had listed meanwhile"],
    [2911, "a held run kept the turn to list from a retry"],
    [9340, "the model counted named files as an event before their run had taken them"],
  ],
  waiting: [
    [34, "answers that waited for a worker asked each second, and twice as often with each doubled message"],
    [56, "a replaced worker put an earlier deadline on a callback"],
    [154, "a second answer was refused because the first had ended the run meanwhile"],
  ],
  recovery: [
    [423, "a retry that could not look at its file left the trigger failing for good"],
    [442, "force did not remove a source whose copy had been found in place, and then collected"],
    [1430, "the wake-ups of a backlog that awaited a dead worker's point multiplied"],
    [4958, "a finished step was sent again under an id that the chain had once skipped"],
    [5720, "a retry that the filter discarded took points off while the destination was dead"],
    [8600, "a timer repeated a payment that had been answered with 500, after a person's retry had not reached it"],
  ],
};
