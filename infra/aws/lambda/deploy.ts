import { deployHandler } from "../../../functions/deploy.ts";
import { locationIssues } from "../locations.ts";
import { blobsIn, config, core } from "./core.ts";

export const handler = deployHandler(core, {
  readAsset: (bucket, key) => blobsIn(bucket).get(key),
  hostCheck: (definition) => locationIssues(definition, config.buckets),
});
