import type { Job, Plan } from "./plan.ts";

export const ID = "sync";
export const INBOX = "/in/";
export const ARCHIVES = ["/out/first/", "/out/second/"] as const;

/** What an operator's edits change. */
export interface Edition {
  batch: number;
  /** The `set` yields what the destination accepts. */
  isMended: boolean;
  /** The audit's condition holds for every event, and not only for the urgent. */
  auditsAll: boolean;
  archive: (typeof ARCHIVES)[number];
  /** Added to the id of each step that no other names. In one wording it is in the audit's body too. */
  suffix: string;
}

/** A header tells the destination which edition calls, so every edit is also one of headers. */
export function definitionOf(plan: Plan, edition: Edition, number: number): object {
  const { jobs, order, retry } = plan;
  const isOfFiles = jobs.includes("file");
  const ordered = {
    by: order === "by" ? "item.customer" : undefined,
    latest: plan.latest ? "item.version" : undefined,
    onFailure: plan.holdsOnFailure ? "hold" : undefined,
  };
  const steps = jobs.flatMap((job) => stepsOf(job, plan, edition, number));
  const definition = {
    id: ID,
    trigger: isOfFiles ? { type: "file-event", from: `s3://inbox${INBOX}` } : { type: "webhook", key: "item.name" },
    label: "item.name",
    filter: plan.filtered ? "item.wanted" : undefined,
    order: order === "none" ? order : Object.values(ordered).some(Boolean) ? ordered : undefined,
    steps: steps.map((step) => ({ ...step, retry: { delays: plan.delays.map((seconds) => `${seconds}s`) } })),
    retry: retry && { ...retry, after: "1h" },
    penalty: { autoResume: plan.autoResume ? "10m" : undefined },
  };
  return JSON.parse(JSON.stringify(definition));
}

function stepsOf(job: Job, { wording, storesRows }: Plan, edition: Edition, number: number): object[] {
  const { suffix } = edition;
  const request = (method: string, path: string, json?: object): object => ({
    http: { method, url: `https://destination.test/${path}`, headers: { "x-edition": `${number}` }, json },
  });
  const event = "{{ item.name }}";
  const sendRows = {
    id: `send${suffix}`,
    batch: edition.batch,
    ...request("POST", "book", { entries: "{{ element }}" }),
  };
  switch (job) {
    case "upsert":
      return [
        { id: "shape", set: { format: edition.isMended ? "right" : "wrong" } },
        {
          id: `save${suffix}`,
          ...request("PUT", "records/{{ item.customer }}", {
            event,
            format: "{{ steps.shape.format }}",
            isFlawed: "{{ item.isFlawed }}",
          }),
        },
      ];
    case "contact": {
      const create = {
        id: `create${suffix}`,
        if: "steps.find.body.total = 0",
        ...request("POST", "contacts", { event, key: "{{ item.customer }}" }),
      };
      const update = {
        id: `update${suffix}`,
        if: "steps.find.body.total > 0",
        ...request("PUT", "contacts/{{ steps.find.body.first }}", { event }),
      };
      const find = { id: "find", ...request("GET", "search/{{ item.customer }}") };
      return wording === 0 ? [find, create, update] : [find, update, create];
    }
    case "rows":
      if (storesRows) {
        const paging = { items: "body.rows", next: "body.next" };
        return [
          { id: "list", continueOnError: true, paging, ...request("GET", `rows/${event}/{{ page ?? 0 }}`) },
          { ...sendRows, each: "steps.list.items" },
        ];
      }
      return [
        { id: "list", continueOnError: true, ...request("GET", `rows/${event}`) },
        {
          ...sendRows,
          if: wording === 0 ? "steps.list.body.ok" : undefined,
          each: "steps.list.body.rows",
        },
      ];
    case "audit":
      return [
        {
          id: `audit${suffix}`,
          if: edition.auditsAll ? "item.name" : "item.urgent",
          ...request("POST", "book", { entries: [`${event}/audit`], remark: wording === 0 ? undefined : suffix }),
        },
      ];
    case "payment":
      return [{ id: `pay${suffix}`, repeatable: false, ...request("POST", "payments", { event }) }];
    case "file":
      return [
        { id: "copy", copy: { to: `${wording === 0 ? "file://" : "s3://inbox"}${edition.archive}` } },
        ...(storesRows
          ? [
              { id: "rows", read: { format: "jsonl" } },
              { ...sendRows, each: "steps.rows.items" },
            ]
          : []),
        { id: `announce${suffix}`, ...request("POST", "book", { entries: [`${event}/announced`] }) },
        { id: "remove", delete: {} },
      ];
  }
}
