// How far a pass was put to the test.

import { html } from "./dom.js";
import { number, visible } from "./words.js";

/** @param {Verdict} verdict */
export function coverageCard({ coverage, tested }) {
  if (!coverage) return undefined;
  const conditions = coverage.conditions.map(({ condition, held, failed }) =>
    coverageRow(condition, conditionOutcome(held, failed)),
  );
  const values = coverage.values.map(({ value, filled, null_in }) => {
    if (!filled) return coverageRow(value, "always null");
    return coverageRow(value, null_in ? `null in ${number(null_in)} of the traces` : "had a value");
  });
  const rows = [...conditions, ...values];
  if (!tested && rows.length === 0) return undefined;
  return html(
    "section",
    "card stack coverage",
    html("h3", "", "What was tested"),
    tested && html("p", "", visible(tested)),
    rows.length > 0 && html("ul", "", ...rows),
  );
}

/**
 * @param {string} subject
 * @param {string} said
 */
function coverageRow(subject, said) {
  return html("li", "", html("code", "mono", visible(subject)), `: ${said}`);
}

/**
 * @param {boolean} held
 * @param {boolean} failed
 */
function conditionOutcome(held, failed) {
  if (held) return failed ? "held and failed" : "always held";
  return failed ? "never held" : "was never read";
}
