import * as z from "zod";
import { oneOf, template, templated } from "../fields.ts";
import { request } from "../request.ts";
import { destination } from "./destination.ts";

export const write = z
  .strictObject({
    ...destination,
    json: templated.optional().describe("The content, as JSON."),
    text: template().optional().describe("The content, as text."),
    download: request.optional().describe("A request whose answer is streamed into the file."),
  })
  .superRefine(oneOf(["json", "text", "download"], { required: true }))
  .describe("Writes a new file.");
