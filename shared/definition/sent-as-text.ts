/** The values of these fields are sent as text, where version 2.10 is not version 2.1. */
export const SENT_AS_TEXT = ["headers", "query", "form", "multipart", "params", "basic"];
