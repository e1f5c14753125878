import type { JSX } from "preact";
import { api } from "../api/client.ts";
import type { HistoryEntry } from "../api/resources.ts";
import { usePages } from "../live/use-pages.ts";
import { links } from "../navigation/routes.ts";
import { Badge } from "../ui/badge.tsx";
import { Empty } from "../ui/empty.tsx";
import { PagedTable } from "../ui/paged-table.tsx";
import { Time } from "../ui/time.tsx";
import { LOOKS } from "../words/statuses.ts";
import { Gauge } from "./gauge.tsx";

const COLUMNS = { Cause: "main", Points: "points from-medium", State: "state from-medium", When: "when end" };

export function HistoryList({ id }: { id: string }): JSX.Element {
  const pages = usePages((query) => api.history(id, query), [id], { limit: 50 });
  return (
    <section class="card" aria-label="History">
      <PagedTable
        pages={pages}
        columns={COLUMNS}
        empty={<Empty icon="check" title="Its points and state have never changed" />}
      >
        {(entries) =>
          entries.map((entry) => (
            <Row key={`${entry.at} ${entry.points} ${entry.state} ${entry.run}`} id={id} entry={entry} />
          ))
        }
      </PagedTable>
    </section>
  );
}

function Row({ id, entry: { at, points, state, cause, run } }: { id: string; entry: HistoryEntry }): JSX.Element {
  return (
    <tr>
      <td class="wrap">
        {run ? (
          <a class="row-link regular" href={links.run(id, run)} data-row>
            {cause}
          </a>
        ) : (
          cause
        )}
      </td>
      <td class="from-medium">
        <div class="with-figure">
          <Gauge points={points} />
          <span>{points}</span>
        </div>
      </td>
      <td class="from-medium">
        <Badge look={LOOKS[state]} />
      </td>
      <td class="end muted">
        <Time at={at} />
      </td>
    </tr>
  );
}
