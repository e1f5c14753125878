export { Mulligan } from "./mulligan.ts";
export type { BucketAccess, MulliganProps } from "./props.ts";
