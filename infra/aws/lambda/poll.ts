import { pollHandler } from "../../../functions/poll.ts";
import { host } from "./host.ts";

export const handler = pollHandler(host);
