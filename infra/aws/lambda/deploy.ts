import { deployHandler } from "../../../functions/deploy.ts";
import { blobsIn, core } from "./core.ts";

export const handler = deployHandler(core, (bucket, key) => blobsIn(bucket).get(key));
