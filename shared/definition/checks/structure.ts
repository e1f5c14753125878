import { nextCronTime, offsetsIn } from "../cron.ts";
import { requestsOf } from "../references.ts";
import type { Definition } from "../schema.ts";
import { choices } from "./choices.ts";
import { failureAt, type Path, type Problem } from "./problem.ts";

/** What the schema cannot say: how steps refer to each other, and whether times and URLs can be read. */
export function* structureProblems(definition: Definition): Generator<Problem> {
  yield* timingProblems(definition);
  yield* stepProblems(definition);
  for (const [path, { url, auth }] of requestsOf(definition)) {
    yield* urlProblems([...path, "url"], url);
    if (auth?.oauth2) yield* urlProblems([...path, "auth", "oauth2", "tokenUrl"], auth.oauth2.tokenUrl);
  }
}

function timingProblems({ trigger }: Definition): Problem[] {
  if (!("timezone" in trigger)) return [];
  const { cron, timezone } = trigger;
  return [
    ...failureAt(["trigger", "cron"], () => cron === undefined || nextCronTime(cron, "UTC", 0)),
    ...failureAt(["trigger", "timezone"], () => offsetsIn(timezone)),
  ];
}

function* stepProblems({ steps }: Definition): Generator<Problem> {
  const ids = steps.map(({ id }) => id);
  for (const [index, { id, needs = [], rate }] of steps.entries()) {
    const earlier = ids.slice(0, index);
    if (earlier.includes(id)) yield { path: ["steps", index, "id"], message: `an earlier step is already named ${id}` };
    for (const [at, needed] of needs.entries()) {
      if (earlier.includes(needed)) continue;
      const cause = ids.includes(needed) ? `${needed} is not an earlier step` : `there is no step ${needed}`;
      yield { path: ["steps", index, "needs", at], message: `${cause}; ${choices(needed, earlier)}` };
    }
    const sharer = rate?.group && steps.find((step) => step.rate?.group === rate.group);
    if (sharer && (sharer.rate?.limit.count !== rate.limit.count || sharer.rate.limit.perMs !== rate.limit.perMs)) {
      yield {
        path: ["steps", index, "rate", "limit"],
        message: `must be that of ${sharer.id}, which is in the same group`,
      };
    }
  }
}

function* urlProblems(path: Path, url: string): Generator<Problem> {
  const [literal = ""] = url.split("{{");
  const isOpen = literal !== url;
  const isHttp = /^https?:\/\/(?!\/)/i.test(literal) && (isOpen || URL.canParse(url));
  if (!isHttp && !(isOpen && ["http://", "https://"].some((scheme) => scheme.startsWith(literal)))) {
    yield { path, message: "must be a whole http or https URL, such as https://api.example.com/orders" };
  }
}
