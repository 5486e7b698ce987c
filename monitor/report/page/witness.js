// A finding's traces, side by side.

import { button, html } from "./dom.js";
import { counted, isSingleStep, moment, place, shortPlace, spell, spellKey, visible } from "./words.js";

/** With more columns than this, a step's fields go under one another. */
const MOST_COLUMNS = 8;

/** @typedef {{ step: number, elided: number, deciding: boolean, events: (Step | undefined)[] }} WitnessRow */

/** @param {number} index */
export function traceTone(index) {
  return `trace-${index % 4}`;
}

/** @param {Finding} finding */
export function witnessTable(finding) {
  const across = !isSingleStep(finding) && (finding.fields.length + 1) * finding.witness.length <= MOST_COLUMNS;
  const table = across ? tableAcross(finding) : tableDown(finding);
  return html("div", "scroll", table);
}

/**
 * @param {Finding} finding
 * @returns {WitnessRow[]}
 */
function witnessRows({ witness }) {
  const steps = [...new Set(witness.flatMap((trace) => trace.steps.map((event) => event.step)))].sort((a, b) => a - b);
  return steps.map((step, index) => ({
    step,
    elided: step - (index > 0 ? steps[index - 1] + 1 : 0),
    deciding: witness.some((trace) => trace.step === step),
    events: witness.map((trace) => trace.steps.find((event) => event.step === step)),
  }));
}

/** @param {Finding} finding */
function tableAcross(finding) {
  const { fields, witness } = finding;
  const names = () => [...fields, "source"].map((name, index) => html("th", index ? "" : "edge", visible(name)));
  const titles = witness.map((trace, index) => traceTitle(trace, index, fields.length + 1));
  const head = html(
    "thead",
    "",
    html("tr", "", html("th", ""), ...titles),
    html("tr", "", html("th", "step", "step"), ...witness.flatMap(names)),
  );
  const rows = witnessRows(finding).flatMap((row) => {
    const cells = witness.flatMap((trace, index) => [
      ...fields.map((_, field) => valueCell(finding, row, index, field, field === 0)),
      html("td", "", sourceLink(trace, row, index)),
    ]);
    return [elisionRow(row, cells.length + 1), html("tr", row.deciding ? "deciding" : "", stepCell(row, 1), ...cells)];
  });
  return html("table", "mono across", head, html("tbody", "", ...rows));
}

/** @param {Finding} finding */
function tableDown(finding) {
  const { fields, witness } = finding;
  const numbered = !isSingleStep(finding);
  const titles = witness.map((trace, index) => traceTitle(trace, index, 1));
  const head = html("tr", "", numbered && html("th", "step", "step"), html("th", "step"), ...titles);
  const bodies = witnessRows(finding).flatMap((row) => {
    const sources = witness.map((trace, index) => html("td", "edge", sourceLink(trace, row, index)));
    const values = fields.map((name, field) => {
      const cells = witness.map((_, index) => valueCell(finding, row, index, field, true));
      return html("tr", "", html("th", "", visible(name)), ...cells);
    });
    const first = html("tr", "", numbered && stepCell(row, fields.length + 1), html("th", "", "source"), ...sources);
    const elision = elisionRow(row, witness.length + 2);
    return [
      elision && html("tbody", "", elision),
      html("tbody", numbered && row.deciding ? "deciding" : "", first, ...values),
    ];
  });
  return html("table", "mono", html("thead", "", head), ...bodies);
}

/**
 * @param {Trace} trace
 * @param {number} index
 * @param {number} colspan
 */
function traceTitle(trace, index, colspan) {
  const [key, group] = [spellKey(trace.key), spellKey(trace.group ?? [])];
  const name = html("b", "", visible(trace.variable));
  return html(
    "th",
    { class: `trace edge ${traceTone(index)}`, colspan },
    name,
    ` ${key}`,
    group && group !== key && ` (${group})`,
  );
}

/**
 * @param {WitnessRow} row
 * @param {number} rowspan
 */
function stepCell(row, rowspan) {
  const title = row.deciding ? "The step that decides" : undefined;
  return html("th", { class: "step", rowspan, title }, `${row.step}${row.deciding ? " ◂" : ""}`);
}

/**
 * @param {WitnessRow} row
 * @param {number} colspan
 */
function elisionRow(row, colspan) {
  return row.elided > 0 && html("tr", "elided", html("td", { colspan }, `${counted(row.elided, "step")} not shown`));
}

/**
 * @param {Finding} finding
 * @param {WitnessRow} row
 * @param {number} trace
 * @param {number} field
 * @param {boolean} first
 */
function valueCell(finding, row, trace, field, first) {
  const event = row.events[trace];
  const cell = html("td", first ? "edge" : "");
  if (!event?.file) return cell;
  const value = event.values[field];
  const text = spell(value, finding.fields[field]);
  const differs = row.deciding && row.events.some((other) => other && other.values[field] !== value);
  cell.append(html("span", value === null ? "faint" : "", differs ? html("mark", "", text) : text));
  return cell;
}

/**
 * @param {Trace} trace
 * @param {WitnessRow} row
 * @param {number} index
 */
function sourceLink(trace, row, index) {
  const event = row.events[index];
  if (!event) return trace.ended && row.step >= trace.length && html("span", "faint", "ended");
  if (!event.file) return html("span", "faint", "no event");
  return sourceButton(event);
}

/** @param {Step} event */
export function sourceButton(event) {
  const title = [place(event), event.time !== undefined && moment(event.time), "Click to copy"]
    .filter(Boolean)
    .join("\n");
  const copy = () => void navigator.clipboard?.writeText(place(event));
  return button({ class: "source", title }, copy, shortPlace(event));
}
