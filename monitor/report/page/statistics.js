// A statistical property: each class's distribution, and the evidence over time.

import { card, html, svg } from "./dom.js";
import { counted, number, shorten, visible } from "./words.js";

const CHART = { width: 560, height: 200, left: 52, right: 544, top: 14, bottom: 172 };
/** There are this many colours. Further classes stand only in the table. */
const MOST_DRAWN_CLASSES = 4;
const MOST_DRAWN_VALUES = 8;
/** The evidence is drawn up to this power of the threshold, so that the crossing stays visible. */
const HIGHEST_POWER = 3;
const QUANTILES = { min: "min", p5: "5%", p25: "25%", p50: "median", p75: "75%", p95: "95%", p99: "99%", max: "max" };

/** @param {number | bigint} value */
function figure(value) {
  const size = Math.abs(Number(value));
  if (size !== 0 && (size < 1e-4 || size >= 1e9)) return Number(value).toExponential(2);
  return value.toLocaleString("en", size >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

/**
 * Maps one range onto another.
 * @param {number} low
 * @param {number} high
 * @param {number} from
 * @param {number} to
 */
function linear(low, high, from, to) {
  return (/** @type {number} */ value) => from + ((Number(value) - low) / (high - low || 1)) * (to - from);
}

/**
 * @param {string} description
 * @param {[number, string][]} across The ticks of the horizontal axis, each with its place.
 * @param {[number, string][]} up
 * @param {SVGElement[]} marks
 */
function chart(description, across, up, marks) {
  const { width, height, left, right, bottom } = CHART;
  const rules = up.map(([y]) => svg("line", { class: "grid", x1: left, x2: right, y1: y, y2: y }));
  const labels = [
    ...up.map(([y, text]) => svg("text", { class: "faint", x: left - 6, y: y + 4, "text-anchor": "end" }, text)),
    ...across.map(([x, text]) => {
      const anchor = x > right - 20 ? "end" : "middle";
      return svg("text", { class: "faint", x, y: bottom + 18, "text-anchor": anchor }, text);
    }),
  ];
  const attributes = { class: "plot", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description };
  return svg("svg", attributes, ...rules, ...marks, ...labels);
}

/**
 * Each class's bars as shares of its own samples, so that a rare class is as tall as a common one.
 * @param {Distribution[]} classes
 * @param {string} observed
 */
function outlines(classes, observed) {
  const bars = classes[0].histogram;
  if (bars.length === 0) return null;
  const shares = classes.map((one) => one.histogram.map((bar) => bar.count / one.samples));
  const tallest = Math.max(...shares.flat());
  const x = linear(Number(bars[0].from), Number(bars[bars.length - 1].to), CHART.left, CHART.right);
  const y = linear(0, tallest, CHART.bottom, CHART.top);
  const paths = shares.map((own, place) => {
    const steps = own.map((share, bar) => `V${y(share)}H${x(bars[bar].to)}`).join("");
    return svg("path", {
      class: `outline trace-${place}`,
      d: `M${CHART.left} ${CHART.bottom}${steps}V${CHART.bottom}`,
    });
  });
  const every = Math.ceil(bars.length / 6);
  const edges = bars.filter((_, bar) => bar % every === 0).map((bar) => bar.from);
  return html(
    "figure",
    "",
    chart(
      `The distribution of ${visible(observed)} in each class`,
      edges.map((edge) => [x(edge), figure(edge)]),
      [0, tallest / 2, tallest].map((share) => [y(share), `${figure(100 * share)}%`]),
      paths,
    ),
    html("figcaption", "faint", "Share of each class. The first and last bars also hold what lies beyond them."),
  );
}

/**
 * How often each class has each of the most frequent values.
 * @param {Distribution[]} classes
 */
function valueRates(classes) {
  const rates = classes.map((one) => new Map(one.values.map(({ value, count }) => [value, count / one.samples])));
  const highest = (/** @type {string} */ value) => Math.max(...rates.map((own) => own.get(value) ?? 0));
  const values = [...new Set(rates.flatMap((own) => [...own.keys()]))].sort((a, b) => highest(b) - highest(a));
  const rows = values.slice(0, MOST_DRAWN_VALUES).flatMap((value) => {
    const bars = rates.map((own, place) => {
      const percent = 100 * (own.get(value) ?? 0);
      const bar = html("div", `rate trace-${place}`, `${figure(percent)}%`);
      bar.style.setProperty("--share", `${percent}%`);
      return bar;
    });
    return [html("span", "mono line", shorten(visible(value), 60)), html("div", "", ...bars)];
  });
  return rows.length > 0 && html("div", "rates", ...rows);
}

/**
 * @param {Distribution[]} classes
 * @param {string} secret
 */
function quantileTable(classes, secret) {
  const columns = classes[0].histogram.length > 0 ? Object.entries(QUANTILES) : [];
  const head = [visible(secret), "samples", ...columns.map(([, name]) => name)].map((name) => html("th", "", name));
  const rows = classes.map((one, place) =>
    html(
      "tr",
      "",
      html("td", place < MOST_DRAWN_CLASSES ? `key trace-${place}` : "", visible(one.class)),
      html("td", "", number(one.samples)),
      ...columns.map(([key]) => html("td", "", one.quantiles ? figure(one.quantiles[key]) : "")),
    ),
  );
  const table = html("table", "mono quantiles", html("thead", "", html("tr", "", ...head)), html("tbody", "", ...rows));
  return html("div", "scroll", table);
}

/**
 * @param {Distribution[]} classes
 * @param {string} observed
 * @param {string} secret
 */
function distributions(classes, observed, secret) {
  const drawn = classes.slice(0, MOST_DRAWN_CLASSES);
  return [outlines(drawn, observed), valueRates(drawn), quantileTable(classes, secret)];
}

/** @param {Verdict} verdict */
function evidenceCard({ evidence = [], level = 0.01, samples = 0, decided_at: decidedAt }) {
  const needed = -Math.log10(level);
  const powers = evidence.map((point) => Math.log10(Number(point.evidence)));
  const top = Math.min(Math.max(1.25 * needed, ...powers), HIGHEST_POWER * needed);
  const floor = Math.max(Math.min(0, ...powers), -needed) - needed / 10;
  const x = linear(0, samples, CHART.left, CHART.right);
  const y = linear(floor, top, CHART.bottom, CHART.top);
  const points = evidence.map((point, at) => `${x(point.samples)},${y(Math.max(floor, Math.min(top, powers[at])))}`);
  const marks = [
    svg("line", { class: "apart", x1: CHART.left, x2: CHART.right, y1: y(needed), y2: y(needed) }),
    svg("polyline", { class: "track", points: points.join(" ") }),
  ];
  if (decidedAt !== undefined)
    marks.push(svg("circle", { class: "fix deciding", cx: x(decidedAt), cy: y(needed), r: 5 }));
  const outcome = decidedAt === undefined ? "" : ` It did after ${counted(decidedAt, "sample")}.`;
  const caption = `By samples read, on a log scale. A leak is found when it reaches the dashed line.${outcome}`;
  return card(
    "Evidence over time",
    html(
      "figure",
      "wealth",
      chart(
        "The evidence of a leak, by samples read",
        [0, 0.25, 0.5, 0.75, 1].map((part) => [x(part * samples), number(Math.round(part * samples))]),
        [0, needed].map((power) => [y(power), figure(10 ** power)]),
        marks,
      ),
      html("figcaption", "faint", caption),
    ),
  );
}

/** @param {Leak} leak */
function leakSentences(leak) {
  return html("ul", "sentences", ...leak.sentences.map((sentence) => html("li", "", visible(sentence))));
}

/**
 * The charts of a verdict, by all the samples so far: those of its strongest leak, or else of all strata together.
 * @param {Verdict | undefined} verdict
 * @param {boolean} live A live finding has the figures of its own moment, so the newest stand here.
 */
export function sampleCharts(verdict, live) {
  if (!verdict?.classes?.length) return [];
  const { observed = "", secret = "", classes } = verdict;
  const leak = verdict.leaks?.at(0);
  const heading = visible(`${observed} by ${secret}${leak?.stratum ? `, where ${leak.stratum}` : ""}`);
  const shown = distributions(leak?.classes ?? classes, observed, secret);
  return [(live || !leak) && card(heading, leak && leakSentences(leak), ...shown), evidenceCard(verdict)];
}

/** @param {Leak} leak */
export function leakView(leak) {
  const basis = html("small", "faint", `From the first ${counted(leak.samples, "sample")}.`);
  return html(
    "div",
    "stack leak",
    leakSentences(leak),
    ...distributions(leak.classes, leak.observed, leak.secret),
    basis,
  );
}
