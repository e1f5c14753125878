import type { List } from "../../shared/api/resources.ts";
import { type Query, queryString, request } from "./request.ts";

const API_LIMIT = 1000;

export interface PageQuery extends Query {
  limit: number;
  cursor?: string;
}

/** Reads on until it has `limit` items or the list ends: the API may answer a filtered page short, even empty. */
export async function list<Item>(path: string, query: PageQuery, signal?: AbortSignal): Promise<List<Item>> {
  const items: Item[] = [];
  let cursor = query.cursor;
  do {
    signal?.throwIfAborted();
    const limit = Math.min(query.limit - items.length, API_LIMIT);
    const page = await request<List<Item>>("GET", path + queryString({ ...query, limit, cursor }));
    items.push(...page.items);
    cursor = page.next ?? undefined;
  } while (cursor && items.length < query.limit);
  return { items, next: cursor ?? null };
}
