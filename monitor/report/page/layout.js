// Places a model's states in columns, by their distance from the start.

/** @typedef {{ states: number[], group?: Drawing["groups"][number], rank: number }} Cluster */

/**
 * States that an agent confuses form one cluster, so they stay next to each other. Any other state is its own.
 * @param {Drawing} drawing
 * @returns {Cluster[][]}
 */
export function columnsOf(drawing) {
  /** @type {Map<number, Cluster>} */
  const clusters = new Map(drawing.states.map(({ id }) => [id, { states: [id], rank: 0 }]));
  for (const group of drawing.groups) {
    const cluster = { states: group.states, group, rank: 0 };
    for (const id of group.states) clusters.set(id, cluster);
  }
  const clusterOf = (/** @type {number} */ id) => /** @type {Cluster} */ (clusters.get(id));
  const links = drawing.edges
    .toSorted((a, b) => Number(b.mark !== null) - Number(a.mark !== null))
    .map((edge) => [clusterOf(edge.source), clusterOf(edge.target)])
    .filter(([from, to]) => from !== to);
  const unreached = drawing.states.filter(({ id }) => !links.some(([, to]) => to === clusterOf(id)));
  const starts = [
    drawing.states.filter((state) => state.initial),
    unreached,
    ...drawing.states.map((state) => [state]),
  ];

  /** @type {Cluster[][]} */
  const columns = [];
  const placed = new Set();
  for (const start of starts) {
    let front = start.map(({ id }) => clusterOf(id));
    for (let depth = 0; front.some((cluster) => !placed.has(cluster)); depth += 1) {
      const fresh = [...new Set(front)].filter((cluster) => !placed.has(cluster));
      for (const cluster of fresh) placed.add(cluster);
      columns[depth] = [...(columns[depth] ?? []), ...fresh];
      front = fresh.flatMap((cluster) => links.filter(([from]) => from === cluster).map(([, to]) => to));
    }
  }
  untangle(columns, links);
  return columns;
}

/**
 * Orders each column by the mean place of its clusters' predecessors, which removes most crossings.
 * @param {Cluster[][]} columns
 * @param {Cluster[][]} links
 */
function untangle(columns, links) {
  columns.forEach((column, depth) => {
    for (const cluster of column) {
      const before = links.filter(([from, to]) => to === cluster && columns[depth - 1]?.includes(from));
      cluster.rank = before.reduce((sum, [from]) => sum + columns[depth - 1].indexOf(from) / before.length, 0);
    }
    column.sort((a, b) => a.rank - b.rank);
  });
}
