// Prints what the operations of tool.ts give under the fake host, one a line.
import { call } from "wasmtool-sdk/testing";
import "./tool.ts";

const [reply, ...operations] = process.argv.slice(2);
for (const operation of operations) {
  const { output, requests } = await call(operation, {}, { "http.request": () => JSON.parse(reply) });
  console.log(JSON.stringify({ output, request: requests[0]?.request ?? null }));
}
