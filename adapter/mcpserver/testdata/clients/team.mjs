// Logs in and approves calls with the official TypeScript client.
// Usage: team.mjs URL, or team.mjs COMMAND ARG... The caller may use only test_add, which needs approval.
import assert from "node:assert/strict";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

async function logIn(url) {
  const saved = {};
  const redirectUrl = "http://127.0.0.1/callback"; // is never visited
  const authProvider = {
    redirectUrl,
    clientMetadata: { client_name: "test", redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
    clientInformation: () => saved.client,
    saveClientInformation: (client) => (saved.client = client),
    tokens: () => saved.tokens,
    saveTokens: (tokens) => (saved.tokens = tokens),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: (verifier) => (saved.verifier = verifier),
    redirectToAuthorization: (page) => (saved.page = page),
  };
  const refused = new StreamableHTTPClientTransport(url, { authProvider });
  await assert.rejects(new Client({ name: "test", version: "1" }).connect(refused), UnauthorizedError);
  const callback = (await fetch(saved.page, { redirect: "manual" })).headers.get("Location");
  await refused.finishAuth(new URL(callback).searchParams.get("code"));
  return new StreamableHTTPClientTransport(url, { authProvider });
}

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
const answers = ["accept", "decline"];
client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
  assert.match(params.message, /"a": 20/);
  return { action: answers.shift() };
});
await client.connect(args.length ? new StdioClientTransport({ command, args, env: process.env }) : await logIn(new URL(command)));

const listed = (await client.listTools()).tools.map((tool) => tool.name);
assert.deepEqual(listed, ["test_add"]);
const add = (input) => client.callTool({ name: "test_add", arguments: input });
assert.deepEqual((await add({ a: "20", b: 22 })).structuredContent, { total: 42 });
assert.match((await add({ a: 20, b: 22 })).content[0].text, /^denied: .* was not approved/);

await client.close();
console.log("all passed");
