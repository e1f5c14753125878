import fs from "node:fs";
import path from "node:path";
import { aws_s3, Duration, Lazy, Stack } from "aws-cdk-lib";
import { expect, test } from "vitest";
import { checkProps } from "../../infra/aws/check-props.ts";
import { configLists } from "../../infra/aws/config-lists.ts";
import { readManifest } from "../../infra/aws/manifest.ts";
import { scratchFolder } from "../support/scratch.ts";

const token = Lazy.string({ produce: () => "later" });
const stack = new Stack();
const [files, ledgers] = ["files", "ledgers"].map((name) => aws_s3.Bucket.fromBucketName(stack, name, name));
const buckets = [{ bucket: files }, { bucket: ledgers, readOnly: true, events: false }];

function manifestOf(lines: string[], vars = {}) {
  const folder = scratchFolder();
  fs.writeFileSync(path.join(folder, "orders.yaml"), ["id: orders", ...lines].join("\n"));
  return readManifest({ definitions: [folder], vars, buckets });
}

const calling = (url: string) => ["trigger: { type: manual }", "steps:", `  - { id: a, http: { url: "${url}" } }`];

test("a bad definition fails the synth with its file, line and field", () => {
  const lines = [...calling("https://example.com"), "retry: { after: 1m, times: 1 }"];
  expect(() => manifestOf(lines)).toThrow(/orders\.yaml:5: retry\.after: /);
});

test("a var that is a token is left to the deployment, and the rest is still checked", () => {
  const vars = { API: token, NAME: "Zoë" };
  const { manifest, lateVars } = manifestOf(calling("{{ vars.API }}"), vars);
  expect(manifest).toMatchObject({ vars: '{"NAME":"Zoë"}', files: [{ name: "orders.yaml" }] });
  expect(lateVars).toEqual({ API: token });
  expect(() => manifestOf([...calling("{{ vars.API }}"), "retyr: {}"], vars)).toThrow("retyr");
  expect(() => manifestOf(calling("{{ vars.TYPO }}"), vars)).toThrow("TYPO");
});

test.each([
  ["files", "file:///in/", "copy: { to: 's3://files/out/' }", "local disk"],
  ["files", "s3://files/in/", "copy: { to: 's3://other/' }", "other is not among"],
  ["files", "s3://files/in/", "copy: { to: 's3://ledgers/' }", "read-only"],
  ["files", "s3://ledgers/", "delete: {}", "read-only"],
  ["file-event", "s3://ledgers/", "set: 1", "events off"],
])("a %s trigger on %s with %s fails the synth", (type, from, action, words) => {
  const trigger = `trigger: { type: ${type}, from: "${from}"${type === "files" ? ", every: 1h" : ""} }`;
  expect(() => manifestOf([trigger, `steps: [{ id: a, ${action} }]`])).toThrow(words);
});

test.each([
  [{ workerConcurrency: 1 }, "from 2 to 1000"],
  [{ webhookRateLimit: 0 }, "webhookRateLimit"],
  [{ retention: Duration.hours(1) }, "a day or more"],
  [{ vpcSubnets: {} }, "needs vpc"],
])("a property out of range is named (%#)", (props, words) => {
  expect(() => checkProps(props)).toThrow(words);
});

test.each(["10.0.0.0/33", "10.0.0.256", "10.0.*", "*", "https://crm.internal", "crm.internal:8443", ""])(
  "allowedPrivateHosts refuses %j",
  (entry) => {
    expect(() => checkProps({ allowedPrivateHosts: ["crm.internal", entry] })).toThrow(`not "${entry}"`);
  },
);

test("allowedPrivateHosts takes names, suffixes, addresses, ranges and tokens", () => {
  const allowedPrivateHosts = ["crm", "CRM.internal", "*.corp.example", "10.1.2.3", "10.0.0.0/8", "fd12::/16", token];
  expect(() => checkProps({ allowedPrivateHosts })).not.toThrow();
});

test("thirty buckets of unknown name fit the functions' environment, and more fail the synth", () => {
  const unnamed = { bucket: new aws_s3.Bucket(stack, "Unnamed") };
  expect(configLists(Array(30).fill(unnamed), []).buckets).toHaveLength(30);
  expect(() => configLists(Array(31).fill(unnamed), [])).toThrow("2300 fit");
});
