/** Enough to hide the latency of storage or a remote, and few enough to be a polite caller. */
const WIDTH = 16;

/** Maps with bounded concurrency. After an error it starts nothing more, and throws once the rest have ended. */
export async function sideBySide<In, Out>(inputs: readonly In[], work: (input: In) => Promise<Out>): Promise<Out[]> {
  const outputs: Out[] = [];
  const errors: unknown[] = [];
  const waiting = inputs.entries();
  const lane = async (): Promise<void> => {
    try {
      for (const [index, input] of waiting) if (errors.length === 0) outputs[index] = await work(input);
    } catch (error) {
      errors.push(error);
    }
  };
  await Promise.all(inputs.slice(0, WIDTH).map(lane));
  if (errors.length > 0) throw errors[0];
  return outputs;
}
