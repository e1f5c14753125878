import { execFileSync } from "node:child_process";
import path from "node:path";
import { build } from "esbuild";
import { LAMBDA_BUNDLE } from "../../../infra/build/lambda.ts";
import type { Account } from "../rehearsal/account.ts";
import { awsEnvironment } from "../rehearsal/endpoint.ts";
import type { Stage } from "../rehearsal/stage.ts";

const ROUNDS = 31;
const LOAD = "const from = performance.now(); await import(process.argv[1]); console.log(performance.now() - from);";

/** The median time in ms to import each bundle in a new process. They take turns, so that noise falls on both. */
export async function loadTimes(aws: Account, { assembly, node }: Stage) {
  const bare = path.join(assembly, "bare");
  await build({ ...LAMBDA_BUNDLE, entryPoints: { index: "test/aws/bench/bare-webhook.ts" }, outdir: bare });
  const { Code, Environment, role } = aws.lambda.find("webhook");
  const folders = { bare, webhook: aws.template.assets().find(({ key }) => key === Code.S3Key).path };
  const env = { ...Environment.Variables, ...awsEnvironment(aws.endpointUrl, role) };
  const times = { bare: [], webhook: [] };
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, folder] of Object.entries(folders)) {
      const words = ["--input-type=module", "-e", LOAD, path.join(folder, "index.mjs")];
      times[name].push(Number(execFileSync(node, words, { env, encoding: "utf8" })));
    }
  }
  const median = (list: number[]) => list.toSorted((a, b) => a - b)[(ROUNDS - 1) / 2];
  return { bare: median(times.bare), webhook: median(times.webhook) };
}
