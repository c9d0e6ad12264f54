/* global wasmtoolCore, declare */
/* exported searchOperations */

// The operation search: which of the granted operations fit a query.

/**
 * An entry of the reply of tools.list.
 * @typedef {{tool: string, name: string, description?: string, inputSchema?: Schema, outputSchema?: Schema}} Operation
 */

/** The room for the names of operations, when a query is empty or finds none. */
const maxIndexLength = 6000;

/** @returns {Operation[]} */
function grantedOperations() {
  try {
    return JSON.parse(wasmtoolCore.callRaw("tools.list", "{}")).operations;
  } catch (error) {
    if (error instanceof wasmtoolCore.HostError && error.code === "denied") return [];
    throw error;
  }
}

/**
 * Splits a query into words, and cuts their commonest endings, so that "listing issues" finds list_issue.
 * @param {string} query
 */
function stemsOf(query) {
  const words = query.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return [...new Set(words.map((word) => word.replace(/(?<=.{3})(ies|ing|ed|es|s|y|e)$/, "")))];
}

/**
 * Orders the operations that have a word of the query. A rare word counts for more than a
 * common one. It counts most in the operation's name, then in the tool's, and least in the
 * description or an argument.
 * @param {Operation[]} operations
 * @param {string} query
 */
function rank(operations, query) {
  const whole = query.trim().replace(/^tools?\./, "").toLowerCase();
  const entries = operations.map((operation) => {
    const name = `${operation.tool}.${operation.name}`.toLowerCase();
    const text = `${operation.description ?? ""} ${Object.keys(operation.inputSchema?.properties ?? {})}`.toLowerCase();
    const named = whole === name || whole === name.replace(".", "_") || whole === operation.name.toLowerCase();
    return { operation, name, text, score: named ? Infinity : 0 };
  });
  for (const stem of stemsOf(query)) {
    // A short word would be found inside too many others.
    const word = new RegExp(stem.length < 3 ? `(?<![a-z0-9])${stem}(?![a-z0-9])` : stem);
    /** @param {string} text */
    const has = (text) => text.includes(stem) && (stem.length >= 3 || word.test(text));
    const found = entries.filter(({ name, text }) => has(name) || has(text));
    const rarity = Math.log(1 + entries.length / found.length);
    for (const entry of found) entry.score += rarity * (has(entry.operation.name.toLowerCase()) ? 3 : has(entry.name) ? 2 : 1);
  }
  return entries
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || a.name.length - b.name.length)
    .map(({ operation }) => operation);
}

/**
 * Names the operations in comments, with an even share of the room for each tool.
 * @param {Operation[]} operations
 */
function index(operations) {
  const byTool = [...Map.groupBy(operations, ({ tool }) => tool)];
  const lines = byTool.map(([tool, own]) => {
    let room = maxIndexLength / byTool.length - tool.length;
    const names = own.map(({ name }) => name).filter((name) => (room -= name.length + 2) >= 0);
    if (names.length < own.length) names.push(`${own.length - names.length} not shown`);
    return `// ${tool}: ${names.join(", ")}\n`;
  });
  return lines.join("");
}

/**
 * @param {string} query
 * @param {number} limit
 * @returns {string} TypeScript
 */
function searchOperations(query, limit) {
  const operations = grantedOperations();
  if (operations.length === 0) return "// This sandbox has been granted no operation, so a script can only compute.\n";
  const found = query.trim() === "" ? operations : rank(operations, query);
  if (found.length === 0) return `// Nothing matches. Search for one of these:\n${index(operations)}`;
  const declared = declare(found.slice(0, limit));
  if (found.length <= limit) return declared;
  return found === operations
    ? `${declared}// Search for any of these to see its declaration:\n${index(operations.slice(limit))}`
    : `${declared}// ${found.length - limit} more match less well; raise limit, or use other words.\n`;
}
