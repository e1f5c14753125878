import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { canonicalJson, isJsonObject, parseJson, stringifyJson, toText } from "../../shared/values/json.ts";
import { compareNumbers, LongNumber } from "../../shared/values/long-number.ts";

const SEEDED = { seed: 1, numRuns: 300 };
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

describe("numbers", () => {
  test.each([
    "8202522731445525542",
    "-9007199254740993",
    "9007199254740992",
    "0.12345678901234567891",
    "0.00000001",
    "-0.000000250",
    "1e400",
    "1e-400",
  ])("%s keeps its digits", (digits) => {
    const text = `{"a":[${digits}],"b":"${digits}"}`;
    expect(parseJson(text)).toEqual({ a: [new LongNumber(digits)], b: digits });
    expect(stringifyJson(parseJson(text))).toBe(text);
    expect(toText(parseJson(digits))).toBe(digits);
  });

  test("ordinary ones stay ordinary, also beside a long one", () => {
    const ordinary =
      "1.0, 0.00000000, 0.000001, 19.90, 1e3, 9007199254740991, 1700000000.123456, 0.50000000000000000000";
    const expected = JSON.parse(`[${ordinary}]`);
    expect(parseJson(`[${ordinary}]`)).toEqual(expected);
    expect(parseJson(`[${ordinary}, 8202522731445525542]`).slice(0, -1)).toEqual(expected);
  });

  test("any integer survives, wherever it stands", () => {
    fc.assert(
      fc.property(fc.bigInt(), fc.string({ unit: fc.constantFrom('"', "\\", "[", "1", "é") }), (integer, before) => {
        const text = `[${JSON.stringify(before)},${integer}]`;
        expect(stringifyJson(parseJson(text))).toBe(text);
      }),
      SEEDED,
    );
  });

  test("one of megabytes is no trouble", () => {
    const digits = `0.1${"0".repeat(3_000_000)}1`;
    expect(compareNumbers(parseJson(digits), 0.1)).toBe(1);
  });

  test("doubles are ordinary, and compare alike as long numbers", () => {
    const double = fc.double({ noNaN: true, noDefaultInfinity: true });
    fc.assert(
      fc.property(double, double, (a, b) => {
        expect(parseJson(a.toExponential()) === a).toBe(true);
        expect(compareNumbers(new LongNumber(a.toExponential()), b)).toBe(Number(a > b) - Number(a < b));
      }),
      SEEDED,
    );
  });

  test("data cannot pass for one", () => {
    const text = '[{"digits":"1","isLosslessNumber":true,"value":"2"},8202522731445525542]';
    expect(stringifyJson(parseJson(text))).toBe(text);
    expect(parseJson(text).map(isJsonObject)).toEqual([true, false]);
  });
});

test("a long number changes nothing else in how a value is read and written", () => {
  fc.assert(
    fc.property(fc.jsonValue(), fc.constantFrom(undefined, 2), (value, indent) => {
      const text = JSON.stringify([value, "LONG"], null, indent).replace(/"LONG"(\s*\])$/, "8202522731445525542$1");
      expect(stringifyJson(parseJson(text), indent)).toBe(text);
    }),
    SEEDED,
  );
});

describe.each(["1", "8202522731445525542"])("beside the number %s", (n) => {
  test("__proto__ is an ordinary key", () => {
    const text = `{"__proto__":{"a":${n}}}`;
    expect(Object.getPrototypeOf(parseJson(text))).toBe(Object.prototype);
    expect([stringifyJson(parseJson(text)), canonicalJson(parseJson(text))]).toEqual([text, text]);
  });

  test("the last of a repeated key counts, and a byte-order mark is ignored", () => {
    expect(parseJson(`\uFEFF{"n":${n},"a":[],"a":{},"b":1,"b":null}`)).toEqual({ n: parseJson(n), a: {}, b: null });
  });

  test("undefined is left out", () => {
    expect(stringifyJson({ n: parseJson(n), a: undefined, b: [undefined] })).toBe(`{"n":${n},"b":[null]}`);
  });
});

test("an error names line and cause, and quotes no data", () => {
  expect(() => parseJson('{\n  "token": "hunter2" "b": 1\n}')).toThrow(
    /^not valid JSON at line 2, column 22: Expected ','/,
  );
  expect(() => parseJson('{"token": hunter2}')).toThrow(
    /^not valid JSON at line 1, column 11: Unexpected character "h"$/,
  );
  expect(() => parseJson("[8202522731445525542,\n")).toThrow(/line 2, column 1: Unexpected end/);
});

test.each([
  "",
  " ",
  "{",
  "[1,]",
  "01",
  "-",
  '"a',
  '"\n"',
  "{'a':1}",
  "NaN",
  "{8202522731445525542:1}",
  "08202522731445525542",
  "--8202522731445525542",
  "1 2",
  '"\\x"',
])("%j is invalid", (text) => {
  expect(() => parseJson(text)).toThrow(expect.objectContaining({ kind: "invalid" }));
});

test("nesting is limited to 200, not counting brackets in text", () => {
  expect(stringifyJson(parseJson(nested(200)))).toBe(nested(200));
  expect(() => parseJson(nested(201))).toThrow(/limit of 200/);
  expect(() => parseJson("[".repeat(4_000_000))).toThrow(/limit of 200/);
  expect(parseJson(`"${nested(300)}"`)).toBe(nested(300));
  expect(parseJson(nested(201), Number.POSITIVE_INFINITY)).toHaveLength(1);
});

test("canonical text does not depend on the order of keys", () => {
  const text = '{"10":1,"9":2,"a":[{"x":1,"y":8202522731445525542}]}';
  expect(canonicalJson(parseJson('{"a":[{"y":8202522731445525542,"x":1.0}],"9":2,"10":1}'))).toBe(text);
});
