// Why a model formula holds or fails, in sentences and tables.

import { html } from "./dom.js";
import { assignments, moveName } from "./graph.js";
import { shorten, visible } from "./words.js";

/** @param {Evidence} evidence */
export function reasonList(evidence) {
  const items = evidence.reasons.map((reason) => {
    // A part that holds may be an attack, so neither answer has the colour of a verdict.
    const badge = html("span", "badge open", reason.holds ? "holds" : "fails");
    const item = html(
      "li",
      "stack reason",
      html(
        "div",
        "row wrap",
        badge,
        html("b", "mono", visible(reason.formula)),
        html("span", "faint", `in state ${stateName(evidence, reason.state)}`),
      ),
      reason.summary && html("p", "", `${visible(reason.summary)}.`),
      reason.strategy && strategyTable(reason.strategy),
      reason.cuts && moveTable(evidence, "disabled", reason.cuts),
      reason.path && reason.path.steps.length > 0 && moveTable(evidence, "step", reason.path.steps),
      reason.path && pathEnd(reason.path.end),
    );
    item.style.marginLeft = `${Math.min(reason.depth, 6) * 16}px`;
    return item;
  });
  const ends = evidence.dead_ends.slice(0, 5).map((id) => stateName(evidence, id));
  const caveat =
    ends.length > 0 &&
    html("li", "caveat", `This takes states with no successor to repeat for ever: ${ends.join("; ")}`);
  return html("ul", "stack", ...items, caveat);
}

/**
 * What a finding rests on, besides its reasons.
 * @param {ModelWitness} model
 */
export function modelNotes({ name = "", snapshot, expected, cited }) {
  if (expected) {
    const events = visible(expected.join(", "));
    return html("p", "", events ? `The model expects one of ${events}.` : "The model has no step from there.");
  }
  if (!cited) return undefined;
  const rows = cited.map(({ from, state, file, line }) => [
    from ? `${shorten(visible(from[1]), 80)}: ${from[0]} → ${state}` : `state ${state}`,
    `${visible(file)}:${line}`,
  ]);
  return html(
    "div",
    "stack",
    html("p", "caveat", `This rests on observed behaviour: snapshot ${snapshot} of ${visible(name)}.`),
    plainTable("cited", ["state or step", "first seen at"], rows),
  );
}

/**
 * @param {Evidence} evidence
 * @param {number} id
 */
export function stateName(evidence, id) {
  return visible(evidence.states[id]?.name ?? String(id));
}

/**
 * @param {string} kind
 * @param {string[]} headings
 * @param {import("./dom.js").Child[][]} rows
 */
function plainTable(kind, headings, rows) {
  const head = html("tr", "", ...headings.map((heading) => html("th", "", heading)));
  const body = rows.map((row) => html("tr", "", ...row.map((cell) => html("td", "", cell))));
  return html(
    "div",
    "scroll tall",
    html("table", `mono across ${kind}`, html("thead", "", head), html("tbody", "", ...body)),
  );
}

/** @param {NonNullable<Reason["strategy"]>} strategy */
function strategyTable({ rows, abridged }) {
  const cells = rows.map(({ agent, when, action }) => [agent, when, action].map(visible));
  return (
    rows.length > 0 && plainTable("choices", ["agent", "when it sees", "chooses"], abridged ? [...cells, ["…"]] : cells)
  );
}

/**
 * @param {Evidence} evidence
 * @param {string} heading
 * @param {Move[]} moves
 */
function moveTable(evidence, heading, moves) {
  const values = (/** @type {number} */ id) => (evidence.states[id] ? assignments(evidence.states[id]) : []);
  const rows = moves.map((move, index) => [
    String(index + 1),
    moveName(move),
    move.choices.map(([agent]) => visible(agent)).join(", "),
    values(move.target)
      .filter((text) => !values(move.source).includes(text))
      .join(", ") || `to ${stateName(evidence, move.target)}`,
    ...(move.seen_at ? [visible(move.seen_at)] : []),
  ]);
  const cited = moves.some((move) => move.seen_at) ? ["first seen at"] : [];
  return plainTable("moves", [heading, "event", "by", "effect", ...cited], rows);
}

/** @param {NonNullable<Reason["path"]>["end"]} end */
function pathEnd(end) {
  if (typeof end !== "string") return html("p", "faint", `From step ${end.loops + 1}, the steps repeat for ever.`);
  if (end === "dead_end") return html("p", "faint", "No step leaves the last state, so it repeats for ever.");
  return end === "stalls" && html("p", "faint", "The choices made allow no step from the last state.");
}
