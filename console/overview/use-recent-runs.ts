import type { Run } from "../api/resources.ts";
import { recentRuns } from "../live/recent-runs.ts";
import { type Live, SELDOM, useLive } from "../live/use-live.ts";

export type RecentRuns = Map<string, Run[]>;

/** This costs up to three requests per automation, so it is asked only for those on the page, and seldom. */
export function useRecentRuns(ids: string[]): Live<RecentRuns> {
  const recent = async (id: string) => [id, await recentRuns(id)] as const;
  return useLive(async () => new Map(await Promise.all(ids.map(recent))), [ids.toSorted().join()], SELDOM);
}
