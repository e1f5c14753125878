import { webhookHandler } from "../../../functions/webhook.ts";
import { core } from "./core.ts";

export const handler = webhookHandler(core);
