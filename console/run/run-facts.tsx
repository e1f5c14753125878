import type { JSX } from "preact";
import type { Run } from "../api/resources.ts";
import { CopyButton } from "../ui/copy-button.tsx";
import { CountsBar } from "../ui/counts-bar.tsx";
import { Fact } from "../ui/fact.tsx";
import { grouped, total } from "../words/counts.ts";
import { absolute, span } from "../words/time.ts";

export function RunFacts({ run }: { run: Run }): JSX.Element {
  const { id, createdAt, finishedAt, counts } = run;
  return (
    <section class="card" aria-label="Details">
      <dl class="facts">
        <Fact name="Run">
          <code>{id}</code>
          <CopyButton text={id} what="run's id" />
        </Fact>
        <Fact name="Created">{absolute(createdAt)}</Fact>
        {finishedAt && <Fact name="Took">{span(Date.parse(finishedAt) - Date.parse(createdAt))}</Fact>}
        <Fact name="Operations">
          <CountsBar run={run} />
          {grouped(total(counts))}
        </Fact>
      </dl>
    </section>
  );
}
