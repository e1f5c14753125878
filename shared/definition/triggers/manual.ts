import * as z from "zod";

export const manual = z.strictObject({ type: z.literal("manual").describe("Runs only when asked to.") });
