import * as z from "zod";
import { destination } from "./destination.ts";

export const move = z.strictObject(destination).describe("Moves the item's file.");
