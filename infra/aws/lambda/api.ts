import { apiHandler } from "../../../functions/api.ts";
import { host } from "./host.ts";

export const handler = apiHandler(host);
