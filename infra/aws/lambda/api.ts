import { apiHandler } from "../../../functions/api.ts";
import { locationIssues } from "../locations.ts";
import { config } from "./core.ts";
import { host } from "./host.ts";

export const handler = apiHandler(host, { hostCheck: (definition) => locationIssues(definition, config.buckets) });
