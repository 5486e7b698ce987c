// The two places that verdicts and findings come from: the page itself, or the daemon that served it.

const POLL_MILLISECONDS = 1000;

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
  const response = await fetch(route, { cache: "no-store" });
  if (!response.ok) throw new Error(`${route} answered ${response.status}`);
  return response.text();
}

/** @param {Sink} sink */
export async function pollDaemon(sink) {
  try {
    sink.verdicts(parseExactly(await ask("v1/verdicts")));
    sink.flush("");
  } catch {
    sink.flush("The daemon does not answer; what you see may be out of date.");
  }
  setTimeout(() => void pollDaemon(sink), POLL_MILLISECONDS);
}
