version: 1
tools:
  wiki:
    module: infobox.wasm
    grants:
      http:
        hosts: ["GET https://en.wikipedia.org"]
      env: {WIKI: "https://en.wikipedia.org"}
