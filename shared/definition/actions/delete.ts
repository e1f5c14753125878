import * as z from "zod";

export const remove = z.strictObject({}).describe("Deletes the item's file.");
