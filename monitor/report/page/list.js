// The findings of one property: a filtered, paged list and the one that is open.

import { groupId } from "./charts.js";
import { button, fill, holdPlace, html } from "./dom.js";
import { modelNotes, reasonList, stateName } from "./evidence.js";
import { meetFile } from "./files.js";
import { assignments, modelGraph } from "./graph.js";
import { witnessMap } from "./map.js";
import { identifierLine } from "./privacy.js";
import { leakView } from "./statistics.js";
import { excerpt } from "./values.js";
import { witnessTable } from "./witness.js";
import { counted, headline, moment, number, place, shorten, shortPlace, spell, spellKey } from "./words.js";

const PAGE = 50;
/** A longer name is cut to a few characters around its difference. */
const LONGEST_NAME = 40;
const CUT_NAME = 12;

/**
 * @param {Finding} finding
 * @param {Property} property
 * @param {number} ordinal
 * @param {Entry["load"]} load
 * @returns {Entry}
 */
export function entryOf(finding, property, ordinal, load) {
  const traces = finding.partners ? finding.witness.slice(0, 1) : finding.witness;
  const events = traces.flatMap((trace) => trace.steps.filter((event) => event.step === trace.step && event.file));
  const newest = events.toSorted((a, b) => (b.line ?? 0) - (a.line ?? 0)).at(0);
  const values = events.flatMap((event) =>
    event.values.map((value, field) => shorten(spell(value, finding.fields[field]), 200)),
  );
  const { evidence, state, cited = [] } = finding.model ?? {};
  const states = evidence ? [(state && assignments(state).join(", ")) || stateName(evidence, evidence.state)] : [];
  const seen = newest ?? cited.map(({ file, line }) => ({ step: 0, file, line, values: [] })).at(0);
  const keys = [...traces.map((trace) => spellKey(trace.key)), ...states];
  if (finding.leak?.stratum) keys.push(spell(finding.leak.stratum));
  const groups = traces.map((trace) => spellKey(trace.group ?? []));
  const single = property.by_row;
  const names = single && values.length > 0 ? [...new Set(values)].filter((value) => value !== newest?.file) : keys;
  const fit = (/** @type {string} */ name) =>
    name.length > LONGEST_NAME ? excerpt(name, names, CUT_NAME).join("") : name;
  for (const { file } of events) meetFile(file ?? "");
  return {
    id: finding.id,
    number: ordinal,
    title: shorten(names.map(fit).join(" · "), 80) || headline(finding),
    detail: [finding.cleared && "cleared", !single && !finding.partners && traces.length > 0 && `step ${finding.step}`]
      .filter(Boolean)
      .join(" · "),
    haystack: [...keys, ...groups, ...values, ...events.map(place)].join("\n").toLowerCase(),
    groups: traces.flatMap(({ group }) => (group ? groupId(group) : [])),
    time: finding.time,
    file: seen?.file ?? undefined,
    line: seen?.line ?? undefined,
    accepted: finding.accepted ?? false,
    load,
  };
}

export class FindingList {
  /** @type {Entry[]} */
  entries = [];
  /** @type {Entry[]} */
  matching = [];
  /** @type {Entry | undefined} */
  open;
  /** @type {import("./charts.js").Stretch | null} */
  stretch = null;
  /** @type {import("./charts.js").ChosenGroup | null} */
  group = null;
  /** Where the page begins in `matching`. */
  start = 0;
  input = html("input", {
    type: "search",
    placeholder: "Filter by key, value or file",
    "aria-label": "Filter the findings",
  });
  items = html("ul", { "data-key": "findings" });
  pager = html("div", "row");
  detail = html("section", "card stack finding");
  element = html(
    "div",
    "findings",
    html("section", "card stack list", this.input, this.items, this.pager),
    this.detail,
  );

  /**
   * @param {Property} property
   * @param {boolean} newestFirst
   */
  constructor(property, newestFirst) {
    this.newestFirst = newestFirst;
    this.property = property;
    this.input.addEventListener("input", () => this.narrow());
    this.items.addEventListener("keydown", (event) => {
      const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      const next = by && this.open && this.matching[this.matching.indexOf(this.open) + by];
      if (!next) return;
      event.preventDefault();
      this.show(next);
      /** @type {HTMLElement | null} */ (this.items.querySelector('[aria-current="true"]'))?.focus();
    });
  }

  /** @param {string | undefined} id */
  withdraw(id) {
    this.entries = this.entries.filter((entry) => entry.id !== id);
    if (this.open?.id === id) this.open = undefined;
  }

  /** Applies a changed filter from the top. */
  narrow() {
    this.start = 0;
    this.matching = [];
    this.open = undefined;
    this.items.scrollTop = 0;
    this.refresh();
  }

  /** Takes in new entries without moving the reader. */
  refresh() {
    const text = this.input.value.trim().toLowerCase();
    const { group, items, stretch } = this;
    const isBeingRead = this.start > 0 || items.scrollTop > 0 || items.contains(document.activeElement);
    const first = this.matching[this.start];
    this.matching = this.entries.filter(
      (entry) =>
        entry.haystack.includes(text) && (stretch?.holds(entry) ?? true) && (!group || entry.groups.includes(group.id)),
    );
    if (this.newestFirst) this.matching.reverse();
    if (isBeingRead && this.matching.includes(first)) this.start = this.matching.indexOf(first);
    if (this.start >= this.matching.length) this.start = 0;
    this.element.classList.toggle("lone", this.entries.length === 1);
    this.element.hidden = this.entries.length === 0;
    if (!this.open && this.matching.length > 0) this.show(this.matching[this.start]);
    else this.draw();
    if (!this.open) fill(this.detail, html("p", "faint", "No finding matches."));
  }

  /** @param {Entry} entry */
  show(entry) {
    this.open = entry;
    const pages = Math.floor((this.matching.indexOf(entry) - this.start) / PAGE);
    this.start = Math.max(0, this.start + pages * PAGE);
    if (pages !== 0) this.items.scrollTop = 0;
    this.draw();
    void entry.load().then((finding) => this.open === entry && fill(this.detail, ...this.describe(entry, finding)));
  }

  /**
   * @param {Entry} entry
   * @param {Finding} finding
   */
  describe(entry, finding) {
    const heading = html(
      "div",
      "row wrap",
      html("b", "grow", headline(finding)),
      entry.accepted && html("span", "badge accepted", "In the baseline"),
      html(
        "span",
        "faint",
        finding.time === undefined ? `#${entry.number}` : `${moment(finding.time)} · #${entry.number}`,
      ),
    );
    return [
      heading,
      this.property.position && witnessMap(finding, this.property.position),
      identifierLine(finding),
      finding.witness.length > 0 && witnessTable(finding),
      finding.leak && leakView(finding.leak),
      finding.model?.drawing && modelGraph(finding.model.drawing),
      finding.model?.evidence && reasonList(finding.model.evidence),
      finding.model && modelNotes(finding.model),
    ];
  }

  draw() {
    const resume = holdPlace(this.element);
    const total = this.matching.length;
    const shown = this.matching.slice(this.start, this.start + PAGE);
    fill(this.items, ...shown.map((entry) => html("li", "", this.item(entry))));
    const turn = (/** @type {number} */ to, /** @type {string} */ label, /** @type {string} */ sign) => {
      const first = to === this.start ? undefined : this.matching[to];
      // A button that is truly disabled would lose the focus at the last page.
      const attributes = { "aria-label": label, "aria-disabled": !first, "data-key": label };
      return button(attributes, () => first && this.show(first), sign);
    };
    const isPaged = shown.length < total;
    const range = `${number(this.start + 1)}–${number(this.start + shown.length)} of ${number(total)}`;
    const count = [isPaged ? range : counted(total, "finding"), this.group?.label, this.stretch?.label];
    fill(
      this.pager,
      html("span", "grow faint count", count.filter(Boolean).join(" ")),
      isPaged && turn(Math.max(0, this.start - PAGE), "Previous page", "‹"),
      isPaged && turn(this.start + PAGE, "Next page", "›"),
    );
    resume();
  }

  /** @param {Entry} entry */
  item(entry) {
    const { accepted, detail, file, line = null } = entry;
    const notes = [accepted && "accepted", detail, file && shortPlace({ file, line })];
    return button(
      { class: "choice", "aria-current": entry === this.open, "data-key": `finding ${entry.number}` },
      () => this.show(entry),
      html("div", accepted ? "mono line faint" : "mono line", entry.title),
      html("small", "line", notes.filter(Boolean).join(" · ")),
    );
  }
}
