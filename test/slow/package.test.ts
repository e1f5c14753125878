import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";

const ROOT = path.join(import.meta.dirname, "../..");
const TEN_MINUTES = 600_000;
const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "mulligan-package-")));
const source = path.join(scratch, "source");

/** Without the programs that `npm run` adds, so that nothing is found in the checkout by accident. */
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("MULLIGAN_"))),
  PATH: process.env.PATH.split(path.delimiter)
    .filter((folder) => !folder.includes("node_modules"))
    .join(path.delimiter),
  // If CDK reached for Docker, this would fail the synthesis.
  CDK_DOCKER: "false",
};

async function run(cwd: string, program: string, ...args: string[]) {
  return (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout;
}

const npm = (cwd: string, ...args: string[]) => run(cwd, "npm", ...args, "--no-audit", "--no-fund", "--prefer-offline");
const binIn = (project: string) => path.join(project, "node_modules/.bin/mulligan");

async function install(name: string, spec: string) {
  const project = path.join(scratch, name);
  fs.mkdirSync(project);
  fs.writeFileSync(path.join(project, "package.json"), "{}");
  await npm(project, "install", spec);
  return project;
}

/** Serves the first automation of `mulligan init`, runs it, and stops the server. */
async function expectToServe(project: string) {
  const server = spawn(binIn(project), ["serve", "automations", "--port", "0"], {
    cwd: project,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void server.kill("SIGKILL"));
  const url = await new Promise((resolve, reject) => {
    createInterface({ input: server.stdout }).on(
      "line",
      (line) => line.includes("listening on") && resolve(line.split(" ").at(-1)),
    );
    server.on("exit", (code) => reject(new Error(`serve ended with ${code}`)));
  });
  await run(project, binIn(project), "run", "hello", "--item", '{"name": "Zoë"}', "--wait");
  expect(await run(project, binIn(project), "show", "hello")).toContain('"Hello, Zoë!"');
  expect((await fetch(`${url}/main.js`)).status).toBe(200);
  server.kill("SIGTERM");
  expect(await once(server, "exit")).toEqual([0, null]);
}

// Packing builds afresh, so it is done in a copy. The copy is a repository too, for the install from git.
beforeAll(async () => {
  const files = (await run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")).split("\0");
  for (const file of files.filter((file) => file && fs.existsSync(path.join(ROOT, file)))) {
    fs.cpSync(path.join(ROOT, file), path.join(source, file));
  }
  await run(source, "git", "init", "--quiet");
  await run(source, "git", "add", ".");
  await run(
    source,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.com",
    "commit",
    "--quiet",
    "--no-gpg-sign",
    "-m",
    "Copy",
  );
  fs.symlinkSync(path.join(ROOT, "node_modules"), path.join(source, "node_modules"));
}, TEN_MINUTES);

afterAll(() => fs.rmSync(scratch, { recursive: true, force: true }), TEN_MINUTES);

describe("the package", { timeout: TEN_MINUTES }, () => {
  it("installs from its tarball without CDK, and makes a project that serves and synthesizes", async () => {
    const tarball = (await npm(source, "pack", "--silent")).trim().split("\n").at(-1);
    const tool = await install("tool", path.join(source, tarball));
    expect(fs.existsSync(path.join(tool, "node_modules/aws-cdk-lib"))).toBe(false);
    const installed = path.join(tool, "node_modules/mulligan");
    const manual = fs.readFileSync(path.join(installed, "docs/cli.md"), "utf8");
    const [, line, shown] = /^\$ mulligan (simulate .*)\n([^`]*)/m.exec(manual);
    expect(await run(installed, binIn(tool), ...line.split(" "))).toBe(shown);

    const project = path.join(scratch, "project");
    await run(tool, binIn(tool), "init", project);
    fs.rmSync(tool, { recursive: true });
    await npm(project, "install");
    await expectToServe(project);

    const read = (file: string) => fs.readFileSync(path.resolve(project, file), "utf8");
    const [, schema] = /\$schema=(\S+)/.exec(read("automations/hello.yaml"));
    expect(JSON.parse(read(path.join("automations", schema))).properties).toHaveProperty("trigger");
    expect(read("node_modules/mulligan/dist/THIRD-PARTY-NOTICES.txt")).toMatch(/^jsonata .*\(MIT\)$/m);

    const tsc = path.join(ROOT, "node_modules/typescript/bin/tsc");
    await run(
      project,
      process.execPath,
      tsc,
      "--noEmit",
      "--allowJs",
      "--strict",
      "--skipLibCheck",
      "--module",
      "nodenext",
      "app.mjs",
    );

    // What the CDK CLI would do with cdk.json, without its look-up of an account.
    const { app, context } = JSON.parse(read("cdk.json"));
    await run(project, "env", "CDK_OUTDIR=cdk.out", `CDK_CONTEXT_JSON=${JSON.stringify(context)}`, "sh", "-c", app);
    const { Resources, Outputs } = JSON.parse(read("cdk.out/Mulligan.template.json"));
    expect(Object.values(Resources).map(({ Type }) => Type)).toEqual(
      expect.arrayContaining(["AWS::Lambda::Function", "Custom::MulliganDefinitions"]),
    );
    expect(Outputs).toHaveProperty("MulliganApiUrl");
  });

  it("installs from a git URL", async () => {
    const project = await install("from-git", `git+${pathToFileURL(source)}`);
    await run(project, binIn(project), "init");
    await expectToServe(project);
  });
});
