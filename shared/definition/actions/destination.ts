import * as z from "zod";
import { template } from "../fields.ts";

/** The fields of an action that makes a file. */
export const destination = {
  to: template().min(1).describe("A folder if it ends in /, otherwise the file's full name."),
  ifExists: z.enum(["fail", "skip", "overwrite"]).default("fail").describe("What to do if other content is there."),
};
