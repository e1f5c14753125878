import fc from "fast-check";
import jsonata from "jsonata";
import { expect, test } from "vitest";
import { evaluate } from "../../shared/expressions/expression.ts";
import { FUNCTIONS } from "../../shared/expressions/jsonata/functions.ts";
import { scopeReads, syntaxOf, walk } from "../../shared/expressions/jsonata/syntax.ts";
import { isJsonObject, stringifyJson } from "../../shared/values/json.ts";
import { LongNumber } from "../../shared/values/long-number.ts";
import { CALLS, cases } from "./grammar.ts";

/** For a long run: EXPRESSION_CASES=100000 EXPRESSION_SEED=2 */
const { EXPRESSION_CASES = 1500, EXPRESSION_SEED = 1 } = process.env;
const SEEDED = { seed: Number(EXPRESSION_SEED), numRuns: Number(EXPRESSION_CASES) };
const TIMEOUT = 40 * SEEDED.numRuns;

/** Where the manual says that there is an error, and JSONata has a result. */
const REFUSALS =
  /divides by zero|yields a function|argument \d of \$\w+ has no value|not a whole number written|whole number of decimal places|takes a function only with/;

const outcome = (promise) =>
  promise
    .then((value) => ({ json: value === undefined ? undefined : stringifyJson(value) }))
    .catch((error) => ({ error: error.message }));

/** Also tells if it came upon something that the manual gives another meaning. */
async function stock(source, scope) {
  let differs = false;
  const result = await outcome(
    (async () => {
      const expression = jsonata(source, { timeout: 5000, stack: 200 });
      // On the left of ?? JSONata loses a pattern, and can then loop until the memory is full.
      walk(expression.ast(), ({ type, value }) => {
        differs ||= type === "regex" && !(value instanceof RegExp);
      });
      if (differs) return undefined;
      const values = new Map();
      expression.assign(Symbol.for("jsonata.__evaluate_exit"), (node, _input, _frame, value) => {
        values.set(node, value);
        const isRounded = (number) => Number.isFinite(number) && !Number.isSafeInteger(number * 4096);
        const seeksObject =
          node.type === "binary" && node.value === "in" && Object(values.get(node.lhs)) === values.get(node.lhs);
        differs ||= [value].flat().some(isRounded) || seeksObject;
      });
      return expression.evaluate(structuredClone(scope));
    })(),
  );
  return { ...result, differs: differs || /Stack overflow|timeout/.test(result.error) };
}

/** The same numbers, but with the fractions held as long numbers are. */
const withLongNumbers = (scope) =>
  JSON.parse(JSON.stringify(scope), (_key, value) =>
    typeof value === "number" && !Number.isInteger(value) ? new LongNumber(String(value)) : value,
  );

test("the grammar calls every function but those with tests of their own", () => {
  const others = "base64decode base64encode fromMillis millis now random shuffle toMillis".split(" ");
  expect([...Object.keys(CALLS), ...others].sort()).toEqual(Object.keys(FUNCTIONS).sort());
});

test(
  "an expression gives what JSONata gives, with ordinary and with long numbers, and leaves its scope as it was",
  async () => {
    let values = 0;
    await fc.assert(
      fc.asyncProperty(cases, async ({ source, scope }) => {
        const expected = await stock(source, scope);
        if (expected.differs) return;
        if (expected.json !== undefined) values++;
        for (const make of [structuredClone, withLongNumbers]) {
          const given = make(scope);
          const actual = await outcome(evaluate(source, given));
          expect(given).toEqual(make(scope));
          if (expected.error !== undefined) expect(actual).toHaveProperty("error");
          else if (!REFUSALS.test(actual.error)) expect(actual).toEqual({ json: expected.json });
        }
      }),
      SEEDED,
    );
    expect(values).toBeGreaterThan(SEEDED.numRuns / 3);
  },
  TIMEOUT,
);

/** `value` without whatever none of `paths` leads to. */
function only(paths, value) {
  if (!isJsonObject(value) || paths.some((path) => path.length === 0)) return value;
  const below = (key) => paths.filter(([first]) => first === key).map((path) => path.slice(1));
  const keys = Object.keys(value).filter((key) => below(key).length > 0);
  return Object.fromEntries(keys.map((key) => [key, only(below(key), value[key])]));
}

async function expectSameFromReads({ source, scope }) {
  const whole = await outcome(evaluate(source, scope));
  if (/^cannot read|limit of/.test(whole.error)) return false;
  const part = only(scopeReads(syntaxOf(source)), scope);
  expect(await outcome(evaluate(source, part))).toEqual(whole);
  return stringifyJson(part) !== stringifyJson(scope);
}

test(
  "an expression needs no more of its scope than it is said to read",
  async () => {
    let narrowed = 0;
    await fc.assert(
      fc.asyncProperty(cases, async (sample) => {
        narrowed += Number(await expectSameFromReads(sample));
      }),
      SEEDED,
    );
    expect(narrowed).toBeGreaterThan(SEEDED.numRuns / 2);
  },
  TIMEOUT,
);

test.each([
  ["steps.a.body.id & $string(item.n)", ["steps.a.body.id", "item.n"]],
  ["item.lines.($$.steps.a.status)", ["item.lines", "steps.a.status"]],
  ["$map(item.lines, $string)", ["item.lines"]],
  ["item.lines.$keys()", ["item.lines"]],
  ["steps.a ~> $keys()", ["steps.a"]],
  ["($f := function($x) { $string($x) }; $f(steps.b))", ["steps.b"]],
  ["steps.a.body.%.status", ["steps.a"]],
  ["steps.a.body[%.status = 200]", ["steps.a"]],
  ["steps.a.body@$body.status", ["steps.a"]],
  ["steps.a.%.b", ["steps"]],
  ["steps.(a.body)", ["steps"]],
  ["steps[b.status = 404].a", ["steps"]],
  ["steps.*.status", ["steps"]],
  ["$lookup(steps, item.name)", ["steps", "item.name"]],
  ["($s := steps; $s.b)", ["steps"]],
  ["$$", [""]],
  ["**.status", [""]],
  ["item.%.steps", [""]],
  ["(item).%.steps", [""]],
  ["item@$i.item@$j.steps", [""]],
  ["$$@$all.item.$all.steps", [""]],
  ["$string()", [""]],
  ['$lookup("steps")', [""]],
  ['"steps" ~> $lookup()', [""]],
  ["$each(function($value) { $value })", [""]],
  ["($f := $keys; $f())", [""]],
  ["($f := item.(function() { $keys() }); $f())", [""]],
  ["function($x)<o-:o> { $x }()", [""]],
])("%s reads %j", async (source, expected) => {
  const paths = scopeReads(syntaxOf(source));
  const isCovered = (path) =>
    paths.some((other) => other.length < path.length && other.every((name, at) => name === path[at]));
  expect([...new Set(paths.filter((path) => !isCovered(path)).map((path) => path.join(".")))]).toEqual(expected);
  const steps = { a: { status: 200, body: { id: 1 } }, b: { status: 404 } };
  await expectSameFromReads({ source, scope: { item: { n: 1, name: "b", lines: [{ n: 2 }] }, steps } });
});

test("dotted names, which are read without the parser, get the tree that it would make", () => {
  const words = ["item", "a_1", "_", "9", "", "true", "false", "null", "and", "or", "in", "function", "index", "é"];
  const treeOf = (read) => {
    try {
      return JSON.parse(JSON.stringify(read()));
    } catch {
      return "refused";
    }
  };
  const sources = fc.array(fc.constantFrom(...words), { minLength: 1, maxLength: 4 }).map((names) => names.join("."));
  fc.assert(
    fc.property(sources, (source) => {
      expect(treeOf(() => syntaxOf(source))).toEqual(treeOf(() => jsonata(source).ast()));
    }),
    SEEDED,
  );
});
