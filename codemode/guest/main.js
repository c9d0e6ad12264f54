/* global wasmtoolCore, runScript, respondWith, scriptFailure, searchOperations */

// What a model is told. With --code-only it is all that the model sees, so it stays under 2 KB.
const manifest = {
  name: "code",
  description: "Runs a JavaScript script that calls other tools.",
  operations: [
    {
      name: "run",
      description:
        "Runs JavaScript that calls tools. Use it to page, join, filter or count, and return only what you need. " +
        "The script is the body of an async function:\n" +
        "const page = await tools.TOOL.OPERATION({arg: 1}); return page.items.length;\n" +
        "Call search first, for the names and types. A call gives the tool's output, or throws an Error with a code. " +
        "Promise.all runs calls side by side. There is no import, fetch or file, and no variable outlives a run.",
      inputSchema: {
        type: "object",
        properties: { script: { type: "string", description: "Plain JavaScript, without types. It must return JSON." } },
        required: ["script"],
        additionalProperties: false,
      },
      outputSchema: {
        type: "object",
        properties: { result: { description: "What the script returned." }, logs: { type: "array", items: { type: "string" } } },
        required: ["result", "logs"],
      },
    },
    {
      name: "search",
      description: "Finds the tools that a script can call, and gives their TypeScript declarations. With no query, it names them all.",
      readOnly: true,
      inputSchema: {
        type: "object",
        properties: {
          query: { type: "string", maxLength: 1000, description: "Words for what you need, or an operation's name." },
          limit: { type: "integer", minimum: 1, maximum: 100, description: "The most operations to declare; 5 by default." },
        },
        additionalProperties: false,
      },
      outputSchema: { type: "object", properties: { declarations: { type: "string" } }, required: ["declarations"] },
    },
  ],
};

let searching = false;

wasmtoolCore.serve({
  describe: () => manifest,
  call(request) {
    const { operation, with: input } = JSON.parse(request);
    searching = operation === "search";
    return searching ? searchOperations(input.query ?? "", input.limit ?? 5).toWellFormed() : runScript(input.script);
  },
  respond: (result) => (searching ? JSON.stringify({ output: { declarations: result } }) : respondWith(result)),
  failure: scriptFailure,
});
