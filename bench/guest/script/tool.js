import { handle } from "wasmtool-sdk";
import { work } from "./work.js";

for (const [name, run] of Object.entries(work)) handle(name, {}, () => ({ is: run() }));
