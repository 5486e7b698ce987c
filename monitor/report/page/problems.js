// The problems of all properties, with the buttons that change them.

import { button, fill, goTo, holdPlace, html, svg } from "./dom.js";
import { witnessTable } from "./witness.js";
import { counted, moment, number, shorten, visible } from "./words.js";

const FIRST_PROBLEMS = 8;
const TREND_HOURS = 24;
const HOUR_SECONDS = 3600;
/** @type {Record<Problem["status"], string>} */
const PROBLEM_TONES = { open: "violated", regressed: "violated", acknowledged: "gave-up", resolved: "accepted" };

export class ProblemList {
  /** @type {Problem[]} */
  problems = [];
  showsAll = false;
  /** Why the last change failed. */
  failure = "";
  drawn = "";
  /** They are drawn only when they change, so that a growing count does not disturb their reader. */
  witnesses = { key: "", element: html("div", "stack") };
  element = html("section", { class: "card stack problems", hidden: true });

  /** @param {ChangeProblem | undefined} change A report has none. */
  constructor(change) {
    this.change = change;
  }

  /** The one that the address names, as the link in an alert does. */
  chosen() {
    return this.problems.find(({ id }) => location.hash === `#problem=${id}`);
  }

  draw() {
    const { problems, showsAll, failure } = this;
    const chosen = this.chosen();
    const shown = problems.filter((problem, place) => showsAll || place < FIRST_PROBLEMS || problem === chosen);
    const isUnknown = location.hash.startsWith("#problem=") && !chosen;
    const marks = shown.map(({ id, status, findings, accepted, last_seen }) => [
      id,
      status,
      findings,
      accepted,
      last_seen,
    ]);
    const wanted = JSON.stringify([marks, problems.length, location.hash, failure]);
    if (wanted === this.drawn) return;
    this.drawn = wanted;
    const open = problems.filter(({ status }) => PROBLEM_TONES[status] === "violated").length;
    const showAll = () => {
      this.showsAll = true;
      this.draw();
    };
    const resume = holdPlace(this.element);
    this.element.hidden = problems.length === 0 && !isUnknown;
    fill(
      this.element,
      html("h3", "", `Problems: ${number(open)} open of ${number(problems.length)}`),
      isUnknown && html("p", "caveat", "The problem that this link names is not among them."),
      failure && html("p", { class: "caveat", role: "alert" }, visible(failure)),
      html("ul", "", ...shown.map((problem) => this.item(problem, problem === chosen))),
      shown.length < problems.length && button({ "data-key": "all" }, showAll, `Show all ${number(problems.length)}`),
    );
    resume();
  }

  /**
   * @param {Problem} problem
   * @param {boolean} isChosen
   */
  item(problem, isChosen) {
    const { id, property, status, accepted, first_seen: first, last_seen: last } = problem;
    const facts = [
      problem.severity,
      counted(problem.findings, "finding"),
      first !== null && `first seen ${moment(Math.floor(first))}`,
      last !== null && `last seen ${moment(Math.floor(last))}`,
      problem.reason && visible(problem.reason),
      id,
    ];
    const toggle = () => goTo(isChosen ? `#${encodeURIComponent(property)}` : `#problem=${id}`);
    const title = button(
      { class: "cause grow", "aria-expanded": isChosen, "data-key": id },
      toggle,
      html("b", "mono", visible(property)),
      `: ${visible(shorten(problem.summary, 300))}`,
      html("small", "faint", facts.filter(Boolean).join(" · ")),
    );
    const standing = accepted && status === "acknowledged" ? "accepted" : status;
    const head = html(
      "div",
      `row wrap ${PROBLEM_TONES[status]}`,
      html("span", "standing", standing),
      title,
      trendBars(problem.trend),
      this.action(problem, "acknowledge", "Acknowledge", PROBLEM_TONES[status] === "violated"),
      this.action(problem, "resolve", "Resolve", status !== "resolved"),
    );
    return html("li", "stack", head, isChosen && this.witnessesOf(problem));
  }

  /**
   * @param {Problem} problem
   * @param {"acknowledge" | "resolve"} action
   * @param {string} label
   * @param {boolean} isPossible
   */
  action({ id }, action, label, isPossible) {
    const { change } = this;
    if (!change) return undefined;
    const take = async () => {
      try {
        const changed = await change(id, action);
        this.problems = this.problems.map((problem) => (problem.id === id ? changed : problem));
        this.failure = "";
      } catch (error) {
        this.failure = `Cannot ${action} ${id}: ${error instanceof Error ? error.message : error}`;
      }
      this.draw();
    };
    const title = action === "resolve" ? "Fixed as of now: the same leak among later traces reopens it" : undefined;
    const attributes = { class: action, title, "aria-disabled": !isPossible, "data-key": `${action} ${id}` };
    return button(attributes, () => isPossible && void take(), label);
  }

  /** @param {Problem} problem */
  witnessesOf({ id, witnesses }) {
    const key = [id, ...witnesses.map((finding) => finding.id)].join();
    if (key !== this.witnesses.key) {
      const tables = witnesses.filter((finding) => finding.witness.length > 0).map(witnessTable);
      this.witnesses = { key, element: html("div", "stack", ...tables) };
    }
    return this.witnesses.element;
  }
}

/** @param {Problem["trend"]} trend */
function trendBars(trend) {
  const newest = trend.at(-1)?.[0];
  if (newest === undefined) return undefined;
  const most = Math.max(...trend.map(([, count]) => count));
  const bars = trend.map(([hour, count]) => {
    const height = Math.max(2, (20 * count) / most);
    const x = 4 * (TREND_HOURS - 1 - (newest - hour) / HOUR_SECONDS);
    const tip = svg("title", {}, `${counted(count, "finding")} in the hour from ${moment(hour)}`);
    return svg("rect", { x, y: 20 - height, width: 3, height }, tip);
  });
  const label = "Findings by hour, in the day up to the last";
  return svg("svg", { class: "trend", viewBox: "0 0 96 20", role: "img", "aria-label": label }, ...bars);
}
