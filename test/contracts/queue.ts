import { beforeEach, describe, expect, test } from "vitest";
import { MAX_DELAY_MS, type Queue } from "../../shared/ports/queue.ts";

export interface QueueRig {
  queue: Queue;
  /** Lets `ms` pass on the queue's clock, and gives the bodies that were delivered since it was last called. */
  pass(ms: number): Promise<string[]>;
}

/** `make` gives an empty queue. */
export function queueContract(make: () => QueueRig | Promise<QueueRig>) {
  describe("the queue contract", () => {
    let rig: QueueRig;
    beforeEach(async () => {
      rig = await make();
    });

    const wake = (sort: string, delayMs = 0) => ({ key: { partition: "run#é", sort }, group: "orders", delayMs });
    const pass = async (ms: number) => (await rig.pass(ms)).map((body) => JSON.parse(body));

    test("a message's body is the JSON of its key", async () => {
      const sent = wake('a "b" 😀');
      await rig.queue.send([sent]);
      expect(await pass(0)).toEqual([sent.key]);
    });

    test("any number can be sent at once", async () => {
      const wakes = Array.from({ length: 35 }, (_, n) => wake(`k${n}`));
      await rig.queue.send([]);
      await rig.queue.send(wakes);
      expect(new Set(await pass(0))).toEqual(new Set(wakes.map(({ key }) => key)));
    });

    test.each([1, 1500, 15_000, MAX_DELAY_MS])("a delay of %d ms ends within a second, and never early", async (ms) => {
      await rig.queue.send([wake("a", ms)]);
      expect(await pass(ms - 1)).toEqual([]);
      expect(await pass(1000)).toEqual([wake("a").key]);
    });

    test("an early wake-up does not swallow a later one for the same key", async () => {
      await rig.queue.send([wake("a", 30_000), wake("a")]);
      expect(await pass(0)).toHaveLength(1);
      expect(await pass(30_000)).toHaveLength(1);
    });

    test("a redrive with no dead letters moves none", async () => {
      expect(await rig.queue.redrive()).toBe(0);
    });
  });
}
