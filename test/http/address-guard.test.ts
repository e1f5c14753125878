import { expect, test } from "vitest";
import { addressRefusal } from "../../shared/adapters/address-guard.ts";
import { Remote } from "../support/remote.ts";
import { failureOf, rig } from "./rig.ts";

const named = { hostname: "db.corp.example", literal: true };
const fromData = { ...named, literal: false };

test.each(["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"])(
  "%s is public",
  (address) => {
    expect(addressRefusal(address, fromData, [])).toBeNull();
  },
);

test.each([
  ...["127.0.0.1", "127.9.9.9", "0.0.0.0", "10.1.2.3", "172.31.255.255", "192.168.0.1", "100.100.100.200"],
  ...["192.0.0.192", "198.18.0.1", "224.0.0.1", "255.255.255.255", "::", "::1", "fc00::1", "fec0::1", "ff02::1"],
  ...["::ffff:10.0.0.1", "::7f00:1", "64:ff9b::a00:1", "64:ff9b:1::808:808", "2002:a00:1::"],
])("%s is for literal hosts only, and only where allowed", (address) => {
  expect(addressRefusal(address, fromData, "literal")).toMatch(/must be public/);
  expect(addressRefusal(address, named, "literal")).toBeNull();
  expect(addressRefusal(address, named, [])).toMatch(/allowed private hosts/);
});

test.each([
  "169.254.169.254",
  "169.254.170.2",
  "fe80::1",
  "fe80::1%eth0",
  "fd00:ec2::254",
  "::ffff:a9fe:a9fe",
  "64:ff9b::a9fe:a9fe",
  "2002:a9fe:a9fe::",
])("%s is refused whatever is allowed", (address) => {
  for (const allow of ["literal", [named.hostname, "0.0.0.0/0", "::/0"]]) {
    expect(addressRefusal(address, named, allow)).toMatch(/link-local/);
  }
});

test("a stack allows private hosts by name, suffix or range, but never for data", () => {
  const allows = (entry) => addressRefusal("10.0.1.5", named, [entry]) === null;
  expect(["DB.corp.example", "*.corp.example", "10.0.0.0/16"].map(allows)).toEqual([true, true, true]);
  expect(["corp.example", "*.orp.example", "10.1.0.0/16", "fc00::/7"].map(allows)).toEqual([
    false,
    false,
    false,
    false,
  ]);
  expect(addressRefusal("10.0.1.5", fromData, ["10.0.0.0/8"])).not.toBeNull();
});

test("a private host from data is refused, however it is spelled and though a connection to it is open", async () => {
  const { call, remote } = await rig();
  await call({ url: remote.url("/named") });
  for (const host of ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]) {
    const item = { url: remote.url("/data").replace("127.0.0.1", host) };
    expect(await failureOf(call({ url: "{{ item.url }}" }, { item }))).toMatchObject({
      kind: "invalid",
      message: expect.stringContaining("must be public"),
      unsent: true,
    });
  }
  expect(remote.calls().map(({ path }) => path)).toEqual(["/named"]);
});

test("a port from data makes the origin one from data", async () => {
  const { call, remote } = await rig();
  const item = { port: new URL(remote.url()).port };
  expect((await failureOf(call({ url: "http://127.0.0.1:{{ item.port }}/" }, { item }))).message).toMatch(
    /must be public/,
  );
});

test("a redirect may stay on the named origin, but not lead to another private one", async () => {
  const { call, remote } = await rig();
  const inner = await Remote.start();
  remote.on("/a", { status: 302, headers: { location: "/b" } });
  remote.on("/b", { status: 302, headers: { location: inner.url("/c") } });
  expect(await failureOf(call({ url: remote.url("/a") }))).toMatchObject({ kind: "invalid", unsent: false });
  expect([remote.calls().length, inner.calls().length]).toEqual([2, 0]);
});

test("a URL in a secret is the operator's own", async () => {
  const { call, remote, secrets } = await rig();
  Object.assign(secrets, { HOOK: `${remote.url("/hook")}\n`, HOST: new URL(remote.url()).host });
  await call({ url: "{{ secrets.HOOK }}" });
  await call({ url: "{{ secrets.HOOK }}/{{ item.id }}" }, { item: { id: 7 } });
  await call({ url: "http://{{ secrets.HOST }}/x" });
  expect(remote.calls().map(({ path }) => path)).toEqual(["/hook", "/hook/7", "/x"]);
});

test("on a stack, a literal private host must be on the list", async () => {
  const strict = await rig({ allowPrivate: [] });
  expect((await failureOf(strict.call({ url: strict.remote.url() }))).message).toMatch(/allowed private hosts/);
  const listed = await rig({ allowPrivate: ["localhost"] });
  expect((await listed.call({ url: listed.remote.url().replace("127.0.0.1", "localhost") })).status).toBe(200);
});
