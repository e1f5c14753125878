import type { Resource } from "../template.ts";
import type { Usage } from "./service.ts";

type Item = Record<string, { S?: string; B?: string; N?: string }>;

/** What DynamoDB bills for replacing `before` by `after`, by the rules of its developer guide. */
export function writeUsage(table: Resource, before: Item | undefined, after: Item | undefined): Usage {
  const itemBytes = Math.max(sizeOf(before), sizeOf(after));
  let indexWriteUnits = 0;
  for (const { KeySchema, Projection } of table.GlobalSecondaryIndexes) {
    if (Projection.ProjectionType !== "KEYS_ONLY") throw new Error("Only keys-only indexes are priced.");
    const [removed, added] = [before, after].map((item) => project(item, [...table.KeySchema, ...KeySchema]));
    if (JSON.stringify(removed) !== JSON.stringify(added)) indexWriteUnits += units(removed) + units(added);
  }
  return { itemBytes, indexWriteUnits, writeUnits: Math.max(1, Math.ceil(itemBytes / 1024)) + indexWriteUnits };
}

/** Undefined if the item is not in the index. */
function project(item: Item | undefined, keys: { AttributeName: string }[]) {
  const entries = keys.map(({ AttributeName }) => [AttributeName, item?.[AttributeName]]);
  return entries.every(([, value]) => value) ? Object.fromEntries(entries) : undefined;
}

function units(item: Item | undefined) {
  return Math.ceil(sizeOf(item) / 1024);
}

function sizeOf(item: Item = {}) {
  let bytes = 0;
  for (const [name, { S, B, N }] of Object.entries(item)) {
    bytes +=
      name.length + (N ? Math.ceil(N.length / 2) + 1 : B ? Buffer.byteLength(B, "base64") : Buffer.byteLength(S));
  }
  return bytes;
}
