;; A tool that passes its arguments to tools.call, and responds with the reply.
(module
  (import "wasmtool_v1" "read" (func $read (param i32)))
  (import "wasmtool_v1" "respond" (func $respond (param i32 i32)))
  (import "wasmtool_v1" "tools.call" (func $call (param i32 i32) (result i32)))

  (memory (export "memory") 1)
  (data (i32.const 0) "{\"name\":\"delegate\",\"operations\":[{\"name\":\"run\"}]}")

  (func (export "wasmtool_describe") (call $respond (i32.const 0) (i32.const 49)))

  ;; The request is {"operation":"run","with":...}: 26 bytes, the arguments, and a brace.
  (func (export "wasmtool_call") (param $length i32)
    (call $read (i32.const 1024))
    (local.set $length (call $call (i32.const 1050) (i32.sub (local.get $length) (i32.const 27))))
    (call $read (i32.const 1024))
    (call $respond (i32.const 1024) (local.get $length))))
