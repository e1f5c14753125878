import { expect, test } from "vitest";
import { setUp } from "../support/server.ts";

const PAGES = [[1, 2], [3, 4], [5]];

/** A step that pages through `/list`, and one that hands on what it found. */
async function setUpPaging(paging: object, http: (url: string) => object = (url) => ({ url }), more = {}, top = {}) {
  const { server, remote } = await setUp();
  const all = { id: "all", http: http(remote.url("/list")), paging, ...more };
  const save = server.step("save", { http: { json: "{{ steps.all }}" } });
  const automation = await server.apply({ trigger: { type: "webhook" }, steps: [all, save], ...top });
  const saved = () => remote.calls("/save").map(({ json }) => json);
  const asked = () => remote.calls("/list").map(({ query }) => Number(query.p ?? 0));
  const error = async () => (await automation.operations((await automation.runs()).at(-1)))[0].error?.message;
  return { server, remote, automation, saved, asked, error };
}

const byQuery = (url: string) => ({ url, query: { p: "{{ page }}" } });
const BY_CURSOR = { items: "body.data", next: "body.next" };
const withCursor = (p: number) => ({ json: { data: PAGES[p], next: p < 2 ? p + 1 : null } });
const COUNTING = { next: "$count(body) > 0 ? (page ?? 0) + 1" };

test.each([
  ["a cursor", BY_CURSOR, byQuery, withCursor],
  [
    "a Link header",
    {},
    undefined,
    (p) => ({ json: PAGES[p], headers: p < 2 ? { link: `<?p=${p + 1}>; rel=next` } : {} }),
  ],
  ["a URL in the body", BY_CURSOR, undefined, (p) => ({ json: { data: PAGES[p], next: p < 2 && `/list?p=${p + 1}` } })],
  ["numbers up to an empty page", COUNTING, byQuery, (p) => ({ json: PAGES[p] ?? [] })],
  ["numbers up to a last page that repeats", COUNTING, byQuery, (p) => ({ json: PAGES[Math.min(p, 2)] })],
  [
    "numbers up to a 404",
    COUNTING,
    (url) => ({ ...byQuery(url), accept: [404] }),
    (p) => (PAGES[p] ? { json: PAGES[p] } : 404),
  ],
])("pages by %s", async (_, paging, http, answer) => {
  const { remote, automation, saved } = await setUpPaging(paging, http);
  remote.on("/list", ({ query }) => answer(Number(query.p ?? 0)));
  await automation.deliver();
  expect(saved()).toEqual([{ items: [1, 2, 3, 4, 5], count: 5 }]);
});

test("each page has the step's retries, its rate and a key of its own, also over a restart", async () => {
  const { server, remote, automation, saved, asked } = await setUpPaging(BY_CURSOR, byQuery, {
    rate: { limit: "1/m" },
  });
  remote.on("/list", withCursor(0), 500, 500, 500, withCursor(1), 500, withCursor(2));
  await automation.deliver();
  await server.advance("90s");
  await server.restart();
  await server.advance("10m");
  expect([asked(), saved()[0].items]).toEqual([[0, 1, 1, 1, 1, 2, 2], PAGES.flat()]);
  const calls = remote.calls("/list");
  expect(new Set(calls.map(({ headers }) => headers["idempotency-key"])).size).toBe(3);
  expect(calls[1].at).toBe(60);
});

test.each([
  ["resume goes on at the failed page", "resume", [0, 1, 1, 2]],
  ["replan asks afresh", "replan", [0, 1, 0, 1, 2]],
])("a run's retry by %s", async (_, mode, pages) => {
  const { server, remote, automation, saved, asked } = await setUpPaging(
    BY_CURSOR,
    byQuery,
    {},
    { retry: { after: "1h", times: 1, mode } },
  );
  remote.on("/list", withCursor(0), 401, ({ query }) => withCursor(Number(query.p ?? 0)));
  await automation.deliver();
  await server.advance("1h");
  expect([asked(), saved()[0].items]).toEqual([pages, PAGES.flat()]);
});

test.each([
  ["an error in a 200", { data: null, errors: ["Throttled"] }, /^Page 2 .* is an error instead of items/],
  ["no place for items", { results: [3] }, /^Page 2 .* has nothing at body.data/],
  ["null for items", { data: null }, /^Page 2 .* has null at body.data/],
  ["a message for items", { data: { message: "oops" } }, /^Page 2 .* has a message instead of items/],
  ["items and errors", { data: [3], errors: [{ message: "Timed out" }] }, /^Page 2 .* has errors beside.*Timed out/],
  ["a way back", { data: [1, 2], next: "a" }, /goes in circles/],
])("a page with %s fails the step, and does not end the list", async (_, json, message) => {
  const { remote, automation, saved, error } = await setUpPaging(BY_CURSOR, byQuery);
  remote.on("/list", { json: { data: [1, 2], next: "a" } }, { json });
  await automation.deliver();
  expect([await error(), saved()]).toEqual([expect.stringMatching(message), []]);
});

test.each([
  ["body.errors", [{ code: "GONE" }]],
  ['body.errors[code != "GONE"] ? $error("incomplete") : body.data', [1]],
])("items: %s reads the errors, and so decides about them", async (items, expected) => {
  const { remote, automation, saved } = await setUpPaging({ items });
  remote.on("/list", { json: { data: [1], errors: [{ code: "GONE" }] } });
  await automation.deliver();
  expect(saved()[0].items).toEqual(expected);
});

const LINKED = { link: "<?p=1>; rel=next" };

test.each([
  ["body.nxt", { next: "a" }, {}, /next reads body.nxt, which .* lacks.*body.next/],
  ["body.next", { links: { next: { href: "/list?p=1" } } }, {}, /body.links.next.href/],
  ["body.cursor", { meta: { nextPageToken: "a" } }, {}, /body.meta.nextPageToken/],
  ["body.more ? body.next", { has_more: true, next: "a" }, {}, /reads body.more.*body.has_more/],
  ["body.has_more ? body.data[-1].idd", { has_more: true }, {}, /reads idd/],
  ["body.info.(hasNextPage ? cursor)", { info: { hasNextPage: true, endCursor: "a" } }, {}, /reads cursor/],
  ["body.next", {}, LINKED, /Link header/],
  ["headers.next", {}, { "x-next-page": "2" }, /headers.x-next-page/],
  ["$count(body.dta) > 0 ? (page ?? 0) + 1", {}, {}, /reads body.dta.*did you mean data/],
  [undefined, { next: "a" }, {}, /body.next.*Set next/],
])("next: %s fails where it overlooks the second page of %j", async (next, more, headers, message) => {
  const { remote, automation, saved, error } = await setUpPaging({ items: "body.data", next }, next && byQuery);
  remote.on("/list", { json: { data: [{ id: 1 }], ...more }, headers });
  await automation.deliver();
  expect([await error(), saved()]).toEqual([expect.stringMatching(message), []]);
});

test.each([
  ["body.next", { text: "All", next_billing_date: "2027-04-01", total: 9 }],
  ["body.nextPageToken", { nextSyncToken: "a" }],
  ["body.paging.next", { paging: { cursors: { before: "a", after: "b" } } }],
  ["body.next", { next_cursor: 0, links: { next: null } }],
  ["body.more ? body.next", { next: "a" }],
  ["body.next_url", { has_more: false, next_cursor: "a" }],
  ["body.has_more and body.data[-1].id > 5 ? body.next", { has_more: true, next: "a" }],
  ["null", { next: "a" }],
])("next: %s rightly ends at a first page with %j", async (next, more) => {
  const { remote, automation, saved } = await setUpPaging({ items: "body.data", next }, byQuery);
  remote.on("/list", { json: { data: [{ id: 1, next: "b" }], ...more } });
  await automation.deliver();
  expect(saved()[0].count).toBe(1);
});

test("page may choose the URL, and a secret goes only to the first request's origin", async () => {
  const http = (url: string) => ({ url: `{{ page ?? "${url}" }}`, headers: { "X-Key": "{{ secrets.KEY }}" } });
  const { server, remote, automation, asked, error } = await setUpPaging(BY_CURSOR, http);
  await server.setSecrets({ KEY: "a-long-secret" });
  const elsewhere = remote.url("/list?p=2").replace("127.0.0.1", "localhost");
  remote.on("/list", { json: { data: [1], next: remote.url("/list?p=1") } }, { json: { data: [2], next: elsewhere } });
  await automation.deliver();
  expect([asked(), await error()]).toEqual([
    [0, 1],
    expect.stringMatching(/^Refused to send a secret to http:..localhost/),
  ]);
});

test("a hundred pages keep their order and their digits", async () => {
  const { remote, automation } = await setUpPaging(BY_CURSOR, byQuery);
  const row = (p: number) => `{"id":82025227314455255${p + 100},"text":"${"x".repeat(3000)}"}`;
  remote.on("/list", ({ query: { p = 0 } }) => ({ body: `{"data":[${row(+p)}],"next":${+p < 99 && +p + 1}}` }));
  await automation.deliver();
  const rows = Array.from({ length: 100 }, (_, p) => row(p));
  expect(remote.calls("/save")[0].text).toBe(`{"items":[${rows}],"count":100}`);
});

test.each([
  [
    { id: "a", http: { url: "https://example.com/{{ page }}" } },
    /page is only there in the request of a step with paging/,
  ],
  [{ id: "a", set: 1, paging: {} }, /goes only with http/],
  [{ id: "a", set: 1, where: "true" }, /needs each/],
  [{ id: "a", read: {} }, /unless from names a file/],
  [{ id: "a", read: { from: "{{ item.url }}" } }, /folder that is written out/],
])("refuses %j", async (step, message) => {
  const { server } = await setUp();
  await expect(server.apply({ trigger: { type: "webhook" }, steps: [step] })).rejects.toThrow(message);
});
