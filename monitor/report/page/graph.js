// A model as a graph, with the evidence marked on it.

import { button, html, svg } from "./dom.js";
import { columnsOf } from "./layout.js";
import { counted, number, shorten, spell, visible } from "./words.js";

const GRAPH = { letter: 6.7, line: 14, padding: 8, between: 16, lane: 110, margin: 26, lines: 5, letters: 30 };
/** With more edges than this, only the marked ones carry their names. */
const MOST_LABELS = 24;
const MARKS = { strategy: "allowed by the strategy", path: "the run shown", cut: "disabled by the defender" };

/** @typedef {{ state: DrawnState, lines: string[], x: number, y: number, width: number, height: number }} Box */

/** @param {Drawing} drawing */
export function modelGraph(drawing) {
  const { boxes, frames, width, height } = placeStates(drawing);
  const bundles = bundle(drawing.edges);
  const arrows = bundles.map((edges) => arrow(edges, boxes, bundles.length <= MOST_LABELS));
  const picture = svg(
    "svg",
    {
      class: "graph",
      viewBox: `0 0 ${width} ${height}`,
      width,
      height,
      role: "img",
      "aria-label": "The model's states and steps",
    },
    svg("defs", {}, ...["plain", ...Object.keys(MARKS)].map(arrowHead)),
    ...frames,
    ...arrows.map(({ line }) => line),
    ...[...boxes.values()].map(stateBox),
    ...arrows.map(({ label }) => label),
  );
  picture.style.setProperty("--least", `${width * 0.7}px`);
  const marks = Object.entries(MARKS).filter(([mark]) => drawing.edges.some((edge) => edge.mark === mark));
  const left = drawing.omitted_states > 0 && `${counted(drawing.omitted_states, "state")} further away not drawn`;
  const legend = html(
    "figcaption",
    "row wrap faint",
    ...marks.map(([mark, meaning]) => html("span", `key ${mark}`, meaning)),
    html("span", "grow", left),
    button({}, () => picture.classList.toggle("whole"), "Fit"),
  );
  return html("figure", "stack", html("div", "plot scroll", picture), legend);
}

/** @param {StateView} state */
export function assignments(state) {
  return state.values.map(([name, value]) => `${visible(name)}=${spell(value)}`);
}

/** @param {Move} move */
export function moveName(move) {
  return visible(move.event || move.choices.map(([agent, action]) => `${agent}: ${action}`).join(", "));
}

/**
 * A box has room for a few lines, so it shows only what sets its state apart, and first what has just changed.
 * @param {DrawnState} state
 * @param {Drawing} drawing
 */
function linesOf(state, drawing) {
  const common = (/** @type {string} */ text) =>
    drawing.states.length > 1 && drawing.states.every((other) => assignments(other).includes(text));
  const telling = assignments(state).filter((text) => !common(text));
  if (telling.length >= GRAPH.lines) {
    const way = drawing.edges.find((edge) => edge.target === state.id && edge.source !== state.id);
    const before = drawing.states.filter(({ id }) => id === way?.source).flatMap(assignments);
    telling.sort((a, b) => Number(before.includes(a)) - Number(before.includes(b)));
  }
  const named = telling.length > 0 && telling.every((text) => state.name.includes(text));
  const lines = named ? telling : [visible(state.name), ...telling];
  const shown = lines.length > GRAPH.lines ? [...lines.slice(0, GRAPH.lines - 1), "…"] : lines;
  return shown.map((line) => shorten(line, GRAPH.letters));
}

/** @param {Drawing} drawing */
function placeStates(drawing) {
  /** @type {Map<number, Box>} */
  const boxes = new Map();
  for (const state of drawing.states) {
    const lines = linesOf(state, drawing);
    const width = Math.max(...lines.map((line) => line.length)) * GRAPH.letter + 2 * GRAPH.padding;
    boxes.set(state.id, { state, lines, x: 0, y: 0, width, height: lines.length * GRAPH.line + GRAPH.padding + 2 });
  }
  const members = (/** @type {number[]} */ ids) => ids.map((id) => /** @type {Box} */ (boxes.get(id)));
  const heading = 2 * GRAPH.line + GRAPH.padding;
  const heightOf = (/** @type {import("./layout.js").Cluster[]} */ clusters) =>
    clusters.reduce(
      (sum, { states, group }) =>
        members(states).reduce(
          (all, box) => all + box.height + GRAPH.between,
          sum + (group ? heading + GRAPH.padding : 0),
        ),
      0,
    );
  const columns = columnsOf(drawing);
  const height = Math.max(...columns.map(heightOf)) + 2 * GRAPH.margin - GRAPH.between;
  const frames = [];
  let x = GRAPH.margin;
  for (const column of columns) {
    const least = column.some((cluster) => cluster.group) ? GRAPH.letters * GRAPH.letter : 0;
    const width = Math.max(least, ...column.flatMap((cluster) => members(cluster.states)).map((box) => box.width));
    let y = (height - heightOf(column) + GRAPH.between) / 2;
    for (const { states, group } of column) {
      const top = y;
      y += group ? heading : 0;
      for (const box of members(states)) {
        Object.assign(box, { x, y, width });
        y += box.height + GRAPH.between;
      }
      if (group) frames.push(groupFrame(group, { x: x - 8, y: top, width: width + 16, height: y - top - 8 }));
      y += group ? GRAPH.padding : 0;
    }
    x += width + GRAPH.lane;
  }
  return { boxes, frames, width: x, height };
}

/**
 * @param {Drawing["groups"][number]} group
 * @param {{ x: number, y: number, width: number, height: number }} place
 */
function groupFrame({ agent, sees, states, total }, place) {
  const some = total > states.length ? ` (${states.length} of ${number(total)})` : "";
  const lines = [total === 1 ? `${agent} singles this out` : `alike to ${agent}${some}`, sees && `sees ${sees}`].map(
    visible,
  );
  const texts = lines.map((line, index) =>
    svg("text", { x: place.x + 8, y: place.y + (index + 1) * GRAPH.line }, shorten(line, GRAPH.letters)),
  );
  return svg(
    "g",
    { class: "confusion" },
    svg("title", {}, lines.join("\n")),
    svg("rect", { ...place, rx: 10 }),
    ...texts,
  );
}

/** @param {Box} box */
function stateBox({ state, lines, x, y, width, height }) {
  const hidden = state.omitted_edges > 0 && `${counted(state.omitted_edges, "step")} from here not drawn`;
  return svg(
    "g",
    { class: state.marked ? "state marked" : "state" },
    svg(
      "title",
      {},
      [visible(state.name), state.initial && "an initial state", ...assignments(state), hidden]
        .filter(Boolean)
        .join("\n"),
    ),
    state.initial && svg("path", { class: "start", d: `M${x - 9} ${y + height / 2 - 5}l8 5l-8 5z` }),
    svg("rect", { x, y, width, height, rx: 6 }),
    ...lines.map((line, index) => svg("text", { x: x + GRAPH.padding, y: y + (index + 1) * GRAPH.line + 2 }, line)),
    hidden && svg("text", { class: "faint", x: x + width + 3, y: y + height }, `+${state.omitted_edges}`),
  );
}

/**
 * The edges between each two states, with the marked ones last so that they are drawn on top.
 * @param {Drawing["edges"]} edges
 */
function bundle(edges) {
  /** @type {Map<string, Drawing["edges"]>} */
  const bundles = new Map();
  for (const edge of edges) {
    const ends = `${edge.source} ${edge.target}`;
    bundles.set(ends, [...(bundles.get(ends) ?? []), edge]);
  }
  const marked = (/** @type {Drawing["edges"]} */ some) => Number(some.some((edge) => edge.mark));
  return [...bundles.values()].sort((a, b) => marked(a) - marked(b));
}

/** @param {string} mark */
function arrowHead(mark) {
  const attributes = { id: `head-${mark}`, class: mark, viewBox: "0 0 8 8", refX: 7, refY: 4, orient: "auto" };
  const size = { markerUnits: "userSpaceOnUse", markerWidth: 8, markerHeight: 8 };
  return svg("marker", { ...attributes, ...size }, svg("path", { d: "M0 0L8 4L0 8z" }));
}

/**
 * The four points of a cubic curve from one box to another.
 * @param {Box} from
 * @param {Box} to
 */
function curve(from, to) {
  const [right, y1, y2] = [from.x + from.width, from.y + from.height / 2, to.y + to.height / 2];
  const bend = GRAPH.lane / 2;
  if (from === to)
    return [
      [right - 12, from.y],
      [right - 8, from.y - 20],
      [right + 24, from.y + 4],
      [right, from.y + 9],
    ];
  if (to.x > from.x)
    return [
      [right, y1],
      [right + bend, y1],
      [to.x - bend, y2],
      [to.x, y2],
    ];
  if (to.x === from.x)
    return [
      [right, y1 + 4],
      [right + bend / 2, y1 + 4],
      [right + bend / 2, y2 - 4],
      [right, y2 - 4],
    ];
  const [back, dip] = [to.x + to.width, from.x - to.x > to.width + GRAPH.lane + 1 ? 70 : 24];
  return [
    [from.x, y1 + 8],
    [from.x - bend, y1 + dip],
    [back + bend, y2 + dip],
    [back, y2 + 8],
  ];
}

/**
 * @param {Drawing["edges"]} edges
 * @param {Map<number, Box>} boxes
 * @param {boolean} labelled
 */
function arrow(edges, boxes, labelled) {
  const mark = ["cut", "path", "strategy"].find((kind) => edges.some((edge) => edge.mark === kind));
  const [from, to] = [edges[0].source, edges[0].target].map((id) => /** @type {Box} */ (boxes.get(id)));
  const points = curve(from, to);
  const names = [...new Set(edges.filter((edge) => !mark || edge.mark === mark).map(moveName))].join(", ");
  const d = `M${points[0]}C${points.slice(1).join(" ")}`;
  const tip = svg("title", {}, edges.map(moveName).join("\n"));
  const line = svg("path", { class: `move ${mark ?? "plain"}`, d, "marker-end": `url(#head-${mark ?? "plain"})` }, tip);
  const [x, y] = [0, 1].map(
    (axis) => (points[0][axis] + 3 * points[1][axis] + 3 * points[2][axis] + points[3][axis]) / 8,
  );
  const place = from === to ? { x: x + 8, y: y - 2 } : { x, y: y - 5, "text-anchor": "middle" };
  return {
    line,
    label:
      (labelled || mark !== undefined) &&
      svg("text", { class: `name ${mark ?? "plain"}`, ...place }, shorten(names, 16)),
  };
}
