import fs from "node:fs";
import { expect, test } from "vitest";
import { loadSource } from "../../shared/definition/source.ts";
import { useS3 } from "../files/places.ts";
import { setUp } from "../support/server.ts";
import { useOpenSsh } from "./openssh.ts";

const EXAMPLE = "examples/files/partner-sftp.yaml";
const LOGIN = "examples/files/partner.yaml";

const [ssh, s3] = [useOpenSsh(), useS3()];

async function applyExample(hostKey = ssh.login.hostKey) {
  const { server, remote } = await setUp();
  const [partner, archive] = [ssh.place(), await s3.place()];
  const vars = {
    PARTNER: ssh.origin,
    PARTNER_FOLDER: `${partner.folder}/`,
    PARTNER_HOST_KEY: hostKey,
    ARCHIVE_BUCKET: archive.bucket,
    INTAKE_API: remote.url(),
  };
  await server.setSecrets({ PARTNER_SFTP_KEY: ssh.login.privateKey, INTAKE_TOKEN: "intake-token" });
  await server.api("PUT", "/connections/partner", loadSource(fs.readFileSync(LOGIN, "utf8"), LOGIN, vars).input);
  const automation = await server.apply(loadSource(fs.readFileSync(EXAMPLE, "utf8"), EXAMPLE, vars).input);
  return { server, remote, partner, archive, automation };
}

test("a partner's files are archived, uploaded once and cleared, through a two-day outage of the API", async () => {
  const { server, remote, partner, archive, automation } = await applyExample();
  const imported: string[][] = [];
  remote.on("/imports", async ({ at, headers, bytes }) => {
    if (at < 48 * 3600) return 503;
    const form = await new Response(bytes, { headers }).formData();
    imported.push([form.get("file").name, await form.get("file").text(), headers.authorization]);
    return 201;
  });
  await partner.put("orders Ö.csv", "1,2");
  await partner.put("readme.txt", "not for us");
  await server.advance("1d");
  await partner.put("late/returns.csv", "3,4");
  expect(Object.keys(await partner.tree())).toHaveLength(3);

  await server.advance("36h");
  expect(imported.sort()).toEqual([
    ["orders Ö.csv", "1,2", "Bearer intake-token"],
    ["returns.csv", "3,4", "Bearer intake-token"],
  ]);
  expect(await archive.tree()).toEqual({
    "partner/2027-03-01/orders Ö.csv": "1,2",
    "partner/2027-03-02/late/returns.csv": "3,4",
  });
  expect(await partner.tree()).toEqual({ "readme.txt": "not for us" });
  expect((await automation.show()).state).toBe("active");
  expect(await server.api("GET", "/connections/partner")).toMatchObject({
    usedBy: ["partner-sftp"],
    login: { status: "working" },
  });
});

test("a wrong host key fails the run, names the cause and shows no secret", async () => {
  const { server, automation } = await applyExample(ssh.fingerprint("user"));
  await server.advance("1h");
  const [run] = await automation.runs();
  expect(run).toMatchObject({
    status: "failure",
    error: { kind: "rejected", message: expect.stringContaining("host key") },
  });
  expect((await automation.show()).health).toMatchObject({
    status: "needs_login",
    why: expect.stringContaining("host key"),
  });
  expect(JSON.stringify([run, server.events])).not.toContain("PRIVATE KEY");
});
