// Prints the result of one kind of work, and its mean time in seconds once it is warm.
import { work } from "./work.js";

const run = work[/** @type {keyof typeof work} */ (process.argv[2])];
const runs = 30;
for (let n = 0; n < runs; n++) run();
const began = performance.now();
for (let n = 0; n < runs; n++) run();
const seconds = (performance.now() - began) / 1000 / runs;
console.log(`${run()} ${seconds}`);
