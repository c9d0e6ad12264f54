version: 1
tools:
  code:
    type: code
    grants:
      tools: [catalog]
