import type { JSX } from "preact";
import type { Run } from "../api/resources.ts";
import { links } from "../navigation/routes.ts";
import { Badge } from "../ui/badge.tsx";
import { CauseLine } from "../ui/cause-line.tsx";
import { CountsBar } from "../ui/counts-bar.tsx";
import { Time } from "../ui/time.tsx";
import { grouped, total } from "../words/counts.ts";
import { LOOKS } from "../words/statuses.ts";

export const COLUMNS = {
  Status: "status",
  Run: "name",
  Error: "main from-medium",
  Next: "when from-wide",
  Operations: "operations from-wide",
  Created: "ago end",
};

export function RunRow({ id, run }: { id: string; run: Run }): JSX.Element {
  const cause = run.error ?? run.firstFailure;
  return (
    <tr>
      <td>
        <Badge look={LOOKS[run.status]} />
      </td>
      <td class="label">
        <a class={`row-link ${run.label ? "" : "id"}`} href={links.run(id, run.id)} data-row>
          <bdi>{run.label || run.id}</bdi>
        </a>
        {run.retryNumber > 0 && <span class="tag after">retry {run.retryNumber}</span>}
      </td>
      <td class="from-medium">{cause && <CauseLine cause={cause} />}</td>
      <td class="from-wide">
        <Next run={run} />
      </td>
      <td class="from-wide">
        <div class="with-figure muted">
          <CountsBar run={run} />
          <span>{grouped(total(run.counts))}</span>
        </div>
      </td>
      <td class="end muted">
        <Time at={run.createdAt} />
      </td>
    </tr>
  );
}

function Next({ run }: { run: Run }): JSX.Element {
  const at = run.retryAt ?? run.waitingUntil;
  if (run.deadLettered) return <span>needs a redrive</span>;
  if (run.unresolved) return <span>{run.needsPerson ? "not repeatable" : "unresolved"}</span>;
  if (run.behind) return <span>behind another</span>;
  if (run.resolution) return <span class="muted">{run.resolution.by}</span>;
  if (run.retriedBy || !at) return <span class="muted">{run.retriedBy && "retried"}</span>;
  return (
    <span>
      {run.retryAt ? "retry" : run.waitsFor?.what === "callback" ? "expires" : "goes on"} <Time at={at} future />
    </span>
  );
}
