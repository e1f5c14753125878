import { SECOND } from "../../shared/values/duration.ts";
import { api } from "../api/client.ts";
import { abandonReads } from "../api/request.ts";
import type { Info } from "../api/resources.ts";
import { refreshAll } from "./poll.ts";
import { Store, useStore } from "./store.ts";

const now = new Store(0);
export const offline = new Store(false);
let ticker: number | undefined;

/** Asks the server for its time, and counts on from there unless its clock is manual. */
export async function syncTime(): Promise<Info> {
  const info = await heartbeat();
  const told = Date.parse(info.now);
  const heardAt = performance.now();
  now.set(told);
  clearInterval(ticker);
  if (info.clock === "real") ticker = setInterval(() => now.set(told + performance.now() - heardAt), SECOND);
  return info;
}

/** This one small read tells whether the server is there. Once it is back, all else is read afresh. */
async function heartbeat(): Promise<Info> {
  const info = await api.info().catch((error: unknown) => {
    offline.set(true);
    abandonReads();
    throw error;
  });
  if (offline.value) {
    offline.set(false);
    abandonReads();
    refreshAll();
  }
  return info;
}

/** The server's time. The browser's own clock may be days from it. */
export function useNow(): number {
  return useStore(now);
}
