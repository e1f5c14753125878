import { useEffect } from "preact/hooks";
import { Store, useStore } from "../live/store.ts";
import { parseRoute, type Route } from "./routes.ts";

const route = new Store(parseRoute(location.hash));
addEventListener("hashchange", () => route.set(parseRoute(location.hash)));

export function useRoute(): Route {
  return useStore(route);
}

export function go(link: string): void {
  location.assign(link);
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Mulligan`;
  }, [title]);
}
