type Methods = Record<PropertyKey, (...parameters: unknown[]) => Promise<unknown>>;

/**
 * Stands in for a port whose methods all return promises, and loads it at the first call.
 * Every AWS client adds to a cold start, and most invocations need only two.
 */
export function onDemand<Port extends object>(load: () => Promise<Port>): Port {
  let loading: Promise<Port> | undefined;
  return new Proxy({} as Port, {
    get:
      (_, method) =>
      async (...parameters: unknown[]) => {
        loading ??= load();
        return ((await loading) as Methods)[method]?.(...parameters);
      },
  });
}
