import type { JSX } from "preact";
import type { RetryPlan, Run } from "../api/resources.ts";
import { links } from "../navigation/routes.ts";
import { grouped, plural } from "../words/counts.ts";
import type { Tone } from "../words/statuses.ts";

type Step = RetryPlan["steps"][number];

/** Its files have all gone to later runs, or are done with. */
export function isTakenOver({ takenBy, steps, partial }: RetryPlan): boolean {
  return takenBy.length > 0 && !partial && steps.every(({ due, inDoubt, again }) => due + inDoubt + again === 0);
}

/** What the server says that a retry would do. */
export function RetryPlanView({ id, run, plan }: { id: string; run: Run; plan: RetryPlan }): JSX.Element {
  const { version, steps, removed, takenBy, partial } = plan;
  const isOfSeveral = steps.some(({ kept, due, inDoubt, again }) => kept + due + inDoubt + again > 1);
  return (
    <section class="plan" aria-label="What the retry does">
      {takenBy.map(({ run: taker, files }) => (
        <p key={taker}>
          The later run <a href={links.run(id, taker)}>{taker}</a> has taken {plural(files, "file")} over, which a retry
          leaves alone.
        </p>
      ))}
      {isTakenOver(plan) ? (
        <p>Nothing is left for a retry to do.</p>
      ) : (
        <>
          <p>
            It runs on{" "}
            {version === null ? "its original definition" : <a href={links.versions(id, version)}>version {version}</a>}
            {run.version !== null &&
              version !== null &&
              version !== run.version &&
              `, and this run was on version ${run.version}`}
            .{partial && " Only the first files are counted here."}
          </p>
          <ol>
            {steps.map((step) => (
              <li key={step.id}>
                <strong>{step.id}</strong>
                {fatesOf(step, removed).map(([count, tone, text]) => (
                  <span key={text} class={tone}>
                    {isOfSeveral && `${grouped(count)} × `}
                    {text}
                  </span>
                ))}
              </li>
            ))}
          </ol>
        </>
      )}
    </section>
  );
}

function fatesOf({ sends, isNew, kept, due, inDoubt, again }: Step, removed: string[]): [number, Tone, string][] {
  const mayRepeat = sends && isNew && removed.length > 0;
  const fates: [number, Tone, string][] = [
    [again, sends ? "bad" : "busy", sends ? "sent again, although it succeeded" : "runs again"],
    [inDoubt, sends ? "warn" : "busy", sends ? "sent again, and may have arrived before" : "tried again"],
    mayRepeat
      ? [due, "warn", `new: it may repeat ${removed.join(", ")}, which succeeded`]
      : [due, "busy", sends ? "sent" : "runs"],
    [kept, "quiet", sends ? "done, and not sent again" : "done"],
  ];
  return fates.filter(([count]) => count > 0);
}
