import { percentEncode } from "../values/percent-encode.ts";
import type { Format } from "./formats/content-type.ts";

type Escape = (value: string, before: string) => string;

/** How a value stays a value in a `text` body that is JSON, XML or a form written by hand. */
export function escapeFor(format: Format | undefined): Escape | undefined {
  if (format === "json") return escapeJson;
  if (format === "xml" || format === "html") return escapeMarkup;
  return format === "form" ? percentEncode : undefined;
}

function escapeJson(value: string, before: string): string {
  const quotes = before.replace(/\\./gs, "").split('"').length - 1;
  if (quotes % 2 === 1) return JSON.stringify(value).slice(1, -1);
  try {
    JSON.parse(value);
    return value;
  } catch {
    return JSON.stringify(value);
  }
}

function escapeMarkup(value: string, before: string): string {
  const inCdata = before.lastIndexOf("<![CDATA[") > before.lastIndexOf("]]>");
  if (inCdata) return value.replaceAll("]]>", "]]]]><![CDATA[>");
  return value.replace(/[&<>"']/g, (char) => ENTITIES[char as keyof typeof ENTITIES]);
}

const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };
