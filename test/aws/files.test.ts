import { expect, test } from "vitest";
import { rehearse } from "./rehearsal/rehearse.ts";

const NAMES = ["raw file+1.txt", "Ö.txt", "100%.txt", "[x]/a.txt", "why?#.txt"];

async function watching() {
  const rehearsal = await rehearse();
  const trigger = { type: "file-event", from: "s3://files/in/", match: "**/*.txt" };
  const inbox = await rehearsal.stack.apply({ trigger, steps: [{ id: "keep", move: { to: "s3://files/out/" } }] });
  return { ...rehearsal, inbox };
}

test("an S3 event starts one run for its file, whatever the name, however often it comes", async () => {
  const { aws, stack, inbox } = await watching();
  for (const key of NAMES.map((name) => `in/${name}`)) {
    const { ETag } = await stack.upload("files", key, key);
    await aws.sources.announce("files", { key, etag: ETag.replaceAll('"', "") });
  }
  await stack.upload("files", "in/other.csv", "not matched");
  await stack.settle();

  expect(await inbox.statuses()).toEqual(NAMES.map(() => "success"));
  expect(await stack.objects("files", "out/")).toEqual(Object.fromEntries(NAMES.map((name) => [name, `in/${name}`])));
  expect(await stack.objects("files", "in/")).toEqual({ "other.csv": "not matched" });
});

test("an event whose key is form-encoded finds its file too", async () => {
  const { aws, stack, inbox } = await watching();
  const announce = aws.s3.onCreated;
  aws.s3.onCreated = (bucket, object) =>
    announce(bucket, { ...object, key: object.key.replace("+", "%2B").replace(" ", "+") });
  await stack.upload("files", "in/raw file+1.txt", "text");
  await stack.settle();
  expect(await inbox.statuses()).toEqual(["success"]);
  expect(await stack.objects("files")).toEqual({ "out/raw file+1.txt": "text" });
});

test("an event starts its run when the automation has a label and a secret, and the label hides it", async () => {
  const { stack } = await rehearse();
  await stack.api("PUT", "/secrets/KEY", { value: "hunter2-hunter2" });
  const inbox = await stack.apply({
    trigger: { type: "file-event", from: "s3://files/in/" },
    label: "item.name",
    steps: [stack.step("tell", { http: { headers: { key: "{{ secrets.KEY }}" } } })],
  });
  await stack.upload("files", "in/a hunter2-hunter2.txt", "a");
  await stack.settle();
  expect(await inbox.runs()).toMatchObject([{ status: "success", label: expect.stringMatching(/^a [^h]+\.txt$/) }]);
});

test("an event that could not be stored is delivered again", async () => {
  const { aws, stack } = await rehearse({ expectFaults: true });
  const inbox = await stack.apply({
    trigger: { type: "file-event", from: "s3://files/in/" },
    steps: [stack.step("tell")],
  });
  aws.endpoint.spoil("PutItem", "denied");
  await stack.upload("files", "in/a.txt", "a");
  await stack.settle();
  expect(await inbox.statuses()).toEqual([]);
  await aws.advance("6m");
  expect(await inbox.statuses()).toEqual(["success"]);
});

test("a replanned retry lists again, takes the new file, and repeats nothing", async () => {
  const { aws, stack, remote } = await rehearse();
  remote.on("/upload", ({ text }) => (text === "b" && aws.now === started ? 400 : 200));
  const started = aws.now;
  await stack.upload("files", "in/a.txt", "a");
  await stack.upload("files", "in/b.txt", "b");
  const nightly = await stack.apply({
    trigger: { type: "files", every: "1d", from: "s3://files/in/" },
    steps: [
      { id: "archive", copy: { to: "s3://files/archive/" } },
      { id: "upload", http: { url: remote.url("/upload"), file: true } },
      { id: "remove", delete: {} },
    ],
    retry: { after: "1h", times: 2 },
  });
  expect(await stack.objects("files", "in/")).toEqual({ "b.txt": "b" });
  await stack.upload("files", "in/c.txt", "c");
  await aws.advance("61m");

  expect(await nightly.statuses()).toEqual(["partial_failure", "success"]);
  const log = await nightly.operations((await nightly.runs())[1]);
  expect(log.map(({ file, step }) => `${file} ${step}`).sort()).toEqual([
    "b.txt remove",
    "b.txt upload",
    "c.txt archive",
    "c.txt remove",
    "c.txt upload",
  ]);
  expect(await stack.objects("files")).toEqual({ "archive/a.txt": "a", "archive/b.txt": "b", "archive/c.txt": "c" });
});

test("a download in parts, and a run on named files of a read-only bucket, have their grants", async () => {
  const { aws, stack, remote } = await rehearse();
  const large = "x".repeat(40 * 1024 * 1024);
  remote.on("/large", { body: large, headers: { "content-type": "text/plain" } });
  const copies = await stack.apply({
    trigger: { type: "files", cron: "0 0 29 2 *", from: "s3://ledgers/" },
    steps: [
      { id: "copy", copy: { to: "s3://files/copies/" } },
      { id: "fetch", write: { to: "s3://files/large.txt", download: { url: remote.url("/large") } } },
    ],
  });
  await stack.upload("ledgers", "2027.csv", "total");
  await copies.post("run", { files: ["2027.csv"] });

  expect(await copies.statuses()).toEqual(["success"]);
  expect(aws.endpoint.calls.map(({ operation }) => operation)).toContain("CompleteMultipartUpload");
  const objects = await stack.objects("files");
  expect([objects["copies/2027.csv"], objects["large.txt"] === large]).toEqual(["total", true]);
});

test("the API refuses a location that the stack cannot serve, to validate and to apply", async () => {
  const { stack } = await rehearse();
  const watch = (from: string, action: object = { set: 1 }) => ({
    id: "a",
    trigger: { type: "file-event", from },
    steps: [{ id: "a", ...action }],
  });
  for (const [definition, path, words] of [
    [watch("file:///in/"), "trigger.from", "local disk"],
    [watch("s3://ledgers/"), "trigger.from", "events off"],
    [watch("s3://others/"), "trigger.from", "not among"],
    [watch("s3://files/", { copy: { to: "s3://ledgers/" } }), "steps.0.copy.to", "read-only"],
  ]) {
    const issues = [{ path, message: expect.stringContaining(words) }];
    const refusal = { status: 400, json: { error: { code: "invalid", issues } } };
    expect(await stack.request("POST", "/validate", definition)).toMatchObject(refusal);
    expect(await stack.request("PUT", "/automations/a", definition)).toMatchObject(refusal);
  }
  expect(await stack.list("/automations")).toEqual([]);
});

test("a bucket that the functions are denied is a rejected step, and the source stays", async () => {
  // The API is told of a bucket that no role was granted.
  const edit = (template) => {
    const known = String.raw`\"buckets\":[`;
    const edited = JSON.stringify(template).replaceAll(known, String.raw`${known}{\"name\":\"others\"},`);
    Object.assign(template, JSON.parse(edited));
  };
  const { aws, stack } = await rehearse({ edit });
  await stack.upload("files", "in/a.txt", "a");
  const trigger = { type: "files", every: "1d", from: "s3://files/in/" };
  const moves = await stack.apply({ trigger, steps: [{ id: "move", move: { to: "s3://others/" } }] });

  const [run] = await moves.runs();
  expect(await moves.operations(run)).toMatchObject([
    { error: { kind: "rejected", message: expect.stringContaining("others") } },
  ]);
  expect(await stack.objects("files")).toEqual({ "in/a.txt": "a" });
  expect(aws.problems.splice(0)).toContainEqual(expect.stringContaining("on arn:aws:s3:::others"));
});
