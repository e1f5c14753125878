import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { oneChunk } from "../../../infra/build/cold-start.ts";
import { LAMBDA_BUNDLE } from "../../../infra/build/lambda.ts";
import type { Account } from "../rehearsal/account.ts";
import { awsEnvironment } from "../rehearsal/endpoint.ts";
import type { Stage } from "../rehearsal/stage.ts";
import { apply, order } from "./workloads.ts";

const ROUNDS = 21;
const BARE = "test/aws/bench/bare-webhook.ts";
const START = `
  const [from, before] = [performance.now(), process.cpuUsage()];
  const cpu = ({ user, system } = process.cpuUsage(before)) => (user + system) / 1000;
  const { handler } = await import(process.argv[1]);
  const times = { "load, CPU": cpu(), "load, clock": performance.now() - from };
  const answer = await handler(JSON.parse(process.argv[2]), { getRemainingTimeInMillis: () => 29000 });
  if (answer.statusCode !== 202) throw new Error(answer.body);
  console.log(JSON.stringify({ ...times, "load and first answer, CPU": cpu() }));
  process.exit();`;

/** Median times in ms, each of a new process. The cases take turns, so that noise falls on all. */
export async function coldStarts(aws: Account, { assembly, node }: Stage) {
  const bare = path.join(assembly, "bare");
  await build({ ...LAMBDA_BUNDLE, entryPoints: { index: BARE }, plugins: [oneChunk(BARE)], outdir: bare });
  const { Code, Environment, role } = aws.lambda.find("webhook");
  const webhook = aws.template.assets().find(({ key }) => key === Code.S3Key).path;
  const env = { ...Environment.Variables, ...awsEnvironment(aws.endpointUrl, role) };
  const addressOf = async (id: string, label: string) => {
    const steps = [{ id: "note", set: "{{ item }}" }];
    return new URL((await apply(aws, { id, trigger: { type: "webhook" }, label, steps })).webhookUrl).pathname;
  };
  const plain = await addressOf("plain-label", "item.customer.name");
  const cases = {
    bare: [bare, plain],
    webhook: [webhook, plain],
    "webhook that needs JSONata": [webhook, await addressOf("worked-label", "'To ' & item.customer.name")],
  };

  const samples = Object.fromEntries(Object.keys(cases).map((name) => [name, []]));
  aws.sqs.delivery = "never";
  for (let round = 0, sent = 0; round < ROUNDS; round++) {
    for (const [name, [folder, rawPath]] of Object.entries(cases)) {
      const event = JSON.stringify(requestTo(rawPath, order(sent++)));
      const words = ["--input-type=module", "-e", START, path.join(folder, "index.mjs"), event];
      const { stdout } = await promisify(execFile)(node, words, { env });
      samples[name].push(JSON.parse(stdout.trim().split("\n").at(-1)));
    }
  }
  aws.sqs.delivery = "once";
  return Object.fromEntries(Object.entries(samples).map(([name, list]) => [name, mediansOf(list)]));
}

function requestTo(rawPath: string, body: string) {
  const requestContext = { domainName: "127.0.0.1", http: { method: "POST" } };
  const headers = { "content-type": "application/json" };
  return { rawPath, rawQueryString: "", headers, requestContext, body, isBase64Encoded: false };
}

function mediansOf(samples: Record<string, number>[]) {
  const median = (name: string) => samples.map((each) => each[name]).toSorted((a, b) => a - b)[(ROUNDS - 1) / 2];
  return Object.fromEntries(Object.keys(samples[0]).map((name) => [name, Math.round(median(name))]));
}
