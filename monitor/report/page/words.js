// Values and verdicts in words.

import { shortFile } from "./files.js";

/** @param {number} count */
export function number(count) {
  return count.toLocaleString("en");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
export function moment(seconds) {
  const date = new Date(seconds * 1000);
  return Number.isNaN(date.getTime())
    ? String(seconds)
    : date
        .toISOString()
        .replace("T", " ")
        .replace(/(\.000)?Z/, " UTC");
}

/**
 * Spells out the characters that would hide or reorder text.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u200b\ufeff]/gu, (sign) => `\\u{${sign.charCodeAt(0).toString(16)}}`);
}

/**
 * Text is quoted only where it could be taken for something else.
 * @param {Value | undefined} value
 * @param {string} [field]
 */
export function spell(value, field) {
  if (field === "$time" && typeof value === "number") return moment(value);
  const unclear = typeof value === "string" && (value === "" || value === "null" || value.trim() !== value);
  return visible(unclear ? `"${value}"` : String(value ?? null));
}

/** @param {Value[]} values */
export function spellKey(values) {
  return values.map((value) => spell(value)).join(", ");
}

/**
 * @param {string} text
 * @param {number} length
 */
export function shorten(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** @param {Pick<Step, "file" | "line">} event */
export function place(event) {
  const file = visible(event.file ?? "");
  return event.line === null ? file : `${file}:${event.line}`;
}

/** @param {Pick<Step, "file" | "line">} event */
export function shortPlace({ file, line }) {
  return place({ file: file && shortFile(file), line });
}

/**
 * The gravest comes first.
 * @type {Record<Grade, string>}
 */
const TONES = {
  violated: "violated",
  gave_up: "gave-up",
  doubtful: "gave-up",
  found: "found",
  not_judged: "open",
  no_example: "open",
  accepted: "accepted",
  passed: "passed",
};

/**
 * The gravest grade sets the tone, and each label that is no pass is named.
 * @param {Verdict[]} verdicts
 */
export function overallStanding(verdicts) {
  const grades = Object.keys(TONES);
  const sorted = verdicts.toSorted((a, b) => grades.indexOf(a.grade) - grades.indexOf(b.grade));
  const gravest = standing(sorted.at(0));
  const count = (/** @type {string} */ label) => verdicts.filter((verdict) => verdict.label === label).length;
  const share = (/** @type {string} */ label) => `${number(count(label))} of ${number(verdicts.length)}`;
  if (sorted.at(0)?.grade === "violated") return { ...gravest, label: `${share(gravest.label)} violated` };
  if (count(gravest.label) === verdicts.length) return gravest;
  const labels = new Set(sorted.filter(({ grade }) => grade !== "passed").map(({ label }) => label));
  return { ...gravest, label: [...labels].map((label) => `${label}: ${share(label)}`).join(" · ") || "No violation" };
}

/**
 * @param {Verdict | undefined} verdict
 * @returns {{ tone: string, label: string }}
 */
export function standing(verdict) {
  return verdict ? { tone: TONES[verdict.grade], label: verdict.label } : { tone: "open", label: "Waiting" };
}

/** @param {Verdict | undefined} verdict */
export function extent(verdict) {
  if (!verdict) return "";
  if (verdict.samples !== undefined) return counted(verdict.samples, "sample");
  const whole =
    verdict.kind === "model" ? counted(verdict.states ?? 0, "state") : counted(verdict.traces ?? 0, "trace");
  const share = verdict.involved ? `${number(verdict.involved)} of ${whole}` : whole;
  return verdict.concerns?.length ? `${counted(verdict.concerns.length, "concern")} · ${share}` : share;
}

/** @param {string} text */
export function sentence(text) {
  return visible(text.charAt(0).toUpperCase() + text.slice(1)).replace(/[^.?]$/u, "$&.");
}

/**
 * Whether each trace has just one event, as under `trace by $row`.
 * @param {Finding} finding
 */
export function isSingleStep(finding) {
  return finding.witness.every((trace) => trace.length === 1);
}

/** @param {Finding} finding */
export function headline(finding) {
  if (finding.leak) return visible(finding.leak.headline);
  if (finding.partners) {
    const { found, bound, at_most: atMost } = finding.partners;
    return atMost
      ? `A trace has at least ${counted(found, "partner")}, and may have at most ${number(bound)}`
      : `A trace has ${counted(found, "partner")}, and needs ${number(bound)}`;
  }
  if (finding.model?.expected) return `The model cannot make step ${finding.step} of this trace`;
  if (finding.cleared) return "Cleared since, but a trace may have passed through this state";
  if (finding.model?.evidence) return finding.model.evidence.holds ? "Why it holds" : "Why it fails";
  if (finding.witness.length === 0) return "The model";
  const count = finding.witness.length;
  const subject = isSingleStep(finding)
    ? counted(count, "event")
    : `${counted(count, "trace")} at step ${finding.step}`;
  return `${finding.kind === "exists" ? "Shown" : "Violated"} by ${subject}`;
}
