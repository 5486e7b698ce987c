// Texts of any length in a narrow column: words stay whole, and what is cut keeps the place where it differs.

import { html } from "./dom.js";
import { counted } from "./words.js";

/** No number is longer. Past this, a line may break within a word. */
const LONGEST_WORD = 24;

/**
 * How many code units two texts share at their start.
 * @param {string} text
 * @param {string} other
 */
function sharedStart(text, other) {
  let count = 0;
  for (const sign of text) {
    if (!other.startsWith(sign, count)) break;
    count += sign.length;
  }
  return count;
}

/**
 * Where a text differs from the rival that it follows longest.
 * @param {string} text
 * @param {string[]} rivals
 */
function differingStretch(text, rivals) {
  const others = rivals.filter((rival) => rival !== text);
  const rival = others.toSorted((a, b) => sharedStart(text, b) - sharedStart(text, a)).at(0);
  if (rival === undefined) return [0, 0];
  const from = sharedStart(text, rival);
  const [rest, rivalRest] = [[...text.slice(from)], [...rival.slice(from)]];
  while (rest.length > 1 && rest.at(-1) === rivalRest.pop()) rest.pop();
  return [from, from + rest.join("").length];
}

/**
 * About `length` characters around the difference: those before it, in it, and after it.
 * @param {string} text
 * @param {string[]} rivals
 * @param {number} length
 */
export function excerpt(text, rivals, length) {
  const [from, to] = differingStretch(text, rivals);
  const start = text.length > length ? Math.max(0, from - length / 2) : 0;
  const end = start + length;
  const parts = [text.slice(start, from), text.slice(from, Math.min(to, end)), text.slice(to, end)];
  const [before, differing, after] = parts.map((part) => part.replace(/\p{Cs}/gu, ""));
  return [start > 0 ? `…${before}` : before, differing, end < text.length ? `${after}…` : after];
}

/**
 * Lines break at blanks, and in a long word after its punctuation.
 * @param {string} text
 * @returns {import("./dom.js").Child[]}
 */
export function wholeWords(text) {
  const unbroken = (/** @type {string} */ word) => html("span", word.length > LONGEST_WORD ? "run" : "word", word);
  /** @type {(word: string) => import("./dom.js").Child[]} */
  const breakable = (word) => {
    if (word.trim() === "") return [word];
    const pieces = word.length > LONGEST_WORD ? word.split(/(?<=[/\\&?=,;:_]|\w-)/) : [word];
    return pieces.flatMap((piece, index) => [index > 0 && html("wbr", ""), unbroken(piece)]);
  };
  return text.split(/( +)/).flatMap(breakable);
}

/**
 * @param {string} text
 * @param {string[]} rivals The texts that it stands beside.
 * @param {{ length: number, marked: boolean }} how
 */
export function valueBlock(text, rivals, { length, marked }) {
  const isShort = text.length <= LONGEST_WORD;
  const [before, differing, after] = isShort ? ["", text, ""] : excerpt(text, rivals, length);
  // Two values can differ and be spelt alike.
  const [start, middle, end] = marked && differing === "" ? ["", before + after, ""] : [before, differing, after];
  const shown = marked
    ? [...wholeWords(start), html("mark", "", ...wholeWords(middle)), ...wholeWords(end)]
    : wholeWords(start + middle + end);
  const whole =
    text.length > length &&
    html("details", "", html("summary", "faint", counted([...text].length, "character")), html("div", "whole", text));
  return html("div", isShort ? "" : "long", html("div", "value", ...shown), whole);
}
