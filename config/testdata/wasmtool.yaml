version: 1
tools:
  demo:
    type: native
    costUsd: 0.002
