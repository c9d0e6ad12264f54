tools:
  esbuild:
    module: node_modules/@esbuild/wasi-preview1/esbuild.wasm
    sha256: ed4ef442d8db48e201bf5f55b8cd6a8fb65d21bcfa2705cc5a7381ceed33f008
    description: Checks and compiles JavaScript, TypeScript and CSS.
    limits: {memory: 256MiB, timeout: 30s}
    grants: {tmp: true}
    args: [--color=false, --log-level=warning]
    operations:
      check:
        description: Finds syntax errors in a source text. exitCode is 1 if there are any, and stderr lists them by line.
        inputSchema:
          type: object
          required: [source, language]
          properties:
            source: {type: string}
            language: {enum: [js, jsx, ts, tsx, css, json]}
        args: [/tmp/source.in, "--loader:.in={language}", --outfile=/tmp/unused]
        files: {/tmp/source.in: "{source}"}
        okExit: [0, 1]
      compile:
        description: Compiles TypeScript to JavaScript, which is in files under /tmp/out.js.
        inputSchema:
          type: object
          required: [source]
          properties:
            source: {type: string}
            minify: {type: boolean}
            target: {type: string, description: "The oldest version to support, such as es2017."}
        args: [/tmp/in.ts, --outfile=/tmp/out.js, "--minify={minify}", "--target={target}"]
        files: {/tmp/in.ts: "{source}"}
        collect: [/tmp/out.js]
