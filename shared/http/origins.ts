import type { CallContext } from "../calls/context.ts";
import type { Definition } from "../definition/definition.ts";
import { requestsOf } from "../definition/references.ts";
import { orFailure } from "../values/failure.ts";
import { namedOrigin } from "./url.ts";

interface Origins {
  fixed: Set<string>;
  /** Templates whose origin may come from a secret, which can change at any time. */
  bySecret: string[];
}

const known = new WeakMap<Definition, Promise<Origins>>();

/** Whether any request of the definition names `origin`, in its own text or in a secret. */
export async function isNamedOrigin(origin: string, { definition, scope }: CallContext): Promise<boolean> {
  if (!known.has(definition)) known.set(definition, originsOf(definition));
  const { fixed, bySecret } = await (known.get(definition) as Promise<Origins>);
  if (fixed.has(origin)) return true;
  for (const template of bySecret) {
    if ((await orFailure(() => namedOrigin(template, scope))) === origin) return true;
  }
  return false;
}

async function originsOf(definition: Definition): Promise<Origins> {
  const origins: Origins = { fixed: new Set(), bySecret: [] };
  const templates = [...requestsOf(definition)].flatMap(([, { url, auth }]) =>
    auth?.oauth2 ? [url, auth.oauth2.tokenUrl] : url,
  );
  for (const template of new Set(templates)) {
    // With nothing in scope, a template that reads a secret fails.
    const origin = await orFailure(() => namedOrigin(template, {}));
    if (typeof origin === "string") origins.fixed.add(origin);
    else if (origin) origins.bySecret.push(template);
  }
  return origins;
}
