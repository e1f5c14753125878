import { fileEventHandler } from "../../../functions/file-event.ts";
import { host } from "./host.ts";

export const handler = fileEventHandler(host);
