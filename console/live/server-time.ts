import { SECOND } from "../../shared/values/duration.ts";
import { api } from "../api/client.ts";
import type { Info } from "../api/resources.ts";
import { Store, useStore } from "./store.ts";

const now = new Store(0);
let ticker: number | undefined;

/** Asks the server for its time, and counts on from there unless its clock is manual. */
export async function syncTime(): Promise<Info> {
  const info = await api.info();
  const told = Date.parse(info.now);
  const heardAt = performance.now();
  now.set(told);
  clearInterval(ticker);
  if (info.clock === "real") ticker = setInterval(() => now.set(told + performance.now() - heardAt), SECOND);
  return info;
}

/** The browser's own clock may be days from it. */
export function serverTime(): number {
  return now.value;
}

export function useNow(): number {
  return useStore(now);
}
