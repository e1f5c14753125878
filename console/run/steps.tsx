import type { JSX } from "preact";
import { api } from "../api/client.ts";
import type { RunDetail } from "../api/resources.ts";
import { OFTEN, SELDOM, useLive } from "../live/use-live.ts";
import { Empty } from "../ui/empty.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { isUnfinished } from "../words/statuses.ts";
import { Step } from "./step.tsx";

export function Steps({ id, run, limit }: { id: string; run: RunDetail; limit: number }): JSX.Element {
  const log = useLive(
    () => api.operations(id, run.id, { limit }),
    [id, run.id, run.status],
    isUnfinished(run) ? OFTEN : SELDOM,
  );
  return (
    <section class="card" aria-label="Steps">
      <h2 class="card-header">Steps</h2>
      {run.steps.length === 0 && <Empty icon="dashed" title="No step has started" />}
      <Loaded live={log}>
        {({ items }) => (
          <ol class="steps">
            {run.steps.map((step) => (
              <Step
                key={step.id}
                id={id}
                run={run}
                step={step}
                operations={items.filter((operation) => operation.step === step.id)}
              />
            ))}
          </ol>
        )}
      </Loaded>
    </section>
  );
}
