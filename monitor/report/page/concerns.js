// The reasons to doubt a verdict.

import { html } from "./dom.js";
import { shortFile } from "./files.js";
import { sentence, visible } from "./words.js";

/** @param {Concern} concern */
export function concernNote({ kind, message, examples = [] }) {
  const cite = (/** @type {DoubtedRecord} */ { file, line, reason }) =>
    html("li", "mono faint", visible(`${shortFile(file)}${line > 0 ? `:${line}` : ""}: ${reason}`));
  return html(
    "div",
    "caveat concern",
    html("p", "", sentence(message), " ", html("span", "mono faint", `[${kind}]`)),
    html("ul", "", ...examples.map(cite)),
  );
}
