import { workerHandler } from "../../../functions/worker.ts";
import { host } from "./host.ts";

export const handler = workerHandler(host);
