import { expect, test } from "vitest";
import { API, call, refusals } from "./samples.ts";

const inStep = (source) => ({
  steps: [call("apart"), call("one", { needs: [] }), call("two", { if: source }), call("later")],
});

test.each([
  ['trigger.headers.x-github-event = "issues"', "trigger.headers.`x-github-event`"],
  ["steps.one.headers.x-b3-1", "steps.one.headers.`x-b3-1`"],
  ["item.first-name", "item.`first-name`"],
  ["item.line-item", "item.`line-item`"],
  ['"Hi " & item.first-name', "item.`first-name`"],
  ['item.files[content-type = "text/csv"]', "`content-type`"],
  ["item.größe-netto > 1", "item.`größe-netto`"],
  ["trigger.headers.`X-GitHub-Event`", "lower case: write `x-github-event`"],
  ["trigger.body.id", "its data is in item"],
  ["steps.typo.body", "there is no step typo"],
  ["steps.onee.body", "did you mean one?"],
  ["item.rows[id = $$.steps.typo.body.id]", "there is no step typo"],
  ["steps.apart.body", "does not need it; add apart to needs"],
  ["steps.later.body", "only earlier steps"],
  ["steps.two.body", "only earlier steps"],
  ["steps.one.id", "in steps.one.body"],
  ["item.rows[id = steps.one.body.id]", "write $$.steps.one"],
  ["item.rows.(secrets.TOKEN)", "write $$.secrets.TOKEN"],
  ["itme.total > 1", "did you mean item?"],
  ["total > 1", "item.total"],
  ["item.status = paid", "Text goes in quotes"],
  ["body.ok", "body is not known here"],
  ["element.id", "only there in a step with each"],
  ["$lookup(secrets, item.name)", "secrets.NAME"],
  ["$item.total", "write item without the $"],
  ["$lowerCase(item.name)", "did you mean $lowercase?"],
  ["count(item.lines)", "did you mean $count?"],
  ["$eval(item.code)", "never evaluated"],
  ["{{ item.total > 1 }}", "leave out {{ }}"],
  ['item.stage = "{{ vars.STAGE }}"', "leave out {{ }}"],
  ["item.total\u00a0> 1", "no-break"],
  ["item.lines[state = “paid”]", "straight quotes"],
  ['item.state = "paid" or "sent"', "always true"],
  ["item.total == 1", "compare with ="],
  ["item.a && item.b", "write and, or"],
  ["!item.a", "$not"],
  ["item.lines.0.sku", "list[0]"],
  ["item.total > vars.MIN", "vars.MIN has no value"],
  ["", "empty"],
])("%s is refused", (source, advice) => {
  const lines = refusals(inStep(source));
  expect(lines).toEqual([expect.stringContaining(advice)]);
  expect(lines[0]).toMatch(/^steps\.2\.if: /);
});

test.each([
  'trigger.headers.`x-github-event` = "issues"',
  "item.total-item.discount > 0",
  "item.total - item.discount-1",
  "item.count-1",
  "item.total-steps.one.body.paid",
  "item.lines.(price-discount)",
  "item.lines[price-discount > 0 and item.id = 1].sku",
  "item.lines^(>price){ sku: $sum(quantity) }",
  'item.lines.{ "sku": sku, "order": %.id, "time": $$.trigger.time }',
  'item ~> |lines|{ "total": price * quantity }, ["price"]|',
  "item.lines@$line.item.stock[sku = $line.sku]",
  "item.lines#$at[$at < 2]",
  "item.jobs[steps.name = 'build']",
  "item.vars.x & item.secrets.Y & item.steps.z",
  "($double := function($n) { $n * 2 }; $map(item.list, $double) ~> $sum())",
  "steps.one.error.kind ?? steps.one.status",
  "$.item.id & $formatInteger(1, 'w') & $now()",
  'item.note = "a-b {{ c }} vars.D"',
])("%s is accepted", (source) => {
  expect(refusals(inStep(source))).toEqual([]);
});

test("each place has its own names", () => {
  const errors = [{ if: "status = 200 and body.error", message: "{{ body.error }} at {{ page }}" }];
  const poll = {
    type: "poll",
    every: "5m",
    request: { url: `${API}{{ cursor }}`, errors },
    next: "page + 1",
    key: "item.id",
  };
  const each = call("one", { each: "item.lines", http: { url: API, json: { "{{ element.k }}": "{{ element }}" } } });
  expect(
    refusals({
      trigger: poll,
      steps: [each],
      notify: { http: { url: "{{ secrets.URL }}", text: "{{ item.message }}" } },
    }),
  ).toEqual([]);

  const misplaced = refusals({
    trigger: { ...poll, request: { url: `${API}{{ item.id }}` }, items: "item.rows" },
    filter: "steps.one.body",
    label: "trigger.headers.a",
    steps: [call("one", { each: "element.lines", http: { url: API, form: { a: ["{{ cursor }}"], "{{ b }}": 1 } } })],
  });
  expect(misplaced.map((line) => line.split(":")[0]).sort()).toEqual([
    "filter",
    "label",
    "steps.0.each",
    "steps.0.http.form.a.0",
    "steps.0.http.form.{{ b }}",
    "trigger.items",
    "trigger.request.url",
  ]);
});
