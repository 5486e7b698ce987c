// The charts above the findings.

import { button, card, html } from "./dom.js";
import { excerpt } from "./values.js";
import { counted, moment, number, spellKey, visible } from "./words.js";

const TIME_BARS = 48;
const FEWEST_FOR_CHART = 5;
const MOST_SIZE_BARS = 16;
const MOST_GROUPS = 100;
const GROUP_LENGTH = 60;

/** @typedef {{ label: string, holds: (entry: Entry) => boolean }} Stretch */
/** @typedef {{ label: string, id: string }} ChosenGroup */

/**
 * @param {number} count
 * @param {number} most
 * @param {number} room In per cent of the chart's height.
 */
function column(count, most, room) {
  const element = html("i", "");
  element.style.height = count ? `max(2px, ${(room * count) / most}%)` : "0";
  return element;
}

/**
 * What orders the findings: their time, or else their line if they come from one file.
 * @param {Entry[]} entries
 */
function axisOf(entries) {
  if (entries.some((entry) => entry.time !== undefined)) {
    return { heading: "Findings over time", of: (/** @type {Entry} */ entry) => entry.time, label: moment };
  }
  if (!entries.every((entry) => entry.file === entries[0].file)) return null;
  const label = (/** @type {number} */ line) => `line ${number(Math.round(line))}`;
  return { heading: "Findings along the input", of: (/** @type {Entry} */ entry) => entry.line, label };
}

/**
 * @param {Entry[]} entries
 * @param {Stretch | null} chosen
 * @param {(stretch: Stretch | null) => void} choose
 */
export function timeline(entries, chosen, choose) {
  const axis = axisOf(entries);
  const places = entries.flatMap((entry) => axis?.of(entry) ?? []);
  const first = places.reduce((a, b) => Math.min(a, b), Infinity);
  const last = places.reduce((a, b) => Math.max(a, b), -Infinity);
  if (!axis || places.length < FEWEST_FOR_CHART || last === first) return null;
  const width = (last - first) / TIME_BARS;
  const barOf = (/** @type {number} */ at) => (at === last ? TIME_BARS - 1 : Math.floor((at - first) / width));
  const counts = Array.from({ length: TIME_BARS }, () => 0);
  for (const at of places) counts[barOf(at)] += 1;
  const bars = counts.map((count, bar) => {
    if (count === 0) return html("span", "bar");
    const label = `from ${axis.label(first + bar * width)}`;
    const title = `${counted(count, "finding")} ${label}`;
    const pressed = chosen?.label === label;
    const holds = (/** @type {Entry} */ entry) => barOf(axis.of(entry) ?? NaN) === bar;
    const attributes = { class: "bar", title, "aria-label": title, "aria-pressed": pressed, "data-key": `bar ${bar}` };
    return button(attributes, () => choose(pressed ? null : { label, holds }), column(count, Math.max(...counts), 100));
  });
  const ticks = [first, last].map((at) => html("span", "", axis.label(at)));
  return card(axis.heading, html("div", "bars timeline", ...bars), html("div", "ticks", ...ticks));
}

/**
 * How many traces have each number of partners. No bar mixes sizes that pass with sizes that fail.
 * @param {number[]} counts The last stands for that many partners or more.
 * @param {Property} property
 */
export function partnerHistogram(counts, { least = 0, most = Infinity }) {
  const fails = (/** @type {number} */ size) => size < least || size > most;
  const span = Math.ceil(counts.length / MOST_SIZE_BARS);
  /** @type {{ from: number, to: number, traces: number }[]} */
  const bins = [];
  counts.forEach((traces, size) => {
    const bin = bins.at(-1);
    if (bin && size - bin.from < span && fails(size) === fails(bin.from))
      Object.assign(bin, { to: size, traces: bin.traces + traces });
    else if (size > 0 || traces > 0) bins.push({ from: size, to: size, traces });
  });
  const tallest = Math.max(...bins.map((bin) => bin.traces));
  if (!(tallest > 0)) return null;
  const labels = bins.map(({ from, to }) =>
    to === counts.length - 1 ? `${from}+` : to > from ? `${from}–${to}` : `${from}`,
  );
  const bars = bins.map(({ from, traces }, index) => {
    const title = `${counted(traces, "trace")} with ${labels[index]}`;
    const attributes = { class: `bar ${fails(from) ? "violated" : "passed"}`, title };
    return html("span", attributes, traces > 0 && html("small", "", number(traces)), column(traces, tallest, 76));
  });
  const heading = most === Infinity ? "Traces by size of anonymity set" : "Traces by number of partners";
  return card(
    heading,
    html("div", "bars histogram", ...bars),
    html("div", "ticks each", ...labels.map((label) => html("span", "", label))),
  );
}

/**
 * Tells apart the groups that are spelt alike, such as those of 1 and "1".
 * @param {Value[]} key
 */
export function groupId(key) {
  return key.map((value) => (typeof value === "string" ? JSON.stringify(value) : String(value))).join();
}

/**
 * @param {NonNullable<Verdict["groups"]>} groups Most involved first.
 * @param {Property} property
 * @param {ChosenGroup | null} chosen
 * @param {(group: ChosenGroup | null) => void} choose
 */
export function groupChart(groups, property, chosen, choose) {
  const names = groups.slice(0, MOST_GROUPS).map(({ key }) => spellKey(key));
  const rows = names.map((whole, index) => {
    const { key, involved } = groups[index];
    const name = whole.length > GROUP_LENGTH ? excerpt(whole, names, GROUP_LENGTH).join("") : whole;
    const id = groupId(key);
    const pressed = chosen?.id === id;
    const row = button(
      { class: "choice mono", title: whole, "aria-pressed": pressed, "data-key": `group ${id}` },
      () => choose(pressed ? null : { label: `in ${name}`, id }),
      html("span", "grow line", name),
      number(involved),
    );
    row.style.setProperty("--share", `${(100 * involved) / groups[0].involved}%`);
    return row;
  });
  const rest = groups.length > MOST_GROUPS && html("p", "faint", counted(groups.length - MOST_GROUPS, "more group"));
  return card(
    `Involved traces by ${visible(property.report_by.join(", "))}`,
    html("div", { class: "groups", "data-key": "groups" }, ...rows, rest),
  );
}
