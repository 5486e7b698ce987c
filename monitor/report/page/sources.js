// The two places that verdicts and findings come from: the page itself, or the daemon that served it.

const POLL_MILLISECONDS = 1000;
const FINDINGS_PER_POLL = 2000;

/**
 * Parses JSON, keeping ids that are too long for a double exact.
 * @param {string} text
 */
export function parseExactly(text) {
  if (!/[[,]-?\d{16,}[\],]/.test(text)) return JSON.parse(text);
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

/** @param {string} route */
async function ask(route) {
  // `fetch` refuses an address that still holds the credentials with which the page was opened.
  const response = await fetch(new URL(route, location.origin + location.pathname));
  if (!response.ok) throw new Error(`${route} answered ${response.status}`);
  return parseExactly(await response.text());
}

/**
 * Whether the daemon has since started afresh or loaded other properties.
 * @param {Verdict[]} before
 * @param {Verdict[]} now
 */
function hasRestarted(before, now) {
  const continues = (/** @type {Verdict} */ verdict, /** @type {number} */ index) =>
    verdict.property === before[index].property && (verdict.events ?? 0) >= (before[index].events ?? 0);
  return now.length !== before.length || !now.every(continues);
}

/** @param {Sink} sink */
export async function pollDaemon(sink) {
  let cursor = 0;
  /** @type {Verdict[] | undefined} */
  let before;
  for (;;) {
    let caughtUp = true;
    try {
      /** @type {Verdict[]} */
      const verdicts = await ask("v1/verdicts");
      if (before && hasRestarted(before, verdicts)) return location.reload();
      before = verdicts;
      sink.verdicts(verdicts);
      /** @type {(Finding & { cursor: number })[]} */
      const findings = await ask(`v1/findings?after=${cursor}&limit=${FINDINGS_PER_POLL}`);
      for (const finding of findings) sink.finding(finding, async () => finding);
      cursor = findings.at(-1)?.cursor ?? cursor;
      caughtUp = findings.length < FINDINGS_PER_POLL;
      sink.flush(caughtUp ? "" : "Loading the findings…");
    } catch {
      sink.flush("The daemon does not answer; what you see may be out of date.");
    }
    if (caughtUp) await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
  }
}
