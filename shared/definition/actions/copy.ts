import * as z from "zod";
import { destination } from "./destination.ts";

export const copy = z.strictObject(destination).describe("Copies the item's file.");
