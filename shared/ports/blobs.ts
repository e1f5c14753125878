/** Text that is too large for a row. A name is ASCII, and is written once. */
export interface Blobs {
  put(name: string, text: string): Promise<void>;
  get(name: string): Promise<string | null>;
  /** Removes every blob whose name starts with `prefix`. */
  deleteAll(prefix: string): Promise<void>;
}
