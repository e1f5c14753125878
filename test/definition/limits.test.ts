import { expect, test } from "vitest";
import { evaluate } from "../../shared/expressions/expression.ts";

const doubled = (seed, twice) => `$reduce([1..60], function($x, $_) { ${twice} }, ${seed})`;

test.each([
  // Which limit it meets first depends on how fast the machine is.
  ["a loop without end", "($f := function($n) { $f($n + 1) }; $f(0))", /limit of (1 s|128 MiB)/],
  ["a pattern that backtracks", `$contains("${"a".repeat(60)}!", /^(a+)+$/)`, /limit of 1 s/],
  ["recursion without end", "($f := function($n) { 1 + $f($n) }; $f(0))", /limit of/],
  [
    "a function that another keeps calling",
    '($text := $pad("", 3000000); $sort([1..5000], $substring($text, ?, ?)))',
    /limit of/,
  ],
  [
    "a search that could take minutes",
    '($a := $pad("", 90000); $contains($pad("", 4000000), $a & "b" & $a))',
    /limit of 5000000000/,
  ],
  ["a huge range", "$count([1..9000000])", /limit of 1000000 elements/],
  ["huge padding", '$pad("", 2000000000)', /invalid|pad/i],
  ["text that doubles", doubled('"ab"', "$x & $x"), /limit of 32 MiB/],
  ["a value that holds itself twice", doubled("1", '{ "a": $x, "b": $x }'), /limit of 32 MiB/],
  ["a huge join", '$join([1..2000].$string(), $pad("", 1000000))', /limit of 32 MiB/],
  ["a number that squares itself", doubled("7", "$x * $x"), /limit of 1000 digits/],
])("%s is stopped", async (_, source, message) => {
  await expect(evaluate(source, {})).rejects.toMatchObject({
    kind: "invalid",
    message: expect.stringMatching(message),
  });
});

test("a cheap expression is not blamed for time that others take", async () => {
  const cheap = Array.from({ length: 200 }, (_, n) => evaluate("$sum([1..10].($ * $$.n))", { n }));
  await null;
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1050);
  expect(await Promise.all(cheap)).toEqual(cheap.map((_, n) => 55 * n));
});

test("large data is within the limits", async () => {
  const rows = Array.from({ length: 3000 }, (_, id) => ({ id, group: `g${id}` }));
  const source = '[$count($distinct(rows.group)), $count($keys(rows{ group: id })), $length($replace(text, /b/, ""))]';
  expect(await evaluate(source, { rows, text: "ab".repeat(10_000) })).toEqual([3000, 3000, 10_000]);
});
