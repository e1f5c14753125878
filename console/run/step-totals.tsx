import type { JSX } from "preact";
import type { RunDetail } from "../api/resources.ts";
import { CountsBar } from "../ui/counts-bar.tsx";
import { Icon } from "../ui/icon.tsx";
import { grouped, total } from "../words/counts.ts";
import { stepLook } from "../words/step-look.ts";

/** The steps of a run whose operations are too many to list under them. */
export function StepTotals({ run }: { run: RunDetail }): JSX.Element {
  return (
    <section class="card" aria-label="Steps">
      <h2 class="card-header">Steps</h2>
      <ol class="step-totals">
        {run.steps.map(({ id, action, counts }) => {
          const { tone, icon } = stepLook(run, counts);
          return (
            <li key={id} class={tone} aria-label={id}>
              <Icon name={icon} />
              <h3>{id}</h3>
              <code class="tag">{action}</code>
              <span class="muted">
                {counts.failure > 0 && `${grouped(counts.failure)} failed, `}
                {grouped(counts.success + counts.skipped)} of {grouped(total(counts))} done
              </span>
              <CountsBar run={run} counts={counts} />
            </li>
          );
        })}
      </ol>
    </section>
  );
}
