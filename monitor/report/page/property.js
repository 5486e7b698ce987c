// All that the page shows of one property.

import { groupChart, partnerHistogram, timeline } from "./charts.js";
import { concernNote } from "./concerns.js";
import { coverageCard } from "./coverage.js";
import { fill, holdPlace, html } from "./dom.js";
import { entryOf, FindingList } from "./list.js";
import { meetingsCard } from "./privacy.js";
import { sampleCharts } from "./statistics.js";
import { number, sentence, standing, visible } from "./words.js";

/** Past this many, a live page lets go of the older half. */
const MOST_ENTRIES = 40000;

export class PropertyView {
  /** @type {Verdict | undefined} */
  verdict;
  received = 0;
  stale = true;
  summary = html("section", "card stack");
  meetings = html("div", "");
  charts = html("div", "charts");
  /** Puts the reader back where they left this property. */
  enter = () => {};

  /**
   * @param {Property} property
   * @param {boolean} live
   */
  constructor(property, live) {
    this.live = live;
    this.property = property;
    this.list = new FindingList(property, live);
    this.element = html("main", "stack", this.summary, this.meetings, this.charts, this.list.element);
  }

  /**
   * @param {Finding} finding
   * @param {Entry["load"]} load
   */
  add(finding, load) {
    this.stale = true;
    if (finding.cleared && !finding.model?.evidence) return this.list.withdraw(finding.id);
    this.received += 1;
    if (this.list.entries.push(entryOf(finding, this.property, this.received, load)) > MOST_ENTRIES && this.live) {
      this.list.entries.splice(0, MOST_ENTRIES / 2);
    }
  }

  /** @param {Verdict} verdict */
  judge(verdict) {
    this.stale ||= JSON.stringify(verdict, withBigIntegers) !== JSON.stringify(this.verdict, withBigIntegers);
    this.verdict = verdict;
  }

  leave() {
    const [resume, top] = [holdPlace(this.element), scrollY];
    this.enter = () => {
      resume();
      scrollTo(0, top);
    };
  }

  /** @param {boolean} complete Whether all the findings that there are have been delivered. */
  draw(complete) {
    if (!this.stale) return;
    this.stale = !complete;
    const { property, verdict, list } = this;
    const { tone, label } = standing(verdict);
    const missing = complete && list.entries.length < (verdict?.findings ?? 0);
    const notes = [
      ...(verdict?.remarks ?? []).map(sentence),
      ...(missing ? [`The list holds ${number(list.entries.length)} of the findings.`] : []),
    ];
    const resume = holdPlace(this.summary);
    fill(
      this.summary,
      html("div", "row", html("h2", "", visible(property.name)), html("span", `badge ${tone}`, label)),
      property.description && html("p", "", visible(property.description)),
      property.formula && html("pre", { class: "formula mono", "data-key": "formula" }, visible(property.formula)),
      verdict && figures(verdict),
      ...(verdict?.concerns ?? []).map(concernNote),
      ...notes.map((note) => html("p", "caveat", note)),
      ...(verdict?.advice ?? []).map((line) => html("p", "advice", visible(line))),
    );
    fill(this.meetings, verdict && meetingsCard(verdict));
    this.meetings.hidden = !this.meetings.hasChildNodes();
    resume();
    this.charts.className = `charts ${tone}`;
    this.drawCharts();
    list.refresh();
  }

  drawCharts() {
    const { property, verdict, list } = this;
    const resume = holdPlace(this.charts);
    fill(
      this.charts,
      timeline(list.entries, list.stretch, (stretch) => {
        list.stretch = stretch;
        list.narrow();
        this.drawCharts();
      }),
      verdict && coverageCard(verdict),
      ...sampleCharts(verdict, this.live),
      verdict?.partner_counts && partnerHistogram(verdict.partner_counts, property),
      verdict?.groups &&
        groupChart(verdict.groups, property, list.group, (group) => {
          list.group = group;
          list.narrow();
          this.drawCharts();
        }),
    );
    resume();
  }
}

/**
 * @param {string} _
 * @param {unknown} value
 */
function withBigIntegers(_, value) {
  return typeof value === "bigint" ? String(value) : value;
}

/** @param {Verdict} verdict */
function figures(verdict) {
  /** @type {[string, number | undefined][]} */
  const all = [
    [verdict.kind === "model" ? "violating states" : "involved traces", verdict.classes ? undefined : verdict.involved],
    ["samples", verdict.samples],
    ["compared", verdict.compared],
    ["left out", verdict.left_out || undefined],
    ["states", verdict.states],
    ["transitions", verdict.transitions],
    ["snapshots", verdict.snapshot],
    ["skipped snapshots", verdict.skipped_snapshots || undefined],
    ["traces", verdict.traces],
    ["events", verdict.events],
    ["findings", verdict.findings],
    ["cleared", verdict.cleared || undefined],
    ["in the baseline", verdict.accepted || undefined],
  ];
  const tiles = all.map(
    ([name, count]) =>
      count !== undefined &&
      html("div", "", html("b", "", number(count)), html("span", "faint", count === 1 ? name.replace(/s$/, "") : name)),
  );
  return html("div", "row wrap figures", ...tiles);
}
