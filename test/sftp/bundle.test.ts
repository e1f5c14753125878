import { expect, onTestFinished, test } from "vitest";
import { buildCli } from "../../infra/build/cli.ts";
import { ServerProcess } from "../support/process.ts";
import { scratchFolder } from "../support/scratch.ts";
import { useOpenSsh } from "./openssh.ts";

const ssh = useOpenSsh();

test("the built program speaks SFTP without ssh2's native parts, and ends with a connection open", async () => {
  await buildCli();
  const [server, place] = [new ServerProcess(scratchFolder()), ssh.place({ privateKey: "{{ secrets.KEY }}" })];
  onTestFinished(() => server.stop());
  await place.put("in/a", "a");
  await server.start();
  await server.api("PUT", "/secrets/KEY", { value: ssh.login.privateKey });
  await server.api("PUT", "/automations/a", {
    id: "a",
    connections: place.connections,
    trigger: { type: "files", every: "1h", from: `${place.url}in/` },
    steps: [{ id: "copy", copy: { to: `${place.url}out/` } }],
  });
  await expect
    .poll(() => server.list("/automations/a/runs"), { timeout: 30_000 })
    .toMatchObject([{ status: "success" }]);
  expect(await place.tree("out")).toEqual({ a: "a" });
  expect(await server.stop("SIGTERM")).toBe(0);
});
