export interface Ids {
  /** `length` unguessable characters of `0-9a-z`. */
  random(length: number): string;
  /** Fixed-width text that sorts after every earlier answer, also across a restart under a stopped clock. */
  sequence(): string;
}
