import type { JSX } from "preact";
import type { Operation, Run } from "../api/resources.ts";
import { grouped } from "../words/counts.ts";
import { operationLook } from "../words/statuses.ts";

const ORDER: Operation["status"][] = ["success", "skipped", "failure", "blocked", "pending"];

/** Operations by status. One failure among 100,000 still shows, since every part has a least width. */
export function CountsBar({ run, counts = run.counts }: { run: Run; counts?: Run["counts"] }): JSX.Element {
  const present = ORDER.filter((status) => counts[status] > 0);
  const summary = present.map((status) => `${grouped(counts[status])} ${status}`).join(", ") || "No operations";
  return (
    <span class="counts-bar" role="img" aria-label={summary} title={summary}>
      {present.map((status) => (
        <span key={status} class={operationLook(run, status).tone} style={{ flexGrow: counts[status] }} />
      ))}
    </span>
  );
}
