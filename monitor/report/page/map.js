// The positions in a witness, to scale. There are no map tiles, since the page makes no requests.

import { html, svg } from "./dom.js";
import { traceTone } from "./witness.js";
import { number, visible } from "./words.js";

const MAP = { width: 720, height: 280, margin: 44 };
const EARTH_RADIUS = 6371008.8;
const RADIANS = Math.PI / 180;

/** @typedef {{ lat: number, lon: number, step: number, deciding: boolean }} Fix */

/**
 * @param {Finding} finding
 * @param {[string, string]} position
 */
export function witnessMap(finding, position) {
  const tracks = finding.witness.map((trace) =>
    fixesOf(
      trace,
      position.map((name) => finding.fields.indexOf(name)),
    ),
  );
  if (tracks.flat().length === 0) return null;
  const { project, metresPerUnit } = projection(tracks.flat());
  const [from, to] = tracks.flatMap((track) => track.filter((fix) => fix.deciding));
  const origin = from ?? tracks.flat()[0];
  const plot = svg(
    "svg",
    {
      class: "plot map",
      viewBox: `0 0 ${MAP.width} ${MAP.height}`,
      role: "img",
      "aria-label": "Positions of the traces",
    },
    ...gridAndScale(metresPerUnit),
    to && segment("apart", project(from), project(to)),
    ...tracks.map((track, index) => drawTrack(track, index, finding.witness[index].variable, project)),
  );
  const near = `${origin.lat.toFixed(5)}, ${origin.lon.toFixed(5)}`;
  const caption = to ? `${metres(greatCircle(from, to))} apart, at ${near}` : `At ${near}`;
  return html("figure", "stack", plot, html("figcaption", "faint", `${caption}. North is up.`));
}

/**
 * @param {Trace} trace
 * @param {number[]} fields
 * @returns {Fix[]}
 */
function fixesOf(trace, fields) {
  return trace.steps.flatMap(({ step, values }) => {
    const [lat, lon] = fields.map((field) => values[field]);
    return typeof lat === "number" && typeof lon === "number"
      ? [{ lat, lon, step, deciding: step === trace.step }]
      : [];
  });
}

/**
 * Flat around the first fix, which also carries a track across the 180th meridian.
 * @param {Fix[]} fixes
 */
function projection(fixes) {
  const [origin] = fixes;
  const flat = (/** @type {Fix} */ { lat, lon }) => [
    (((lon - origin.lon + 540) % 360) - 180) * RADIANS * EARTH_RADIUS * Math.cos(origin.lat * RADIANS),
    (origin.lat - lat) * RADIANS * EARTH_RADIUS,
  ];
  const [across, down] = [0, 1].map((axis) => {
    const places = fixes.map((fix) => flat(fix)[axis]);
    const [least, most] = [Math.min(...places), Math.max(...places)];
    return { middle: (least + most) / 2, length: most - least };
  });
  const metresPerUnit = Math.max(
    across.length / (MAP.width - 2 * MAP.margin),
    down.length / (MAP.height - 2 * MAP.margin),
    0.1,
  );
  const project = (/** @type {Fix} */ fix) => {
    const [x, y] = flat(fix);
    return [MAP.width / 2 + (x - across.middle) / metresPerUnit, MAP.height / 2 + (y - down.middle) / metresPerUnit];
  };
  return { project, metresPerUnit };
}

/**
 * @param {string} kind
 * @param {number[]} from
 * @param {number[]} to
 */
function segment(kind, [x1, y1], [x2, y2]) {
  return svg("line", { class: kind, x1, y1, x2, y2 });
}

/** @param {number} metresPerUnit */
function gridAndScale(metresPerUnit) {
  const power = 10 ** Math.floor(Math.log10(metresPerUnit * 100));
  const cell = power * ([5, 2].find((factor) => factor * power <= metresPerUnit * 100) ?? 1);
  const size = cell / metresPerUnit;
  const lines = [];
  for (let at = 16; at < MAP.width; at += size) {
    lines.push(
      segment("grid", [at, 0], [at, MAP.height]),
      segment("grid", [0, MAP.height - at], [MAP.width, MAP.height - at]),
    );
  }
  const y = MAP.height - 16;
  return [
    ...lines,
    segment("scale", [16, y], [16 + size, y]),
    svg("text", { class: "faint", x: 20, y: y - 6 }, metres(cell)),
  ];
}

/**
 * @param {Fix[]} track
 * @param {number} index
 * @param {string} variable
 * @param {(fix: Fix) => number[]} project
 */
function drawTrack(track, index, variable, project) {
  const parts = track.flatMap((fix, at) => {
    const [cx, cy] = project(fix);
    const before = track[at - 1];
    const tip = svg("title", {}, `${visible(variable)}, step ${fix.step}: ${fix.lat}, ${fix.lon}`);
    return [
      before && segment(before.step + 1 === fix.step ? "track" : "track gap", project(before), [cx, cy]),
      svg("circle", { class: fix.deciding ? "fix deciding" : "fix", cx, cy, r: fix.deciding ? 8 : 3 }, tip),
      at === track.length - 1 && svg("text", { x: cx + 12, y: cy + (index % 2 ? 18 : -10) }, visible(variable)),
    ];
  });
  return svg("g", { class: traceTone(index) }, ...parts);
}

/**
 * @param {Fix} a
 * @param {Fix} b
 */
function greatCircle(a, b) {
  const half = (/** @type {number} */ degrees) => Math.sin((degrees * RADIANS) / 2) ** 2;
  const squared = half(a.lat - b.lat) + Math.cos(a.lat * RADIANS) * Math.cos(b.lat * RADIANS) * half(a.lon - b.lon);
  return 2 * EARTH_RADIUS * Math.asin(Math.sqrt(Math.min(squared, 1)));
}

/** @param {number} length */
function metres(length) {
  return length < 1000 ? `${number(Math.round(length * 10) / 10)} m` : `${number(Math.round(length / 100) / 10)} km`;
}
