version: 1
tools:
  npm:
    module: npmversions.wasm
    limits: {message: 32MiB, memory: 512MiB} # a package with thousands of versions has a long record
    grants:
      http:
        hosts: ["GET https://registry.npmjs.org"]
      env: {NPM_REGISTRY: "https://registry.npmjs.org"}
