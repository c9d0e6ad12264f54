;; A tool whose payload is its response. The operation "call" instead calls the first host
;; function that the payload lists, and responds with the reply.
(module
  (import "wasmtool_v1" "read" (func $read (param i32)))
  (import "wasmtool_v1" "respond" (func $respond (param i32 i32)))
  (import "wasmtool_v1" "payload_read" (func $payload_read (param i32 i32) (result i32)))
  (import "wasmtool_v1" "payload_call" (func $payload_call (param i32 i32 i32) (result i32)))
  (memory (export "memory") 1)
  (global $size (mut i32) (i32.const 0))
  (data (i32.const 0) "{\"name\":\"payload\",\"operations\":[{\"name\":\"data\"},{\"name\":\"call\"}]}")
  (data (i32.const 128) "{}")
  (func (export "_initialize") (global.set $size (call $payload_read (i32.const 1024) (i32.const 1024))))
  (func (export "wasmtool_describe") (call $respond (i32.const 0) (i32.const 65)))
  (func (export "wasmtool_call") (param i32)
    (call $read (i32.const 2048))
    ;; The operation's name begins 14 bytes into the request.
    (if (i32.eq (i32.load8_u offset=14 (i32.const 2048)) (i32.const 0x63))
      (then
        (global.set $size (call $payload_call (i32.const 0) (i32.const 128) (i32.const 2)))
        (call $read (i32.const 1024))))
    (call $respond (i32.const 1024) (global.get $size))))
