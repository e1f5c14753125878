import type { JSX } from "preact";
import { SECOND } from "../../shared/values/duration.ts";
import { Store, useStore } from "../live/store.ts";

const shown = new Store<string | null>(null);
let timer: number | undefined;

export function toast(message: string): void {
  shown.set(message);
  clearTimeout(timer);
  timer = setTimeout(() => shown.set(null), 5 * SECOND);
}

export function Toast(): JSX.Element {
  const message = useStore(shown);
  return <output class="toasts">{message && <span class="toast">{message}</span>}</output>;
}
