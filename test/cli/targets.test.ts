import { afterEach, describe, expect, it, vi } from "vitest";
import { API_OUTPUT } from "../../infra/aws/api-output.ts";
import { send } from "../support/client.ts";
import { Remote } from "../support/remote.ts";
import { command, launch, setUpCommands } from "./terminal.ts";

describe("finding a server", () => {
  it("says how to start one", async () => {
    expect(await command(["list"])).toMatchObject({ code: 1, err: expect.stringContaining("mulligan serve") });
  });

  it("never sends the data folder's token to another address", async () => {
    const { env, mulligan, remote, server } = await setUpCommands();
    expect(await mulligan("list", "--url", remote.url())).toMatchObject({
      code: 1,
      err: expect.stringContaining("Set MULLIGAN_TOKEN"),
    });
    expect((await command(["list"], { env: { ...env, MULLIGAN_URL: remote.url() } })).code).toBe(1);
    expect(remote.calls()).toEqual([]);
    expect((await mulligan("list", "--url", server.url.replace("127.0.0.1", "localhost"))).code).toBe(0);
  });

  it("uses MULLIGAN_URL and MULLIGAN_TOKEN, and explains a refusal", async () => {
    const { server } = await setUpCommands();
    const list = (token: string) =>
      command(["list", "--json"], { env: { MULLIGAN_URL: `${server.url}/`, MULLIGAN_TOKEN: token } });
    expect(await list(server.token)).toEqual({ code: 0, out: "[]\n", err: "" });
    expect(await list("wrong")).toMatchObject({ code: 1, err: expect.stringContaining("MULLIGAN_TOKEN must be") });
    await server.close();
    expect((await list(server.token)).err).toContain("does not answer");
  });

  it("follows no redirect, and knows an answer that is not Mulligan's", async () => {
    const remote = await Remote.start();
    remote.on("/api/secrets", { status: 302, headers: { location: "/elsewhere" }, body: "<html>" });
    const { code, err } = await command(["secret", "list", "--url", remote.url()], { env: { MULLIGAN_TOKEN: "t" } });
    expect([code, err, remote.calls("/elsewhere")]).toEqual([1, expect.stringContaining("not Mulligan's answer"), []]);
  });

  it("prints a local server's console link", async () => {
    const { mulligan, server } = await setUpCommands();
    expect((await mulligan("console")).out).toBe(`${server.url}/#token=${server.token}\n`);
  });
});

describe("a stack", () => {
  afterEach(() => vi.unstubAllEnvs());

  /** One loopback server plays CloudFormation and the API. */
  async function setUpStack(description = API_OUTPUT) {
    const remote = await Remote.start();
    const theirs = `<member><OutputKey>ShopApiUrl</OutputKey><OutputValue>${remote.url("/shop")}</OutputValue></member>`;
    const ours = `<member><OutputKey>MulliganApiUrl</OutputKey><OutputValue>${remote.url()}</OutputValue><Description>${description}</Description></member>`;
    const outputs = `<Outputs>${theirs}${ours}</Outputs>`;
    const body = `<DescribeStacksResponse><DescribeStacksResult><Stacks><member>${outputs}</member></Stacks></DescribeStacksResult></DescribeStacksResponse>`;
    remote.on("/", { headers: { "content-type": "text/xml" }, body });
    remote.on("/api/info", { json: { now: "2027-01-01T00:00:00Z" } });
    const env = {
      AWS_ENDPOINT_URL: remote.url(),
      AWS_REGION: "eu-west-1",
      AWS_ACCESS_KEY_ID: "dummy",
      AWS_SECRET_ACCESS_KEY: "dummy",
      AWS_PROFILE: undefined,
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
    };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    return remote;
  }

  const SIGNED = /^AWS4-HMAC-SHA256 Credential=dummy\/\d{8}\/eu-west-1\/execute-api\/aws4_request/;

  it("is found among outputs with like names, and gets signed calls", async () => {
    const remote = await setUpStack();
    remote.on("/api/automations/a/runs", { json: { items: [], next: null } });
    expect(await command(["runs", "a", "--label", "x y+z", "--stack", "Prod", "--json"])).toMatchObject({
      code: 0,
      out: "[]\n",
    });
    expect(remote.calls("/")[0].text).toContain("StackName=Prod");
    expect(remote.calls("/api/automations/a/runs")).toMatchObject([
      { query: { label: "x y+z" }, headers: { authorization: expect.stringMatching(SIGNED) } },
    ]);
  });

  it("explains a stack that is not Mulligan's, and a missing permission", async () => {
    await setUpStack("Other");
    expect((await command(["list", "--stack", "Prod"])).err).toContain("has no output with Mulligan's address");
    (await setUpStack()).on("/api/automations", { status: 403, json: { message: "Forbidden" } });
    expect((await command(["list", "--stack", "Prod"])).err).toContain("execute-api:Invoke");
  });

  it("has a console that signs only for the page that holds its token", async () => {
    const remote = await setUpStack();
    const [, url, token] = await launch(["console", "--stack", "Prod"]).stdout.shows(
      /^(http:\/\/127\.0\.0\.1:\d+)\/#token=(\w+)$/m,
    );
    const pause = (headers: object) => send("POST", `${url}/api/automations/a/pause`, { n: 1 }, headers);
    const authorization = `Bearer ${token}`;

    expect((await pause({})).status).toBe(401);
    expect((await pause({ authorization, origin: "https://other.example" })).status).toBe(403);
    expect(remote.calls("/api/automations/a/pause")).toEqual([]);

    const answer = await pause({ authorization, origin: url });
    expect([answer.status, answer.headers.get("access-control-allow-origin")]).toEqual([200, null]);
    expect(remote.calls("/api/automations/a/pause")).toMatchObject([
      { json: { n: 1 }, headers: { authorization: expect.stringMatching(SIGNED) } },
    ]);
  });
});
