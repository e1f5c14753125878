import { hash } from "node:crypto";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { buildCli } from "../../infra/build/cli.ts";
import { diskPlace } from "../files/places.ts";
import { patterned } from "../files/rig.ts";
import { ServerProcess } from "../support/process.ts";
import { scratchFolder } from "../support/scratch.ts";

const FILES = 1000;
const KILLS = 20;

beforeAll(async () => void (await buildCli()));

/** Linux keeps this in memory, so a move from it to a disk has to copy. */
function folderOnAnotherDevice() {
  const folder = fs.mkdtempSync("/dev/shm/mulligan-");
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

test.each([
  ["renames", scratchFolder],
  ["copies", folderOnAnotherDevice],
])(
  "a move of 1,000 files that %s, killed again and again, leaves each whole at one end",
  { timeout: 600_000 },
  async (_, makeFolder) => {
    const [from, to] = [diskPlace(makeFolder()), diskPlace()];
    const hashes: Record<string, string> = {};
    for (let n = 0; n < FILES; n++) {
      const content = Buffer.concat([Buffer.from(`${n}`), patterned(n % 50 === 0 ? 1_500_000 : n)]);
      await from.put(`${n}.bin`, content);
      hashes[`${n}.bin`] = hash("sha256", content);
    }
    const names = (folder: string) => fs.readdirSync(folder);
    const hashesIn = (folder: string) =>
      Object.fromEntries(names(folder).map((name) => [name, hash("sha256", fs.readFileSync(`${folder}/${name}`))]));

    const server = new ServerProcess(scratchFolder());
    onTestFinished(() => server.stop());
    await server.start();
    const steps = [{ id: "move", move: { to: to.url } }];
    await server.api("PUT", "/automations/a", {
      id: "a",
      trigger: { type: "files", every: "1d", from: from.url },
      steps,
    });

    // The first kill comes while the run is being planned.
    const moments = fc.sample(fc.integer({ min: 1, max: FILES - 50 }), { seed: 4, numRuns: KILLS - 1, unbiased: true });
    for (const arrived of [0, ...moments.sort((a, b) => a - b)]) {
      while (names(to.folder).length < arrived) await sleep(1);
      await server.stop("SIGKILL");
      const found = [from, to]
        .flatMap(({ folder }) => Object.entries(hashesIn(folder)))
        .filter(([name]) => name in hashes);
      expect(found.filter(([name, sum]) => hashes[name] !== sum)).toEqual([]);
      expect(new Set(found.map(([name]) => name)).size).toBe(FILES);
      await server.start();
    }

    const runs = () => server.list("/automations/a/runs");
    await expect.poll(async () => (await runs())[0]?.finishedAt, { timeout: 300_000, interval: 200 }).toBeTruthy();
    expect(await runs()).toMatchObject([{ status: "success", counts: { success: FILES } }]);
    expect([names(from.folder), hashesIn(to.folder)]).toEqual([[], hashes]);
  },
);
