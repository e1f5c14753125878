export interface Secrets {
  /** Those of `names` that are set. */
  read(names: readonly string[]): Promise<Record<string, string>>;
  write(name: string, value: string): Promise<void>;
  /** Succeeds if there is none. */
  delete(name: string): Promise<void>;
  names(): Promise<string[]>;
}
