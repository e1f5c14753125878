import { describe, expect, test } from "vitest";
import { nextLink } from "../../shared/http/paging/link-header.ts";
import { keyText } from "../../shared/triggers/items.ts";
import { Failure } from "../../shared/values/failure.ts";
import { failureOf, rig, typed } from "./rig.ts";

async function read(reply, trigger = {}, at = {}) {
  const { page, remote } = await rig();
  remote.on("/source", reply);
  return page(trigger, at);
}

const itemsOf = async (...args) => (await read(...args)).items.map(({ item }) => item);

describe("items", () => {
  test("are keyed by id, else by content whatever the order of its fields", async () => {
    const { items } = await read({
      body: '[{"id":5},{"id":"5"},{"id":8202522731445525543},{"a":1,"b":2},{"b":2,"a":1},{"a":2}]',
    });
    const keys = items.map(({ key }) => key);
    expect(keys.slice(0, 3)).toEqual(["5", "5", "8202522731445525543"]);
    expect([keys[3] === keys[4], keys[3] === keys[5]]).toEqual([true, false]);
  });

  test("without a key do not hold up the others", async () => {
    const { items } = await read({ json: [{ n: 1 }, {}, { n: 3 }] }, { key: "item.n" });
    expect(items.map(({ key }) => key)).toEqual(["1", expect.any(Failure), "3"]);
  });

  test("need every member of a key that is a list, each as text", async () => {
    const json = [{ id: 5, at: 0 }, { id: "5", at: "0" }, { at: 1 }, { id: null, at: 1 }, { id: 6 }];
    const keys = async (key) => (await read({ json }, { key })).items.map(({ key }) => key);
    const none = expect.any(Failure);
    expect(await keys("[item.id, item.at]")).toEqual(['["5","0"]', '["5","0"]', none, none, none]);
    expect((await keys('[item.id, item.at ?: "new"]')).at(-1)).toBe('["6","new"]');
  });

  test("may have null behind the id in a key that is a list", () => {
    expect([keyText([5, null]), keyText([5, 1]), keyText([null, 1])]).toEqual(['["5",null]', '["5","1"]', undefined]);
  });

  test("that are the whole body are told apart by change, even with an id", async () => {
    const [up, down] = [await read({ json: { id: 1, up: true } }), await read({ json: { id: 1, up: false } })];
    expect([up.keyedByChange, up.items[0].key === down.items[0].key]).toEqual([true, false]);
    expect(await read({ json: { id: 1 } }, { key: "item.id" })).toMatchObject({
      keyedByChange: false,
      items: [{ key: "1" }],
    });
  });

  test("may be none, but must be found once before they may be missing", async () => {
    const trigger = { items: "body.orders" };
    expect(await itemsOf({ json: { orders: [] } }, trigger, { baselined: false })).toEqual([]);
    expect(await itemsOf({ json: {} }, trigger)).toEqual([]);
    expect(await itemsOf(204, trigger, { baselined: false })).toEqual([]);
    expect(await itemsOf(404, { ...trigger, request: { accept: [404] } })).toEqual([]);
    const { message } = await failureOf(read({ json: { Orders: [] } }, trigger, { baselined: false }));
    expect(message).toMatch(/^items \(body.orders\) yields nothing in the answer from .*: {"Orders":\[\]}$/);
  });
});

test("a body that is the item may tell of an error", async () => {
  const json = { id: 1, ok: false };
  expect([await itemsOf({ json }), await itemsOf({ json }, { key: "item.id" })]).toEqual([[json], [json]]);
});

test.each([{ data: null }, { data: { rows: [] } }, { data: {} }, { data: "" }, { next: "?more" }])(
  "a later page of a baseline may be %j",
  async (json) => {
    const trigger = { items: "body.data.rows.node", next: "body.next", request: { query: { p: "{{ page }}" } } };
    expect(await itemsOf({ json }, trigger, { baselined: false, next: { page: 2 } })).toEqual([]);
  },
);

const LOGIN = "\n<!DOCTYPE html><html><title>Sign in</title><input type=password></html>";

test.each([
  ["a login page", typed("text/html", LOGIN), {}, /a web page, not data/],
  ["a login page labelled as CSV", typed("text/csv", LOGIN), { format: "csv" }, /a web page, not data/],
  ["a login page labelled as XML", typed("text/xml", "<html><body/></html>"), {}, /a web page, not data/],
  ["a piece of HTML", typed("text/html", "Please <a href='/'>log in</a>"), { key: "item.id" }, /a web page, not data/],
  ["an empty 200", typed("application/json", ""), {}, /is empty/],
  ["half a JSON document", typed("text/plain", '[{"id":1},'), {}, /not valid JSON/],
  [
    "half a feed",
    typed("text/xml", "<rss><channel><item><guid>1</guid></item>"),
    {},
    /not a complete RSS or Atom feed/,
  ],
  ["plain text", typed("text/plain", "Rate limit exceeded"), { items: "body.rows" }, /yields nothing.*Rate limit/],
  [
    "a GraphQL error",
    { json: { data: null, errors: [{ message: "bad" }] } },
    { items: "body.data.x" },
    /error instead of items.*bad/,
  ],
  ["an error where items is a list", { json: { errors: [{}] } }, { items: "[body.data.x]" }, /error instead of items/],
  ["an error beside null", { json: { errors: [{}], data: null } }, { items: "[body.data]" }, /error instead of items/],
  [
    "an error beside an empty list",
    { json: { ok: false, data: [] } },
    { items: "body.data" },
    /error instead of items/,
  ],
  ["an error that has no key", { json: { ok: false } }, { key: "item.id" }, /error instead of items/],
  ["a bare GraphQL error", { json: { errors: [{ message: "bad" }] } }, {}, /error instead of items/],
  ["half a GraphQL answer", { json: { data: { x: [1] }, errors: [{}] } }, { items: "body.data.x" }, /errors beside/],
  [
    "a second page that next overlooks",
    { json: { rows: [1], next: "?p=2" } },
    { items: "body.rows", next: "body.nxt" },
    /next reads body.nxt/,
  ],
  ["an error in a 200", { json: { ok: false } }, { items: "body.messages" }, /error instead of items/],
  ["a notice labelled as CSV", typed("text/csv", "Service unavailable"), {}, /one line of text, not a table/],
  ["an error in JSON where CSV is asked for", { json: { a: 1, b: 2 } }, { format: "csv" }, /JSON, not a table/],
  ["a notice in JSON", { json: { message: "maintenance" } }, { items: "body.rows" }, /yields nothing.*maintenance/],
  ["null", typed("application/json", "null"), { items: "body.rows" }, /yields nothing.*null/],
  ["too many columns", typed("text/csv", "a,".repeat(20_000)), {}, /16384 columns/],
  ["too many elements", typed("text/xml", "<a/>".repeat(1_000_001)), {}, /limit of 1000000 tags/],
  ["a prologue without end", typed("text/xml", "<!--a-->".repeat(500)), {}, /not valid XML/],
  ["an open quote", typed("text/csv", 'id,n\n1,"x\n2,y'), {}, /not valid CSV: a quote mark on line 2/],
  ["an unnamed charset", typed("text/csv", Buffer.from("n\né", "latin1")), {}, /not valid utf-8 text/],
])("%s is an error, never an empty poll", async (_, reply, trigger, message) => {
  expect(await failureOf(read(reply, trigger))).toMatchObject({
    kind: "invalid",
    message: expect.stringMatching(message),
  });
});

test("a poll without next may watch just the first page", async () => {
  expect(await itemsOf({ json: { rows: [1], next: "?p=2" } }, { items: "body.rows" })).toEqual([1]);
});

test("an empty 200 is a page without items where it is accepted", async () => {
  const empty = typed("application/json", "");
  expect((await failureOf(read(empty))).message).toContain("accept: [200]");
  expect(await itemsOf(empty, { request: { accept: [200] } })).toEqual([]);
});

test("newest first, a later page of an unknown shape does not end paging", async () => {
  const trigger = { items: "body.rows", next: "body.next", request: { query: { p: "{{ page }}" } } };
  const later = (newestFirst) =>
    itemsOf({ json: { state: "busy" } }, { ...trigger, newestFirst }, { next: { page: 2 } });
  expect(await later(false)).toEqual([]);
  expect((await failureOf(later(true))).message).toMatch(/yields nothing.*busy/);
});

test("a web page can be watched on purpose", async () => {
  expect(await read(typed("text/html", LOGIN), { format: "text" })).toMatchObject({
    keyedByChange: true,
    items: [{ item: LOGIN }],
  });
});

test.each(["text/plain", "text/html", "application/octet-stream"])("JSON labelled %s is JSON", async (type) => {
  expect(await itemsOf(typed(type, '\uFEFF[{"id":1}]\r\n'))).toEqual([{ id: 1 }]);
});

test("XML keeps its digits, and one element is one item", async () => {
  const orders = (inner) =>
    itemsOf(typed("application/xml", `<orders>${inner}</orders>`), { items: "body.orders.order" });
  const order = "<order><id>08202522731445525542</id></order>";
  expect(await orders(order)).toEqual([{ id: "08202522731445525542" }]);
  expect(await orders(order.repeat(2))).toHaveLength(2);
});

describe("CSV", () => {
  const CLEAN = 'id,name,total\n007,"Zoë, €",1.50\n8202522731445525542,"a ""b""\nc",\n';

  test.each([
    ["clean", CLEAN],
    ["with a byte-order mark", `\uFEFF${CLEAN}`],
    ["with CRLF", CLEAN.replace(/\n(?!c)/g, "\r\n")],
    ["with semicolons", CLEAN.replace(/,(?! )/g, ";")],
    ["with Excel's sep line", `sep=;\n${CLEAN.replace(/,(?! )/g, ";")}`],
    ["as Excel's Unicode text", Buffer.from(`\uFEFF${CLEAN.replace(/,(?! )/g, "\t")}`, "utf16le")],
    ["with empty rows", `\n,,\n${CLEAN.replace("50\n", "50\n\n,,\n")} \n`],
    ["with empty columns", CLEAN.replace(/\n(?!c)/g, ",,\n")],
    ["with spaces after commas", CLEAN.replace(/,(?! )/g, ", ")],
  ])("%s", async (_, body) => {
    expect(await itemsOf(typed("text/csv", body))).toEqual([
      { id: "007", name: "Zoë, €", total: "1.50" },
      { id: "8202522731445525542", name: 'a "b"\nc', total: "" },
    ]);
  });

  test("is known by skip, which says where its header is", async () => {
    expect(await itemsOf(typed("text/plain", "Sales, May 2027\nid,sum\n1,5"), { skip: 1 })).toEqual([
      { id: "1", sum: "5" },
    ]);
  });

  test("is known by its file name, and takes a charset from the trigger", async () => {
    const { page, remote } = await rig();
    remote.on("/a.CSV", typed("application/vnd.ms-excel", Buffer.from("n;p\n\x80;1,5", "latin1")));
    const { items } = await page({ request: { url: remote.url("/a.CSV") }, charset: "windows-1252" });
    expect(items[0].item).toEqual({ n: "€", p: "1,5" });
  });
});

describe("a feed", () => {
  const FEEDS = {
    RSS: `<?xml version="1.0"?><!-- c --><rss version="2.0"><channel><title>t</title>
      <item><guid isPermaLink="false">007</guid><title>Q&amp;A</title><link>https://x.test/1</link><pubDate>Fri, 01 Jan 2027 09:00:00 +0100</pubDate></item>
      <item><link>https://x.test/2?a=1&b=2</link></item></channel></rss>`,
    Atom: `<feed xmlns="http://www.w3.org/2005/Atom"><title>t</title>
      <entry><id>007</id><title>Q&amp;A</title><link rel="edit" href="/e"/><link href="https://x.test/1"/><updated>2027-01-01T08:00:00Z</updated></entry>
      <entry><link href="https://x.test/2?a=1&amp;b=2"/></entry></feed>`,
    "JSON Feed": JSON.stringify({
      version: "https://jsonfeed.org/version/1.1",
      title: "t",
      items: [
        { id: "007", title: "Q&A", url: "https://x.test/1", date_published: "2027-01-01T08:00:00" },
        { url: "https://x.test/2?a=1&b=2" },
      ],
    }),
  };

  test.each(Object.keys(FEEDS))("in %s has entries of the one shape", async (format) => {
    expect((await read(typed("text/html", FEEDS[format]))).items).toMatchObject([
      {
        key: "007",
        item: { id: "007", title: "Q&A", link: "https://x.test/1", published: "2027-01-01T08:00:00.000Z" },
      },
      { key: "https://x.test/2?a=1&b=2", item: { title: "", published: null, categories: [] } },
    ]);
  });

  const entryWith = async (inner) =>
    (await itemsOf(typed("text/xml", `<rss><channel><item><guid>1</guid>${inner}</item></channel></rss>`)))[0];

  test.each([
    ["Mon, 04 Jan 2027 08:00:00 EST", "2027-01-04T13:00:00.000Z"],
    ["4 January 2027 8:00", "2027-01-04T08:00:00.000Z"],
    ["04.01.2027 08:00", "04.01.2027 08:00"],
    ["4\u00a0Jan\u00a02027", "2027-01-04T00:00:00.000Z"],
    ["2027-02-30T08:00:00Z", "2027-02-30T08:00:00Z"],
    ["Week 12", "Week 12"],
    ["31 Feb 2027 08:00 GMT", "31 Feb 2027 08:00 GMT"],
    ["04 Jan 2027 8:00 PM", "04 Jan 2027 8:00 PM"],
    ["Mon, 04 Jan 2027 08:00:00 CET", "Mon, 04 Jan 2027 08:00:00 CET"],
  ])("gives the date %s as %s", async (written, published) => {
    expect(await entryWith(`<pubDate>${written}</pubDate>`)).toMatchObject({ published });
  });

  test("may write about entities", async () => {
    const { summary } = await entryWith("<description><![CDATA[<!DOCTYPE html> and <!ENTITY x>]]></description>");
    expect(summary).toBe("<!DOCTYPE html> and <!ENTITY x>");
  });

  test.each([
    ["text/xml", "<feed><entry><id>7</id></entry></feed>"],
    ["application/feed+json", '{"items":[{"id":"7"}]}'],
  ])("that leaves out its namespace or version is still one: %s %s", async (type, body) => {
    expect(await itemsOf(typed(type, body))).toMatchObject([{ id: "7", categories: [] }]);
  });

  test.each([
    '<rss version="2.0"><channel></channel></rss>',
    '<feed xmlns="http://www.w3.org/2005/Atom"><title>t</title></feed>',
    '{"version":"https://jsonfeed.org/version/1.1","title":"t","items":[]}',
  ])("may have no entries: %s", async (body) => {
    expect(await itemsOf(typed("text/plain", body), {}, { baselined: false })).toEqual([]);
  });
});

describe("a position from release 0.1.0 knows items by the keys that it gave them", () => {
  const at = { formerReleaseAt: Date.parse("2027-01-02") };
  const keys = async (...args) =>
    (await read(...args)).items.map(({ key, former }) => [key, ...former.map(({ key }) => key)]);

  test("in a feed, unless an entry that shares a link is newer than the position", async () => {
    const entry = (day) => `<item><link>https://x.test/s</link><pubDate>${day} Jan 2027</pubDate></item>`;
    const based = '<item xml:base="https://y.test/"><link>a</link></item>';
    const own = expect.stringMatching(/^https:\/\/x.test\/s#/);
    expect(
      await keys(typed("text/xml", `<rss><channel>${entry(3)}${entry(1)}${based}</channel></rss>`), {}, at),
    ).toEqual([[own], [own, "https://x.test/s"], ["https://y.test/a", expect.stringMatching(/^http:\/\/127.*\/a$/)]]);
  });

  test("in XML and in tab-separated values", async () => {
    const xml = typed("text/xml", "<o><id>a <![CDATA[b]]></id></o>");
    expect(await keys(xml, { items: "body.o" }, at)).toEqual([["a b", "ab"]]);
    expect(await keys(typed("text/tab-separated-values", 'id\tn\n"a"\t1'), {}, at)).toEqual([['"a"', "a"]]);
  });
});

describe("paging", () => {
  test.each([
    ['<https://x.test/1>; rel="prev", <https://x.test/?a=1,2>; rel="next"', "https://x.test/?a=1,2"],
    ['</a>; title="x, <y>; rel=next"; rel=last, </b>; REL=Next', "/b"],
    ['</a>; rel="alternate next"', "/a"],
    ['</a>; rel="next-archive"', undefined],
    ['</a>; rel="next"; results="false"', undefined],
  ])("in Link: %s the next page is %s", (header, target) => {
    expect(nextLink(header)).toBe(target);
  });

  test("next is a URL, relative or not, unless the request reads page", async () => {
    const reply = { json: { rows: [], next: "?after=a" } };
    const trigger = { items: "body.rows", next: "body.next" };
    expect((await read(reply, trigger)).next.url).toMatch(/^http:.*\/source\?after=a$/);
    expect((await read(reply, { ...trigger, request: { query: { p: "{{ page }}" } } })).next).toEqual({
      page: "?after=a",
    });
    for (const next of [null, "", false])
      expect((await read({ json: { rows: [], next } }, trigger)).next).toBeUndefined();
    expect((await failureOf(read({ json: { rows: [], next: 2 } }, trigger))).message).toMatch(/must yield a URL/);
  });

  test("an ETag is kept only where it speaks for every page", async () => {
    const paged = { headers: { etag: '"v1"', link: "</2>; rel=next" }, json: [] };
    expect((await read({ headers: { etag: '"v1"' }, json: [] })).etag).toBe('"v1"');
    expect((await read(paged)).etag).toBeUndefined();
    expect((await read({ headers: { etag: '"v1"' }, json: [] }, { next: "headers.`x-next`" })).etag).toBeUndefined();
    expect((await read(paged, { newestFirst: true })).etag).toBe('"v1"');
  });

  test("a 304 is no news, unless it links to a page that was not there before", async () => {
    const at = { etag: '"v1"' };
    expect(await read(({ headers }) => (headers["if-none-match"] === at.etag ? 304 : 500), {}, at)).toEqual({
      unchanged: true,
    });
    expect(await read({ status: 304, headers: { link: "</2>; rel=next" } }, {}, at)).toMatchObject({
      items: [],
      next: { url: expect.stringMatching(/\/2$/) },
    });
  });
});
