import { DAY } from "../../shared/values/duration.ts";
import { api } from "../api/client.ts";
import type { Run } from "../api/resources.ts";
import { serverTime } from "./server-time.ts";

export const NEWEST_RUNS = 20;

/**
 * The runs by which an automation is judged: its newest, followed by the last day's failures.
 * On a busy automation, a rare failure would otherwise be out of sight in seconds.
 */
export async function recentRuns(id: string): Promise<Run[]> {
  const { items: newest, next } = await api.runs(id, { limit: NEWEST_RUNS });
  const isOfLastDay = (run: Run): boolean => Date.parse(run.createdAt) > serverTime() - DAY;
  if (!next || !newest.every(isOfLastDay)) return newest;

  const failed = await Promise.all(
    ["failure", "partial_failure"].map((status) => api.runs(id, { limit: NEWEST_RUNS, status })),
  );
  const earlier = failed.flatMap(({ items }) => items).filter((run) => !newest.some(({ id }) => id === run.id));
  return [...newest, ...earlier.filter(isOfLastDay)];
}
