// Bundles the project in the current directory for wasmtool build, which then joins the
// result with the interpreter. Usage: node build.js ENTRY OUTPUT
// It is JavaScript because Node takes longer to strip types than esbuild does to bundle.
import path from "node:path";

/** @import * as Esbuild from "esbuild" */
/** @import { Span } from "./start.ts" */

// Importing these would also load all their optional parts, which slows every build.
const { writeFileSync } = process.getBuiltinModule("node:fs");
const { createRequire, isBuiltin } = process.getBuiltinModule("node:module");

const [entry, output] = process.argv.slice(2);
const sdk = import.meta.dirname;
// Packages come from the project, as the SDK may be linked from elsewhere.
const require = createRequire(path.resolve("package.json"));
/** @type {typeof Esbuild} */
const esbuild = require("esbuild");

const maxMessages = 10;
const advice = "A tool runs on QuickJS, which has no Node modules. Use fetch, crypto.getRandomValues and the SDK, and packages that work in a browser.";

/**
 * Prints esbuild's messages. Its advice on a module of Node's would lead the author astray.
 * @param {"error" | "warning"} kind
 * @param {Esbuild.Message[]} messages
 */
async function print(kind, messages) {
  if (messages.length === 0) return;
  const explained = messages.map((message) => {
    const name = /^Could not resolve "(.*)"$/.exec(message.text)?.[1];
    return name && isBuiltin(name) ? { ...message, text: `"${name}" is part of Node`, notes: [{ text: advice }] } : message;
  });
  process.stderr.write((await esbuild.formatMessages(explained.slice(0, maxMessages), { kind })).join(""));
}

const base64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/**
 * Reads one segment of a source map's mappings: signed numbers in base 64 VLQ. Node's
 * SourceMap does this too, but takes longer than bundling does.
 * @param {string} segment
 */
function decodeSegment(segment) {
  const numbers = [];
  for (let at = 0, value = 0, shift = 0; at < segment.length; at++) {
    const digit = base64.indexOf(segment[at]);
    value |= (digit & 31) << shift;
    shift += 5;
    if (digit & 32) continue;
    numbers.push(value & 1 ? -(value >> 1) : value >> 1);
    value = shift = 0;
  }
  return numbers;
}

/**
 * Makes of a source map the few spans that start.ts needs to name a file and a line.
 * @param {string[]} lines the bundle's
 * @param {{sources: string[], mappings: string}} map
 */
function findSpans(lines, { sources, mappings }) {
  const files = ["", ...sources.filter((source) => source !== "<stdin>" && !path.resolve(source).startsWith(sdk + path.sep))];
  const positions = sources.map((source) => Math.max(files.indexOf(source), 0));
  const isAuthors = files.map((file) => file !== "" && !file.includes("node_modules/"));
  /** @type {Span[]} */
  const spans = [];
  // A segment gives its column, source and line as steps from the segment before.
  let [line, source, fileLine] = [0, 0, 1];
  for (const row of mappings.split(";")) {
    const canThrow = /[\w$]/.test(lines[line++] ?? "");
    let column = 1;
    let isFirst = true;
    for (const segment of row ? row.split(",") : []) {
      const [columnStep, sourceStep = 0, lineStep = 0] = decodeSegment(segment);
      column += columnStep;
      source += sourceStep;
      fileLine += lineStep;
      const file = positions[source];
      // esbuild joins the lines of some expressions. Only the author's are worth telling apart.
      if (!canThrow || (!isFirst && !isAuthors[file])) continue;
      const last = spans.at(-1);
      if (last?.[2] !== file || (file && last[3] + line - last[0] !== fileLine)) spans.push([line, isFirst ? 0 : column, file, fileLine]);
      isFirst = false;
    }
  }
  return { files, spans };
}

/**
 * Lists the host functions that are left after esbuild has dropped unused code.
 * @param {string} code
 */
function findFunctions(code) {
  const names = [...code.matchAll(/\bhostFunction\d*\(\s*["'`]([^"'`]+)["'`]\s*\)/g)].map((match) => match[1]);
  return /\bcore\d*\.callTool\(/.test(code) ? [...names, "tools.call", "tools.call_many"] : names;
}

const result = await esbuild.build({
  stdin: { contents: [path.join(sdk, "start.ts"), path.resolve(entry)].map((file) => `import ${JSON.stringify(file)};`).join(""), resolveDir: "." },
  bundle: true,
  format: "esm", // as the body of an async function, so that top-level await works
  platform: "browser",
  conditions: ["wasmtool", "worker", "module"],
  nodePaths: require.resolve.paths("esbuild") ?? [],
  inject: [path.join(sdk, "web", "globals.ts")],
  define: { "process.env.NODE_ENV": '"production"', global: "globalThis", self: "globalThis" },
  supported: { "import-meta": false, decorators: false, hashbang: false },
  banner: { js: '"use strict";' },
  legalComments: "eof",
  sourcemap: "external",
  sourcesContent: false,
  outfile: "bundle.js",
  write: false,
  logLevel: "silent",
}).catch(async (/** @type {Partial<Esbuild.BuildFailure>} */ error) => {
  if (!error.errors) throw error;
  await print("error", error.errors);
  return process.exit(1);
});
await print("warning", result.warnings);

const [map, code] = result.outputFiles.map((file) => file.text);
const spans = JSON.stringify(findSpans(code.split("\n"), JSON.parse(map)));
const source = `${code}\nfunction wasmtoolSpans() { return ${JSON.stringify(spans)}; }`;
writeFileSync(output, JSON.stringify({ source, functions: findFunctions(code) }));
