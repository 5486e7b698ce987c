// The findings of one property: a filtered, paged list and the one that is open.

import { button, fill, html } from "./dom.js";
import { modelNotes, reasonList, stateName } from "./evidence.js";
import { assignments, modelGraph } from "./graph.js";
import { witnessMap } from "./map.js";
import { witnessTable } from "./witness.js";
import { counted, headline, moment, number, place, shorten, shortPlace, spell, spellKey } from "./words.js";

const PAGE = 50;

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
  const groups = traces.map((trace) => spellKey(trace.group ?? []));
  const single = property.by_row;
  const names = single && values.length > 0 ? [...new Set(values)].filter((value) => value !== newest?.file) : keys;
  return {
    id: finding.id,
    number: ordinal,
    title: shorten(names.join(" · "), 80) || headline(finding),
    detail: [
      finding.cleared && "cleared",
      !single && !finding.partners && traces.length > 0 && `step ${finding.step}`,
      seen && shortPlace(seen),
    ]
      .filter(Boolean)
      .join(" · "),
    haystack: [...keys, ...groups, ...values, ...events.map(place)].join("\n").toLowerCase(),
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
  page = 0;
  input = html("input", {
    type: "search",
    placeholder: "Filter by key, value or file",
    "aria-label": "Filter the findings",
  });
  items = html("ul", "");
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
    });
  }

  /** @param {string} text */
  search(text) {
    this.input.value = text;
    this.narrow();
  }

  /** @param {string | undefined} id */
  withdraw(id) {
    this.entries = this.entries.filter((entry) => entry.id !== id);
    if (this.open?.id === id) this.open = undefined;
  }

  /** Applies a changed filter from the top. */
  narrow() {
    this.page = 0;
    this.open = undefined;
    this.refresh();
  }

  /** Takes in new entries without moving the reader. */
  refresh() {
    const text = this.input.value.trim().toLowerCase();
    this.matching = this.entries.filter(
      (entry) => entry.haystack.includes(text) && (this.stretch?.holds(entry) ?? true),
    );
    if (this.newestFirst) this.matching.reverse();
    this.element.classList.toggle("lone", this.entries.length === 1);
    this.element.hidden = this.entries.length === 0;
    if (!this.open && this.matching.length > 0) this.show(this.matching[0]);
    else this.draw();
    if (!this.open) fill(this.detail, html("p", "faint", "No finding matches."));
  }

  /** @param {Entry} entry */
  show(entry) {
    this.open = entry;
    this.page = Math.floor(this.matching.indexOf(entry) / PAGE);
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
      finding.witness.length > 0 && witnessTable(finding),
      finding.model?.drawing && modelGraph(finding.model.drawing),
      finding.model?.evidence && reasonList(finding.model.evidence),
      finding.model && modelNotes(finding.model),
    ];
  }

  draw() {
    const focused = this.items.contains(document.activeElement);
    const pages = Math.ceil(this.matching.length / PAGE);
    this.page = Math.max(0, Math.min(this.page, pages - 1));
    const shown = this.matching.slice(this.page * PAGE, (this.page + 1) * PAGE);
    fill(this.items, ...shown.map((entry) => html("li", "", this.item(entry))));
    if (focused) /** @type {HTMLElement | null} */ (this.items.querySelector('[aria-current="true"]'))?.focus();
    const turn = (/** @type {number} */ by, /** @type {string} */ label, /** @type {string} */ sign) => {
      const element = button({ "aria-label": label }, () => this.show(this.matching[(this.page + by) * PAGE]), sign);
      element.disabled = !this.matching[(this.page + by) * PAGE];
      return element;
    };
    const total = this.matching.length;
    const range = `${number(this.page * PAGE + 1)}–${number(this.page * PAGE + shown.length)} of ${number(total)}`;
    const count = [pages > 1 ? range : counted(total, "finding"), this.stretch?.label].filter(Boolean).join(" ");
    fill(
      this.pager,
      html("span", "grow faint count", count),
      pages > 1 && turn(-1, "Previous page", "‹"),
      pages > 1 && turn(1, "Next page", "›"),
    );
  }

  /** @param {Entry} entry */
  item(entry) {
    return button(
      { class: "choice", "aria-current": entry === this.open },
      () => this.show(entry),
      html("div", entry.accepted ? "mono line faint" : "mono line", entry.title),
      html("small", "line", entry.accepted ? `accepted · ${entry.detail}` : entry.detail),
    );
  }
}
