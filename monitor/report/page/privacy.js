// What the privacy policies add to verdicts and findings.

import { html } from "./dom.js";
import { counted, moment, number, spell, spellKey, visible } from "./words.js";

/** A longer table would make the page slow. */
const MOST_MEETINGS = 1000;

/** @param {Verdict} verdict */
export function meetingsCard({ meetings }) {
  if (!meetings?.list.length) return undefined;
  const head = ["who", "with", "start", "end", "place", "source"].map((name) => html("th", "", name));
  const rows = meetings.list.slice(0, MOST_MEETINGS).map(({ who, start, end, place: where, file, line }) => {
    const source = `${visible(file)}:${line}`;
    const cells = [...who.map(spellKey), moment(start), moment(end), where?.join(", ") ?? "redacted", source];
    return html("tr", "", ...cells.map((cell) => html("td", "", cell)));
  });
  const table = html("table", "mono", html("thead", "", html("tr", "", ...head)), html("tbody", "", ...rows));
  return html(
    "section",
    "card stack meetings",
    html("h3", "", `${counted(meetings.pairs, "pair")} met, in ${counted(meetings.count, "meeting")}`),
    html("div", "scroll", table),
    rows.length < meetings.list.length &&
      html("p", "caveat", `The table holds the first ${number(rows.length)}. The JSON output lists them all.`),
  );
}

/** @param {Finding} finding */
export function identifierLine({ identifiers }) {
  const pairs = identifiers?.map(({ name, value }) => `${visible(name)} = ${spell(value)}`);
  return pairs && html("p", "identifiers", "Identified by ", html("code", "mono", pairs.join(", ")));
}
