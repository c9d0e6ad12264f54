;; A tool whose description depends on the clock, so that it is new at every load.
(module
  (import "wasmtool_v1" "respond" (func $respond (param i32 i32)))
  (import "wasi_snapshot_preview1" "clock_time_get" (func $now (param i32 i64 i32) (result i32)))
  (memory (export "memory") 1)
  ;; The sixteen letters of the description begin at 60.
  (data (i32.const 0) "{\"name\":\"fickle\",\"operations\":[{\"name\":\"get\",\"description\":\"aaaaaaaaaaaaaaaa\"}]}")
  (data (i32.const 128) "{\"output\":{}}")

  (func (export "wasmtool_describe") (local $time i64) (local $at i32)
    (drop (call $now (i32.const 0) (i64.const 1) (i32.const 256)))
    (local.set $time (i64.load (i32.const 256)))
    (loop $next
      (i32.store8 offset=60 (local.get $at)
        (i32.add (i32.const 0x61) (i32.and (i32.wrap_i64 (local.get $time)) (i32.const 15))))
      (local.set $time (i64.shr_u (local.get $time) (i64.const 4)))
      (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 1))) (i32.const 16))))
    (call $respond (i32.const 0) (i32.const 80)))

  (func (export "wasmtool_call") (param i32)
    (call $respond (i32.const 128) (i32.const 13))))
