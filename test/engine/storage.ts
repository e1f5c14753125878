/** Watches what is written from now on, and tells which kinds of row and how many blobs are still there. */
export function watchStorage({ table, blobs }) {
  const [keys, names] = [new Map(), []];
  const [putRow, putBlob] = [table.put.bind(table), blobs.put.bind(blobs)];
  table.put = (row, expected) => keys.set(row.partition + row.sort, row) && putRow(row, expected);
  blobs.put = (name, text) => names.push(name) && putBlob(name, text);
  return async () => ({
    rows: [
      ...new Set((await table.getMany([...keys.values()])).flatMap((row) => row?.partition.split("#")[0] ?? [])),
    ].sort(),
    blobs: (await Promise.all(names.map((name) => blobs.get(name)))).filter(Boolean).length,
  });
}

/** Makes the next call of `port[method]` that `hits` fail, after it has taken effect if `late`. */
export function failOnce(port, method, hits, { late = false } = {}) {
  const original = port[method].bind(port);
  port[method] = async (...args) => {
    if (!hits(...args)) return original(...args);
    port[method] = original;
    if (late) await original(...args);
    throw new Error("the store is down");
  };
}

export function ofKind(kind) {
  return ({ partition }) => partition.startsWith(`${kind}#`);
}

/** Counts the calls of `table[method]` from now on, by the kind of row. */
export function countCalls(table, method) {
  const [original, counts] = [table[method].bind(table), {}];
  table[method] = (key, ...rest) => {
    const [kind] = key.partition.split("#");
    counts[kind] = (counts[kind] ?? 0) + 1;
    return original(key, ...rest);
  };
  return counts;
}
