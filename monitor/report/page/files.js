// Short names for files, which still tell them apart.

/**
 * The paths that the page has met, by their last two parts.
 * @type {Map<string, Set<string>>}
 */
const namesakes = new Map();

/**
 * @param {string} path
 * @param {number} count
 */
function lastParts(path, count) {
  return path
    .split(/(?<=[/\\])/)
    .slice(-count)
    .join("");
}

/** @param {string} path */
export function meetFile(path) {
  const ending = lastParts(path, 2);
  const paths = namesakes.get(ending) ?? new Set();
  namesakes.set(ending, paths.add(path));
  return paths;
}

/**
 * The file with its folder, and with as many more as it takes to differ from every other.
 * @param {string} path
 */
export function shortFile(path) {
  const others = [...meetFile(path)].filter((other) => other !== path);
  for (let count = 2; ; count++) {
    const name = lastParts(path, count);
    if (name === path || others.every((other) => lastParts(other, count) !== name)) return name;
  }
}
