import type { Json } from "../values/json.ts";

/** What an expression can read, by name: `item`, `trigger`, `steps`, `secrets` and so on. */
export type Scope = Record<string, Json | undefined>;
