// A finding's traces, side by side.

import { button, fill, html } from "./dom.js";
import { valueBlock, wholeWords } from "./values.js";
import { counted, isSingleStep, moment, place, shorten, shortPlace, spell, spellKey, visible } from "./words.js";

/** With more columns than this, a step's fields go under one another. */
const MOST_COLUMNS = 8;
const KEY_LENGTH = 40;
const VALUE_LENGTH = 100;

/** @typedef {{ step: number, elided: number, deciding: boolean, events: (Step | undefined)[] }} WitnessRow */

/** @param {number} index */
export function traceTone(index) {
  return `trace-${index % 4}`;
}

/**
 * Takes the widest layout in which all the traces are in view.
 * @param {Finding} finding
 */
export function witnessTable(finding) {
  const across = !isSingleStep(finding) && (finding.fields.length + 1) * finding.witness.length <= MOST_COLUMNS;
  const layouts = [...(across ? [tableAcross] : []), tableDown, tableNarrow, tableStacked];
  const frame = html("div", "scroll witness", layouts[0](finding));
  // It has no height, so a change of layout does not resize it.
  const ruler = html("div", "");
  let width = 0;
  new ResizeObserver(() => {
    if (ruler.clientWidth === 0 || ruler.clientWidth === width) return;
    width = ruler.clientWidth;
    for (const layout of layouts) {
      if (fill(frame, layout(finding)).scrollWidth <= frame.clientWidth) break;
    }
  }).observe(ruler);
  return html("div", "", ruler, frame, ...finding.witness.map(carriedLine));
}

/**
 * When the trace's deciding event came, and its fields of `show`.
 * @param {Trace} trace
 */
function carriedLine({ variable, step, steps, arrived }) {
  const deciding = steps.findLast((event) => event.step <= step);
  const parts = Object.entries(deciding?.shown ?? {}).map(
    ([name, value]) => `${visible(name)} = ${shorten(spell(value, name), 200)}`,
  );
  if (deciding?.time !== undefined) parts.push(`at ${moment(deciding.time)}`);
  else if (arrived !== undefined) parts.push(`arrived ${moment(arrived)}`);
  return parts.length > 0 && html("p", "carried mono faint", `${visible(variable)}: ${parts.join(", ")}`);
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
  const titles = witness.map((_, index) => traceTitle(finding, index, fields.length + 1));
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
  const titles = witness.map((_, index) => traceTitle(finding, index, 1));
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
 * A column for each trace, with each field's name above its values.
 * @param {Finding} finding
 */
function tableNarrow(finding) {
  const titles = finding.witness.map((_, index) => traceTitle(finding, index, 1));
  const bodies = labelledBodies(finding, titles.length, (cells) => [html("tr", "", ...cells)]);
  return html("table", "mono narrow", html("thead", "", html("tr", "", ...titles)), ...bodies);
}

/**
 * A row for each value, after the name of its trace.
 * @param {Finding} finding
 */
function tableStacked(finding) {
  const titles = finding.witness.map((_, index) => html("tr", "", traceTitle(finding, index, 2)));
  const name = (/** @type {number} */ index) =>
    html("th", `step variable ${traceTone(index)}`, visible(finding.witness[index].variable));
  const bodies = labelledBodies(finding, 2, (cells) => cells.map((cell, index) => html("tr", "", name(index), cell)));
  return html("table", "mono narrow", html("thead", "", ...titles), ...bodies);
}

/**
 * @param {Finding} finding
 * @param {number} colspan
 * @param {(cells: HTMLElement[]) => HTMLElement[]} rowsOf From a cell for each trace.
 */
function labelledBodies(finding, colspan, rowsOf) {
  const { fields, witness } = finding;
  const numbered = !isSingleStep(finding);
  return witnessRows(finding).flatMap((row) => {
    const step = html("th", { class: "step", colspan }, `step ${row.step}${row.deciding ? " ◂" : ""}`);
    const sources = rowsOf(witness.map((trace, index) => html("td", "", sourceLink(trace, row, index))));
    const values = fields.flatMap((name, field) => [
      html("tr", "", html("th", { class: "field", colspan }, ...wholeWords(visible(name)))),
      ...rowsOf(witness.map((_, index) => valueCell(finding, row, index, field, false))),
    ]);
    const elision = elisionRow(row, colspan);
    const rows = [numbered && html("tr", "", step), ...sources, ...values];
    return [elision && html("tbody", "", elision), html("tbody", numbered && row.deciding ? "deciding" : "", ...rows)];
  });
}

/**
 * @param {Finding} finding
 * @param {number} index
 * @param {number} colspan
 */
function traceTitle({ witness }, index, colspan) {
  const keys = witness.map((trace) => spellKey(trace.key));
  const groups = witness.map((trace) => `(${spellKey(trace.group ?? [])})`);
  const how = { length: KEY_LENGTH, marked: false };
  const name = html("b", "", visible(witness[index].variable));
  const group = !["()", `(${keys[index]})`].includes(groups[index]) && valueBlock(groups[index], groups, how);
  const title = html("div", "title", name, valueBlock(keys[index], keys, how), group);
  return html("th", { class: `trace edge ${traceTone(index)}`, colspan }, title);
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
  const rivals = row.events.flatMap((other) => (other?.file ? spell(other.values[field], finding.fields[field]) : []));
  cell.classList.toggle("faint", value === null);
  return fill(cell, valueBlock(text, rivals, { length: VALUE_LENGTH, marked: differs }));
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
  return button({ class: "source", title }, copy, ...wholeWords(shortPlace(event)));
}
