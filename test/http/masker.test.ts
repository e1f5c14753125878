import { randomBytes } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson } from "../../shared/values/json.ts";
import { Masker } from "../../shared/values/masker.ts";
import { setUp } from "../support/server.ts";

const SPELLINGS = {
  plain: (s) => s,
  url: encodeURIComponent,
  path: encodeURI,
  lowerCase: (s) => encodeURIComponent(s).replace(/%../g, (hex) => hex.toLowerCase()),
  twice: (s) => encodeURIComponent(encodeURIComponent(s)),
  form: (s) => new URLSearchParams({ s }).toString().slice(2),
  json: (s) => JSON.stringify(s).slice(1, -1),
  php: (s) =>
    SPELLINGS.json(s)
      .replaceAll("/", "\\/")
      .replace(/[^ -~]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`),
  html: (s) => s.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll("'", "&#039;"),
  hex: (s) => Buffer.from(s).toString("hex"),
};

const secrets = fc
  .string({ unit: fc.constantFrom(..."abcXYZ019 /+=&<'\"\\%é€😀\n-_"), minLength: 8, maxLength: 30 })
  .map((s) => `k${s}z`);

test("a secret is hidden in every spelling", () => {
  fc.assert(
    fc.property(secrets, (secret) => {
      const masker = new Masker([secret]);
      for (const spell of Object.values(SPELLINGS)) expect(masker.text(`[${spell(secret)}]`)).toBe("[***]");
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("and in base64, wherever it begins", () => {
  fc.assert(
    fc.property(
      secrets,
      fc.constantFrom("", "u:", "me:", "you:"),
      fc.constantFrom("base64", "base64url"),
      (secret, user, form) => {
        const masked = new Masker([secret]).text(Buffer.from(user + secret).toString(form));
        expect(masked).toMatch(/^[^*]{0,6}\*\*\*[^*]{0,3}$/);
      },
    ),
    { seed: 1, numRuns: 40 },
  );
});

test.each(["", "a", "ab", "abc"])("no base64 digit that is shown behind %j has a bit of the secret", (before) => {
  for (const spell of [String, encodeURIComponent]) {
    const shown = (secret) => new Masker([secret]).text(spell(btoa(`${before}${secret}, and more`)));
    for (const middle of ["123456", "1234567", "12345678"]) expect(shown(`~${middle}?`)).toBe(shown(`!${middle}0`));
  }
});

test.each(["\n", "\r\n", "\\n"])("base64 in lines that end in %j hides a secret across them", (end) => {
  const secret = "hush-0123456789-abcdefghij";
  const wrapped = btoa(`${"x".repeat(105)}${secret}, and more`).replace(/.{76}/g, `$&${end}`);
  const shown = new Masker([secret]).text(`Got ${wrapped}.`);
  expect(shown).toBe(`Got ${wrapped.slice(0, 140 + end.length)}***${wrapped.slice(175 + 2 * end.length)}.`);
});

test("a secret inside another leaves no remainder", () => {
  expect(new Masker(["abcd1234", "xx-abcd1234-yy"]).text("xx-abcd1234-yy abcd1234")).toBe("*** ***");
});

test("a short secret is hidden where it stands alone, and an empty one hides nothing", () => {
  expect(new Masker(["ab", "", " "]).text("pin=ab, table")).toBe("pin=***, table");
});

test("a private key is hidden whole, also as JSON", () => {
  const key = `-----BEGIN KEY-----\n${randomBytes(2400).toString("base64").replace(/.{64}/g, "$&\n")}-----END KEY-----\n`;
  expect(new Masker([key]).text(JSON.stringify(key))).toMatch(/^"\*+\\n"$/);
});

test("the telling part of a URL or header secret is hidden on its own", () => {
  const masker = new Masker(["https://hooks.example.com/services/T1/B2/abc", "Bearer tok-12345678"]);
  expect(masker.text("hooks.example.com: Cannot POST /services/T1/B2/abc with tok-12345678")).toBe(
    "hooks.example.com: Cannot POST *** with ***",
  );
});

test("fields named like credentials are hidden, and others are not", () => {
  const hidden = ["access_token", "refreshToken", "Password", "password_confirmation", "client_secret", "X-API-Key"];
  const more = ["apiKey", "Authorization", "proxy-authorization", "cookie", "set-cookie", "private_key", "secretKey"];
  const shown = ["token_type", "author", "key", "secretary", "keyword", "idempotency-key"];
  const masker = new Masker([]);
  for (const name of [...hidden, ...more]) expect(masker.json([{ [name]: "x" }]), name).toEqual([{ [name]: "***" }]);
  for (const name of shown) expect(masker.json({ [name]: "x" })).toEqual({ [name]: "x" });
  const harmless = { max_tokens: 5, has_password: true, next_token: null };
  expect(masker.json(harmless)).toEqual(harmless);
});

test("what such a field held is hidden under other names too", () => {
  const masker = new Masker([]);
  masker.learn({
    body: [{ token: "abcdefgh1" }, { token: "none" }],
    "set-cookie": ["sid=cookie-value; Domain=example.com"],
  });
  expect(masker.text("abcdefgh1 none cookie-value example.com")).toBe("*** none *** example.com");
});

test("a secret is hidden as a key and as a number, and the original is left alone", () => {
  const value = parseJson('{"a":{"tok-12345678":1,"pin":987654,"id":8202522731445525542},"b":[1,"x"]}');
  const masked = new Masker(["tok-12345678", "987654", "8202522731445525542"]).json(value);
  expect(masked).toEqual({ a: { "***": 1, pin: "***", id: "***" }, b: [1, "x"] });
  expect(masked.b).toBe(value.b);
  expect(value.a.pin).toBe(987654);
  expect(new Masker(["not in there"]).json(value)).toBe(value);
});

test("a flood of token fields pushes out neither a secret nor what is learned after it", () => {
  const masker = new Masker(["the-stored-secret"]);
  for (let page = 0; page < 10; page++)
    masker.learn(Array.from({ length: 1000 }, (_, n) => ({ token: `token-${page}-${n}` })));
  masker.learn({ authorization: "Bearer the-late-one" });
  expect(masker.text("the-stored-secret the-late-one")).toBe("*** ***");
});

test("a field full of symbols is hidden without a pattern that never finishes", () => {
  const masker = new Masker([]);
  const tokens = [`${"\\".repeat(60)}!`, "é/%".repeat(1000)];
  masker.learn({ tokens });
  expect(tokens.map((token) => masker.text(JSON.stringify(token)))).toEqual(['"***"', '"***"']);
  expect(masker.text("\\".repeat(1000))).toHaveLength(1000);
});

test("a webhook's token is hidden wherever its address is echoed", () => {
  const url = `https://x.test/hooks/new-orders/${"k3".repeat(16)}`;
  const masker = new Masker([]);
  expect(masker.json({ to: `${url}?a=1` })).toEqual({ to: "https://x.test/hooks/new-orders/***?a=1" });
  expect(masker.text(encodeURIComponent(url))).toBe("https%3A%2F%2Fx.test%2Fhooks%2Fnew-orders%2F***");
  expect(masker.text("https://x.test/hooks/github/deliveries")).toBe("https://x.test/hooks/github/deliveries");
});

test("what one masker hid, another can learn from the result", () => {
  const value = { said: [{ text: "sent first-token and second-token!" }], plain: "a *** b" };
  const later = new Masker([]);
  later.learnHidden(value, new Masker(["first-token", "second-token"]).json(value));
  expect(later.text("second-token, sent first-token and a b")).toBe("***, sent *** and a b");
});

test("credential fields are hidden and learned in JSON that is only text", () => {
  const masker = new Masker([]);
  const body = '{"user":"zoe", "password" : "a\\"b", "auth":{"access_token":"abc\\/defgh"}, "token":"cut sh';
  expect(masker.json(body)).toBe('{"user":"zoe", "password" : "***", "auth":{"access_token":"***"}, "token":"***');
  masker.learn({ body });
  expect(masker.text("got abc/defgh")).toBe("got ***");
});

test("megabytes of quotes and escapes overflow no pattern", () => {
  for (const unit of ["\\n", "x", "=", "<a ", "://a:", "%3D", '\\"a":"', '"']) {
    const text = `"a":"${unit.repeat(4e6 / unit.length)}`;
    expect(new Masker([]).text(text) === text).toBe(true);
  }
});

test("text below a credential field is learned, and crowds out no plain one", () => {
  const masker = new Masker([]);
  const tokens = Array.from({ length: 50 }, (_, n) => ({ value: `nested-value-${n}` }));
  masker.learn({ tokens, password: "plain-password" });
  expect(masker.text("nested-value-0 plain-password")).toBe("*** ***");
});

test("a secret is hidden when a header's UTF-8 comes back as latin1", () => {
  expect(new Masker(["pässwörd"]).text(`got ${Buffer.from("pässwörd").toString("latin1")}`)).toBe("got ***");
});

test.each([
  ["access_token=gho_16C7e42F&scope=repo", "access_token=***&scope=repo"],
  ["see https://x.test/a?next=1&api_key=k%2F1#top", "see https://x.test/a?next=1&api_key=***#top"],
  ["to=https://x.test/#id_token=eyJ.a.b", "to=https://x.test/#id_token=***"],
  ["?back=%2Fa%3Faccess_token%3Dabc%26n%3D1&b=2", "?back=%2Fa%3Faccess_token%3D***%26n%3D1&b=2"],
  ["user[password]=abc&user%5Bpassword%5D=abc", "user[password]=***&user%5Bpassword%5D=***"],
  ['<a href="/x?a=1&amp;token=abc" apiKey="abc">', '<a href="/x?a=1&amp;token=***" apiKey="***">'],
  [
    '<s:Password Type="text">abc</s:Password><User>kim</User>',
    '<s:Password Type="text">***</s:Password><User>kim</User>',
  ],
  ["<token><![CDATA[abc]]></token>", "<token><![CDATA[***]]></token>"],
  ["postgres://kim:abc@db.test:5432/shop", "postgres://kim:***@db.test:5432/shop"],
  ["GET /\r\nAuthorization: Bearer abc.def\r\n", "GET /\r\nAuthorization: Bearer ***\r\n"],
  ['{"password": 1234, "max_tokens": 5}', '{"password": ***, "max_tokens": 5}'],
])("a credential is known by its name in %j", (text, shown) => {
  expect(new Masker([]).json({ text })).toEqual({ text: shown });
});

test.each(["max_tokens=5&token=&token_type=bearer", "http://x.test:8080/a@b", "<tokens>\n<n>1</n></tokens>", "a == b"])(
  "%j holds none",
  (text) => expect(new Masker([]).text(text)).toBe(text),
);

test("a token in a URL is hidden under other names too", () => {
  const masker = new Masker([]);
  masker.learn({ next: "https://x.test/?access_token=abc%2Fdefgh" });
  expect(masker.text("got abc/defgh")).toBe("got ***");
});

test.each([
  "kim@example.com:hunter2",
  `Basic ${btoa("kim@example.com:hunter2")}`,
  "smtp://kim%40example.com:hunter2@mail.test",
])("each half of the login in %s is hidden on its own", (secret) => {
  expect(new Masker([secret]).text("kim@example.com sent hunter2")).toBe("*** sent ***");
});

test("a key that stands as the user is hidden, and its stand-in password is not", () => {
  expect(new Masker(["the-api-key:X"]).text("X marks the-api-key")).toBe("X marks ***");
});

test("the credentials in a secret that is JSON are hidden on their own", () => {
  expect(new Masker(['{"user":"kim","client_secret":"abcd1234"}']).text("kim abcd1234")).toBe("kim ***");
});

test("a secret is hidden in every spelling at the end of a long list, and only its record is copied", () => {
  const records = Array.from({ length: 300 }, (_, n) => ({
    note: `a text that is longer than any of the secrets ${n}`,
  }));
  fc.assert(
    fc.property(secrets, (secret) => {
      const said = Object.values(SPELLINGS).map((spell) => spell(secret));
      const masked = new Masker([secret, "another-secret"]).json({ records, said });
      expect(masked.said).toEqual(said.map(() => "***"));
      expect(masked.records).toBe(records);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test("a field named __proto__ is masked like any other", () => {
  const masked = new Masker(["the-secret"]).json(parseJson('{"__proto__":"the-secret"}'));
  expect(Object.entries(masked)).toEqual([["__proto__", "***"]]);
});

test("a refused webhook shows no secret, to its sender or in the log", async () => {
  const { server } = await setUp();
  await server.setSecrets({ KEY: "the-stored-secret" });
  const trigger = { type: "webhook", key: "$number(secrets.KEY)" };
  const automation = await server.apply({ trigger, steps: [server.step("act")] });
  const answer = await fetch(automation.webhookUrl, { method: "POST", body: "{}" });
  const shown = [await answer.text(), server.logged("webhook.refused")[0].message];
  expect(shown).toEqual([expect.stringContaining("***"), expect.stringContaining("***")]);
  expect(shown.join()).not.toContain("the-stored-secret");
});

test("secrets that overlap are masked whole, as a long token and the header that it was sent in are", () => {
  const token = Array.from({ length: 120 }, (_, n) => `t${n}`).join("");
  const masker = new Masker([`Bearer ${token}`, "abcd-1234", "1234-wxyz"]);
  expect(masker.text(`got ${token}, abcd-1234-wxyz`)).toMatch(/^got \*+, \*\*\*$/);
});
