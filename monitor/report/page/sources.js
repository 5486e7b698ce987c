// The two places that verdicts and findings come from: the page itself, or the daemon that served it.

import { visible } from "./words.js";

const POLL_MILLISECONDS = 1000;
const FINDINGS_PER_POLL = 2000;
/** A daemon that takes longer to answer is called silent. The request is made anew only much later. */
const SILENT_MILLISECONDS = 4000;
const GIVE_UP_MILLISECONDS = 60000;

/**
 * Parses JSON, keeping ids that are too long for a double exact.
 * @param {string} text
 */
export function parseExactly(text) {
  if (!/[[,:]-?\d{16,}[\],}]/.test(text)) return JSON.parse(text);
  /** @type {(key: string, value: unknown, context?: { source?: string }) => unknown} */
  const revive = (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "")
      ? BigInt(context?.source ?? "")
      : value;
  return JSON.parse(text, revive);
}

/**
 * The JSON lines in a block of gzip and Base64.
 * @param {Element} block
 */
async function inflate(block) {
  const packed = atob(block.textContent ?? "");
  const bytes = new Uint8Array(packed.length).map((_, index) => packed.charCodeAt(index));
  const text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  return text.trimEnd().split("\n");
}

/**
 * @param {Element} block
 * @param {number} index
 * @returns {Entry["load"]}
 */
function reloader(block, index) {
  return async () => parseExactly((await inflate(block))[index]);
}

/**
 * Reads block after block, so that the page answers while a long list is still loading.
 * @param {Run} run
 * @param {Sink} sink
 */
export async function readEmbedded(run, sink) {
  sink.verdicts(run.verdicts);
  sink.problems(run.problems);
  let drawn = -Infinity;
  for (const block of document.querySelectorAll("script.packed")) {
    for (const [index, line] of (await inflate(block)).entries())
      sink.finding(parseExactly(line), reloader(block, index));
    if (performance.now() - drawn > 500) {
      sink.flush("Loading the findings…");
      drawn = performance.now();
    }
  }
  sink.flush("");
}

/** The daemon has answered, with a refusal. */
class Refusal extends Error {}

/** @param {string} route */
async function ask(route, method = "GET") {
  // `fetch` refuses an address that still holds the credentials with which the page was opened.
  const address = new URL(route, location.origin + location.pathname);
  const response = await fetch(address, { method, signal: AbortSignal.timeout(GIVE_UP_MILLISECONDS) });
  if (!response.ok) throw new Refusal((await response.json()).message);
  return parseExactly(await response.text());
}

/** @type {ChangeProblem} */
export function changeProblem(id, action) {
  return ask(`v1/problems/${id}/${action}`, "POST");
}

/**
 * Findings under an earlier formula stay in the daemon's list until their alerts have gone out.
 * @param {Finding} finding
 * @param {DaemonStatus} status
 */
function isCurrent({ id, property }, { id_suffixes: suffixes }) {
  return !Object.hasOwn(suffixes, property) || id?.endsWith(suffixes[property]);
}

/**
 * @param {Outline["generation"]} generation
 * @param {Sink} sink
 */
export async function pollDaemon(generation, sink) {
  const lose = (/** @type {unknown} */ error) => {
    const cause = error instanceof Refusal ? `gives no verdicts: ${visible(error.message)}` : "does not answer";
    sink.daemon(null);
    sink.flush(`The daemon ${cause}. What you see may be out of date.`);
  };
  for (let cursor = 0; ; ) {
    let caughtUp = true;
    const silence = setTimeout(lose, SILENT_MILLISECONDS);
    try {
      /** @type {DaemonStatus} */
      const status = await ask("v1/status");
      if (status.generation !== generation) return sink.restart();
      /** @type {(Finding & { cursor: number })[]} */
      const findings = await ask(`v1/findings?after=${cursor}&limit=${FINDINGS_PER_POLL}`);
      sink.daemon(status);
      sink.verdicts(status.verdicts);
      sink.problems(status.problems);
      for (const finding of findings) if (isCurrent(finding, status)) sink.finding(finding, async () => finding);
      cursor = findings.at(-1)?.cursor ?? cursor;
      caughtUp = findings.length < FINDINGS_PER_POLL;
      sink.flush(caughtUp ? "" : "Loading the findings…");
    } catch (error) {
      lose(error);
    } finally {
      clearTimeout(silence);
    }
    if (caughtUp) await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
  }
}
