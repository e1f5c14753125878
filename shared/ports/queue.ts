import type { Key } from "./table.ts";

/** The longest delay that SQS takes. */
export const MAX_DELAY_MS = 15 * 60 * 1000;

/** "Look at this record." It may arrive twice, late or never. */
export interface Wake {
  key: Key;
  /** Wake-ups of one group share a fair part of the workers. */
  group: string;
  /** 0 to `MAX_DELAY_MS`. An adapter may round it up, never down. */
  delayMs: number;
}

export interface Queue {
  /** Any number of wake-ups. A message's body is the JSON of its key. */
  send(wakes: Wake[]): Promise<void>;
  /** Starts moving dead letters back into the queue, and tells about how many there were. */
  redrive(): Promise<number>;
}
