import type { OperationResource, RunDetailResource } from "../../shared/api/resources.ts";
import { MAX_RECORDED, record, scriptOf } from "../../shared/sandbox/recording.ts";
import { isJsonObject, type Json, stringifyJson } from "../../shared/values/json.ts";
import type { Client } from "../api/client.ts";
import type { Context } from "../context.ts";
import { toned } from "../output/printer.ts";
import { hasFailed } from "../output/resources.ts";
import { printYaml } from "../output/yaml.ts";
import { Problem } from "../problem.ts";
import { withoutUnsteady } from "./unsteady.ts";

const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g;
const CALLBACK = /https?(:\/\/|%3A%2F%2F)[^\s"'&<>]*?callbacks(\/|%2F)\*\*\*/g;

/** A test file that gives the run's event and answers, and expects what it did. */
export async function printAsTest(
  { out, err }: Context,
  client: Client,
  id: string,
  run: RunDetailResource,
): Promise<void> {
  if (!run.finishedAt || run.status === "canceled" || run.status === "superseded")
    throw new Problem(`Run ${run.id} is ${run.status}, and only one that ran to its end can be replayed.`);
  const recording = await record(run, (name) => client.operations(id, name, undefined, MAX_RECORDED + 1));
  const { operations } = recording;
  if (operations.length > MAX_RECORDED)
    throw new Problem("The run has more than 1,000 operations. Take a smaller one.");
  const script = scriptOf(recording);
  const { definition } = await client.automation(id);
  const given = stringifyJson([script, definition]);
  // A test has its own callback URLs, and its own values of $uuid().
  const loosened = (value: unknown): unknown => {
    if (typeof value === "string")
      return value.replace(CALLBACK, "***").replace(UUID, (uuid) => (given.includes(uuid) ? uuid : "***"));
    if (Array.isArray(value)) return value.map(loosened);
    return isJsonObject(value)
      ? Object.fromEntries(Object.entries(value).map(([key, each]) => [key, loosened(each)]))
      : value;
  };
  const byStep = (value: (rows: OperationResource[]) => unknown): Record<string, unknown> =>
    Object.fromEntries(
      run.steps
        .map(({ id }) => [id, value(operations.filter(({ step }) => step === id))])
        .filter(([, own]) => own !== undefined),
    );
  const connections = (await client.connections()).filter(({ usedBy }) => usedBy.includes(id));
  const subject = { definition: definition as Json, connections: connections.map((each) => each.definition as Json) };
  const requests = loosened(byStep(lastRequestOf)) as Json;
  const expect = {
    // A test goes on through the retries, each of which is judged on its own plan.
    status: hasFailed(run) && (definition.retry || run.retryNumber > 0) ? undefined : run.status,
    steps: byStep(statusesOf),
    requests: await withoutUnsteady(requests, subject, script),
  };
  const name = `${run.label ?? run.id} ends as ${run.status}`;
  printYaml(out, { automation: `${id}.yaml`, cases: [{ name, ...script, expect }] });

  const notes = [
    "This holds the event's data, with credentials masked. Read it before you commit it.",
    script.files && "The log has no file's content. Put that in under files.",
    operations.some(({ request, step, error }) => request && !error && !script.answers?.[step]) &&
      "The log lacks the answers of some steps. Add those under answers.",
  ];
  err.lines(notes.flatMap((note) => (note ? [[toned("dim", note)]] : [])));
}

function statusesOf(rows: OperationResource[]): unknown {
  const statuses = rows.map(({ status }) => status);
  return new Set(statuses).size > 1 ? statuses : statuses[0];
}

/** One that failed is sent again after the others, so it is the step's last. */
function lastRequestOf(rows: OperationResource[]): unknown {
  const sent = rows.filter(({ request }) => request);
  const { request } = sent.findLast(({ error, attempts }) => error && attempts > 1) ?? sent.at(-1) ?? {};
  if (!request) return undefined;
  const { method, url, headers, body } = request;
  const type = String(headers["content-type"]);
  const isUnknown = body === null || type.startsWith("multipart/") || (isJsonObject(body) && body.tooLargeToShow);
  return { method, url, ...(!isUnknown && { [type.includes("json") ? "json" : "text"]: body }) };
}
