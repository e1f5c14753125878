import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { diskPlace } from "./places.ts";
import { failure, rig } from "./rig.ts";
import { logOf, setUpFiles } from "./world.ts";

const daily = (from: string) => ({ type: "files", every: "1d", from });

describe.each([
  ["a move", (to: string) => [{ id: "clear", move: { to } }]],
  [
    "a delete",
    (to: string) => [
      { id: "copy", copy: { to } },
      { id: "clear", delete: {} },
    ],
  ],
])("%s of a fresh file", (_, stepsTo) => {
  /** The file's last change lies `seconds` behind the engine's clock. */
  async function setUp(seconds: number) {
    const { server, disk, from, out } = await setUpFiles(["a"]);
    const file = `${disk.folder}/in/a`;
    fs.utimesSync(file, new Date(), new Date(server.now - seconds * 1000));
    const automation = await server.apply({ trigger: daily(from), steps: stepsTo(out) });
    return { server, disk, file, automation };
  }

  test.each([
    ["3 seconds old", 3, "56s"],
    ["dated a year ahead", -365 * 86_400, "59s"],
  ])("that is %s waits out a minute, at the cost of no attempt", async (_, seconds, almost) => {
    const { server, disk, automation } = await setUp(seconds);
    await server.advance(almost);
    expect(await disk.tree("in")).toEqual({ a: "a" });
    await server.advance("1s");
    expect(await disk.tree()).toEqual({ "out/a": "a" });
    const [run] = await automation.runs();
    expect((await automation.operations(run)).at(-1)).toMatchObject({ status: "success", attempts: 1 });
  });

  test("whose writer had only stalled leaves it whole", async () => {
    const { server, disk, file, automation } = await setUp(3);
    fs.appendFileSync(file, " and the rest");
    await server.advance("1m");
    expect((await logOf(automation))[0]).toContain("clear a: conflict");
    expect(await disk.tree("in")).toEqual({ a: "a and the rest" });
  });
});

test("a move with each is refused, pointing to copy and delete", async () => {
  const { server, from, out } = await setUpFiles();
  const steps = [{ id: "spread", each: "['a', 'b', 'c']", move: { to: `${out}{{ element }}/` } }];
  await expect(server.apply({ trigger: daily(from), steps })).rejects.toThrow(/copy with each.*delete/);
});

test("a move with each that was stored earlier fails at its second place", async () => {
  const place = diskPlace();
  await place.put("in/a", "a");
  const { find, operation } = rig(place);
  const step = { each: "['x', 'y']", move: { to: `${place.url}{{ element }}/` } };
  const { file } = await operation(step, await find("a")).attempt({ scope: { element: "x" } });
  const second = operation(step, file).attempt({ scope: { element: "y" }, fate: "moved" });
  await expect(second).rejects.toMatchObject(failure("invalid", "use copy"));
  expect(await place.tree()).toEqual({ "x/a": "a" });
});

test.each([
  ["in both folders", ["x", "y"]],
  ["in one", ["x"]],
])("two automations that move toward each other lose no file that is %s", async (_, folders) => {
  const { server, disk } = await setUpFiles();
  const names = Array.from({ length: 60 }, (_, n) => `${n}`);
  const automations = [];
  for (const [from, to] of ["xy", "yx"]) {
    fs.mkdirSync(`${disk.folder}/${from}`);
    const trigger = { type: "files", every: "1m", from: `${disk.url}${from}/` };
    automations.push(
      await server.apply({ id: from, trigger, steps: [{ id: "move", move: { to: `${disk.url}${to}/` } }] }),
    );
  }
  for (const folder of folders) for (const name of names) await disk.put(`${folder}/${name}`, name);
  await server.advance("3m");
  for (const automation of automations) expect(await automation.runs()).not.toEqual([]);
  expect(Object.values(await disk.tree()).sort()).toEqual(names.sort());
});

describe("a copy whose delete comes late", () => {
  /** The first automation copies `x/a` to `y` and deletes it an hour later. Meanwhile the second takes it from `y`. */
  async function relayed(stepsTo, folder) {
    const { server, disk } = await setUpFiles();
    await disk.put("x/a", "a");
    const trigger = (from) => ({ type: "files", every: "1d", from: `${disk.url}${from}/` });
    const steps = [
      { id: "copy", copy: { to: `${disk.url}y/` } },
      { id: "pause", wait: "1h" },
      { id: "clear", delete: {} },
    ];
    await server.apply({ id: "first", trigger: trigger("x"), steps });
    const second = await server.apply({ id: "second", trigger: trigger("y"), steps: stepsTo(`${disk.url}${folder}/`) });
    await server.advance("2h");
    return { tree: await disk.tree(), log: (await logOf(second))[0] };
  }
  const moving = (to) => [{ id: "clear", move: { to } }];
  const copying = (to) => [
    { id: "copy", copy: { to } },
    { id: "clear", delete: {} },
  ];

  test.each([moving, copying])("is not lost to an automation that takes it back (%#)", async (stepsTo) => {
    const { tree, log } = await relayed(stepsTo, "x");
    expect(tree).toEqual({ "y/a": "a" });
    expect(log).toContain("clear a: conflict");
  });

  test("may be taken on by another", async () => {
    expect(await relayed(moving, "z")).toEqual({ tree: { "z/a": "a" }, log: ["success", "clear a: success"] });
  });
});
