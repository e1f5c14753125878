import { Store } from "../live/store.ts";

const KEY = "mulligan.token";

/**
 * Kept in local storage, which belongs to one origin, port included.
 * A cookie would be sent to every other server on this host.
 */
export const token = new Store<string | null>(localStorage.getItem(KEY));

/** Tries the token first, so that a link from another page cannot replace a good one. */
export async function signIn(offered: string): Promise<void> {
  const response = await fetch("/api/info", { headers: { authorization: `Bearer ${offered}` } });
  if (response.status === 401) throw new Error("The server does not accept this token.");
  localStorage.setItem(KEY, offered);
  token.set(offered);
}

export function signOut(): void {
  localStorage.removeItem(KEY);
  token.set(null);
}

export async function takeTokenFromAddress(): Promise<void> {
  const offered = /^#token=(.+)$/.exec(location.hash)?.[1];
  if (!offered) return;
  history.replaceState(null, "", location.pathname);
  try {
    await signIn(decodeURIComponent(offered));
  } catch {
    // Whoever had no token before now sees the page that says how to get one.
  }
}
