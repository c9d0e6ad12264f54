;; Gives QuickJS the guest ABI. wasm.Wrap joins this with quickjs.wasm, whose memory and
;; table it shares. All that can be written in JavaScript is in core.js instead.
;;
;; A JavaScript value is an i64, with its tag in the high half: 0 for an integer, 3 for
;; undefined and 6 for "an exception is pending".
(module
  (import "wasmtool_v1" "read" (func $read (param i32)))
  (import "wasmtool_v1" "respond" (func $respond (param i32 i32)))
  (import "wasmtool_v1" "payload_read" (func $payload_read (param i32 i32) (result i32)))
  (import "wasmtool_v1" "payload_call" (func $payload_call (param i32 i32 i32) (result i32)))

  (import "wasi_snapshot_preview1" "environ_get" (func $environ_get (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "environ_sizes_get" (func $environ_sizes_get (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll_oneoff (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "random_get" (func $random_get (param i32 i32) (result i32)))

  (import "quickjs" "_initialize" (func $initialize))
  (import "quickjs" "malloc" (func $malloc (param i32) (result i32)))
  (import "quickjs" "free" (func $free (param i32)))
  (import "quickjs" "strlen" (func $strlen (param i32) (result i32)))
  (import "quickjs" "qjs_init" (func $qjs_init (result i32)))
  (import "quickjs" "qjs_get_context_ptr" (func $qjs_get_context_ptr (result i32)))
  (import "quickjs" "qjs_get_runtime_ptr" (func $qjs_get_runtime_ptr (result i32)))
  (import "quickjs" "JS_Call" (func $JS_Call (param i32 i64 i64 i32 i32) (result i64)))
  (import "quickjs" "JS_DupValue" (func $JS_DupValue (param i32 i64) (result i64)))
  (import "quickjs" "JS_Eval" (func $JS_Eval (param i32 i32 i32 i32 i32) (result i64)))
  (import "quickjs" "JS_ExecutePendingJob" (func $JS_ExecutePendingJob (param i32 i32) (result i32)))
  (import "quickjs" "JS_FreeCString" (func $JS_FreeCString (param i32 i32)))
  (import "quickjs" "JS_FreeValue" (func $JS_FreeValue (param i32 i64)))
  (import "quickjs" "JS_GetException" (func $JS_GetException (param i32) (result i64)))
  (import "quickjs" "JS_GetUint8Array" (func $JS_GetUint8Array (param i32 i32 i64) (result i32)))
  (import "quickjs" "JS_NewCFunction2" (func $JS_NewCFunction2 (param i32 i32 i32 i32 i32 i32) (result i64)))
  (import "quickjs" "JS_NewStringLen" (func $JS_NewStringLen (param i32 i32 i32) (result i64)))
  (import "quickjs" "JS_NewUint8ArrayCopy" (func $JS_NewUint8ArrayCopy (param i32 i32 i32) (result i64)))
  (import "quickjs" "JS_PromiseResult" (func $JS_PromiseResult (param i32 i64) (result i64)))
  (import "quickjs" "JS_PromiseState" (func $JS_PromiseState (param i32 i64) (result i32)))
  (import "quickjs" "JS_RunGC" (func $JS_RunGC (param i32)))
  (import "quickjs" "JS_SetGCThreshold" (func $JS_SetGCThreshold (param i32 i32)))
  (import "quickjs" "JS_SetHostPromiseRejectionTracker" (func $JS_SetHostPromiseRejectionTracker (param i32 i32 i32)))
  (import "quickjs" "JS_SetMaxStackSize" (func $JS_SetMaxStackSize (param i32 i32)))
  (import "quickjs" "JS_ToCStringLen2" (func $JS_ToCStringLen2 (param i32 i32 i64 i32) (result i32)))

  (memory 1)

  ;; The interpreter fills the table up to 532. The natives follow, in the order of the
  ;; parameters of core.js.
  (table 546 funcref)
  (elem (i32.const 533) $track_rejection
    $call_host $run_jobs $evaluate $sleep $fill_random $encode $decode $environment $has_long_number $write_error $unwrap $crash)
  (global $tracker i32 (i32.const 533))
  (global $natives i32 (i32.const 12))

  (global $undefined i64 (i64.const 0x300000000))
  (global $exception i64 (i64.const 0x600000000))
  ;; With this much of the C stack, recursive JavaScript throws a RangeError before it reaches
  ;; the host's limit, which would be a trap.
  (global $max_stack i32 (i32.const 0x40000))

  (global $runtime (mut i32) (i32.const 0))
  (global $context (mut i32) (i32.const 0))
  ;; The function that core.js returns.
  (global $dispatch (mut i64) (i64.const 0))
  ;; 256 bytes for arguments and results. No use of it lasts while JavaScript runs.
  (global $scratch (mut i32) (i32.const 0))

  ;; The interpreter's own imports. The time zone is UTC, and the rest are never enabled.
  (func (export "env.host_get_timezone_offset") (param i32 i32) (result i32) (i32.const 0))
  (func (export "env.host_interrupt") (result i32) (unreachable))
  (func (export "env.host_promise_rejection") (param i32 i32 i32) (unreachable))
  (func (export "env.host_module_normalize") (export "env.host_module_load") (param i32 i32) (result i32) (unreachable))
  (func (export "env.host_call") (param i32 i32 i32 i32 i32) (result i32) (unreachable))

  ;; These two trap when memory has run out, which the host reports as out_of_memory.
  (func $need (param $pointer i32) (result i32)
    (if (i32.eqz (local.get $pointer)) (then (unreachable)))
    (local.get $pointer))

  (func $need_value (param $value i64) (result i64)
    (if (call $is_exception (local.get $value)) (then (unreachable)))
    (local.get $value))

  (func $is_exception (param $value i64) (result i32)
    (i64.eq (i64.shr_u (local.get $value) (i64.const 32)) (i64.const 6)))

  (func $allocate (param $size i32) (result i32)
    (call $need (call $malloc (i32.add (local.get $size) (i32.const 1)))))

  ;; $text gives a string as UTF-8, to be released. $bytes gives the content of a
  ;; Uint8Array. $size then gives the length of either.
  (func $text (param $value i64) (result i32)
    (call $need (call $JS_ToCStringLen2 (global.get $context) (global.get $scratch) (local.get $value) (i32.const 0))))

  (func $bytes (param $value i64) (result i32)
    (call $need (call $JS_GetUint8Array (global.get $context) (global.get $scratch) (local.get $value))))

  (func $size (result i32) (i32.load (global.get $scratch)))

  (func $release (param $text i32) (call $JS_FreeCString (global.get $context) (local.get $text)))

  ;; Returns the host's pending message as a string.
  (func $receive (param $size i32) (result i64) (local $buffer i32)
    (call $read (local.tee $buffer (call $allocate (local.get $size))))
    (call $need_value (call $JS_NewStringLen (global.get $context) (local.get $buffer) (local.get $size)))
    (call $free (local.get $buffer)))

  ;; Calls a function with arguments that lie in memory.
  (func $apply (param $function i64) (param $count i32) (param $arguments i32) (result i64)
    (call $JS_Call (global.get $context) (local.get $function) (global.get $undefined) (local.get $count) (local.get $arguments)))

  ;; Calls the dispatcher. The interpreter reads arguments in place, so they get a buffer
  ;; of their own.
  (func $signal (param $event i64) (param $argument i64) (result i64) (local $arguments i32)
    (i64.store (local.tee $arguments (call $allocate (i32.const 16))) (local.get $event))
    (i64.store offset=8 (local.get $arguments) (local.get $argument))
    (call $apply (global.get $dispatch) (i32.const 2) (local.get $arguments))
    (call $free (local.get $arguments)))

  (func $answer (param $event i64) (param $request i64) (local $response i64) (local $text i32)
    (local.set $response (call $signal (local.get $event) (local.get $request)))
    ;; No JavaScript can catch an InternalError, such as "string too long", so it is handed back.
    (if (call $is_exception (local.get $response))
      (then (local.set $response (call $need_value (call $signal (i64.const 5) (call $JS_GetException (global.get $context)))))))
    (call $respond (local.tee $text (call $text (local.get $response))) (call $size))
    (call $release (local.get $text))
    (call $JS_FreeValue (global.get $context) (local.get $response))
    (call $JS_FreeValue (global.get $context) (local.get $request)))

  (func $next_string (param $string i32) (result i32)
    (i32.add (i32.add (local.get $string) (call $strlen (local.get $string))) (i32.const 1)))

  ;; The payload is the core's name and source, then the script's, each ending in a zero.
  (func (export "_initialize")
    (local $payload i32) (local $size i32) (local $source i32) (local $name i32)
    (local $core i64) (local $script i64) (local $arguments i32) (local $n i32)
    (call $initialize)
    (drop (call $qjs_init))
    (global.set $runtime (call $need (call $qjs_get_runtime_ptr)))
    (global.set $context (call $need (call $qjs_get_context_ptr)))
    (global.set $scratch (call $allocate (i32.const 256)))
    (call $JS_SetMaxStackSize (global.get $runtime) (global.get $max_stack))
    (call $JS_SetGCThreshold (global.get $runtime) (i32.const 0x800000))

    (local.set $size (call $payload_read (i32.const 0) (i32.const 0)))
    (drop (call $payload_read (local.tee $payload (call $allocate (local.get $size))) (local.get $size)))
    (local.set $source (call $next_string (local.get $payload)))
    (local.set $core (call $need_value
      (call $JS_Eval (global.get $context) (local.get $source) (call $strlen (local.get $source)) (local.get $payload) (i32.const 0))))
    (local.set $source (call $next_string (local.tee $name (call $next_string (local.get $source)))))
    (local.set $script (call $JS_Eval (global.get $context) (local.get $source)
      (i32.sub (i32.add (local.get $payload) (local.get $size)) (i32.add (local.get $source) (i32.const 1)))
      (local.get $name) (i32.const 0)))
    (if (call $is_exception (local.get $script))
      (then (local.set $script (call $JS_GetException (global.get $context)))))
    (call $free (local.get $payload))

    (local.set $arguments (call $allocate (i32.shl (global.get $natives) (i32.const 3))))
    (loop $each
      (i64.store (i32.add (local.get $arguments) (i32.shl (local.get $n) (i32.const 3)))
        (call $need_value (call $JS_NewCFunction2 (global.get $context)
          (i32.add (global.get $tracker) (local.tee $n (i32.add (local.get $n) (i32.const 1))))
          (i32.const 0) (i32.const 2) (i32.const 0) (i32.const 0))))
      (br_if $each (i32.lt_u (local.get $n) (global.get $natives))))
    (global.set $dispatch (call $need_value (call $apply (local.get $core) (global.get $natives) (local.get $arguments))))
    (call $JS_SetHostPromiseRejectionTracker (global.get $runtime) (global.get $tracker) (i32.const 0))
    (drop (call $need_value (call $signal (i64.const 0) (local.get $script))))

    ;; Calls start from here, so one that allocates little never collects cycles.
    (call $JS_RunGC (global.get $runtime))
    (call $JS_SetGCThreshold (global.get $runtime) (i32.add (i32.shl (memory.size) (i32.const 16)) (i32.const 0x100000))))

  (func (export "wasmtool_describe") (call $answer (i64.const 1) (global.get $undefined)))

  (func (export "wasmtool_call") (param $size i32) (call $answer (i64.const 2) (call $receive (local.get $size))))

  ;; Tells the core that a promise was rejected with no handler, or has since got one.
  (func $track_rejection (param $context i32) (param $promise i64) (param $reason i64) (param $handled i32) (param i32)
    (if (call $is_exception (call $signal (i64.extend_i32_u (i32.add (i32.const 3) (local.get $handled))) (local.get $promise)))
      (then (call $JS_FreeValue (local.get $context) (call $JS_GetException (local.get $context))))))

  ;; The natives. Each takes the context, this, and the count and address of its arguments.
  (func $call_host (param i32 i64 i32) (param $arguments i32) (result i64) (local $request i32) (local $size i32)
    (local.set $size (call $payload_call (i32.load (local.get $arguments))
      (local.tee $request (call $text (i64.load offset=8 (local.get $arguments)))) (call $size)))
    (call $release (local.get $request))
    (call $receive (local.get $size)))

  (func $run_jobs (param i32 i64 i32 i32) (result i64) (local $status i32)
    (loop $each
      (br_if $each (i32.gt_s (local.tee $status (call $JS_ExecutePendingJob (global.get $runtime) (global.get $scratch))) (i32.const 0))))
    (select (global.get $exception) (global.get $undefined) (local.get $status)))

  (func $evaluate (param $context i32) (param i64 i32) (param $arguments i32) (result i64) (local $source i32) (local $name i32)
    (call $JS_Eval (local.get $context) (local.tee $source (call $text (i64.load (local.get $arguments)))) (call $size)
      (local.tee $name (call $text (i64.load offset=8 (local.get $arguments)))) (i32.const 0))
    (call $release (local.get $source))
    (call $release (local.get $name)))

  ;; Polls one subscription: the monotonic clock, for a number of milliseconds.
  (func $sleep (param i32 i64 i32) (param $arguments i32) (result i64)
    (memory.fill (global.get $scratch) (i32.const 0) (i32.const 48))
    (i32.store offset=16 (global.get $scratch) (i32.const 1))
    (i64.store offset=24 (global.get $scratch) (i64.mul (i64.load32_u (local.get $arguments)) (i64.const 1000000)))
    (drop (call $poll_oneoff (global.get $scratch) (i32.add (global.get $scratch) (i32.const 48)) (i32.const 1)
      (i32.add (global.get $scratch) (i32.const 80))))
    (global.get $undefined))

  (func $fill_random (param i32 i64 i32) (param $arguments i32) (result i64)
    (drop (call $random_get (call $bytes (i64.load (local.get $arguments))) (call $size)))
    (global.get $undefined))

  (func $encode (param $context i32) (param i64 i32) (param $arguments i32) (result i64) (local $text i32)
    (call $JS_NewUint8ArrayCopy (local.get $context) (local.tee $text (call $text (i64.load (local.get $arguments)))) (call $size))
    (call $release (local.get $text)))

  (func $decode (param $context i32) (param i64 i32) (param $arguments i32) (result i64)
    (call $JS_NewStringLen (local.get $context) (call $bytes (i64.load (local.get $arguments))) (call $size)))

  ;; Returns the variables as one string, with a zero after each.
  (func $environment (param $context i32) (param i64 i32 i32) (result i64) (local $buffer i32) (local $pointers i32)
    (drop (call $environ_sizes_get (i32.add (global.get $scratch) (i32.const 4)) (global.get $scratch)))
    (drop (call $environ_get
      (local.tee $pointers (call $allocate (i32.shl (i32.load offset=4 (global.get $scratch)) (i32.const 2))))
      (local.tee $buffer (call $allocate (call $size)))))
    (call $JS_NewStringLen (local.get $context) (local.get $buffer) (call $size))
    (call $free (local.get $buffer))
    (call $free (local.get $pointers)))

  ;; Returns 1 if a string has 16 digits in a row, and else 0. It looks at every
  ;; sixteenth byte, and at those before it only while they are digits.
  (func $has_long_number (param i32 i64 i32) (param $arguments i32) (result i64)
    (local $text i32) (local $end i32) (local $from i32) (local $at i32) (local $found i64)
    (local.set $from (local.tee $text (call $text (i64.load (local.get $arguments)))))
    (local.set $end (i32.add (local.get $text) (call $size)))
    (block $done
      (loop $window
        (br_if $done (i32.gt_u (local.tee $at (i32.add (local.get $from) (i32.const 16))) (local.get $end)))
        (loop $byte
          (if (i32.gt_u (i32.sub (i32.load8_u (i32.sub (local.get $at) (i32.const 1))) (i32.const 48)) (i32.const 9))
            (then (local.set $from (local.get $at)) (br $window)))
          (br_if $byte (i32.gt_u (local.tee $at (i32.sub (local.get $at) (i32.const 1))) (local.get $from))))
        (local.set $found (i64.const 1))))
    (call $release (local.get $text))
    (local.get $found))

  (func $write_error (param i32 i64 i32) (param $arguments i32) (result i64) (local $text i32)
    (local.set $text (call $text (i64.load (local.get $arguments))))
    (i32.store offset=8 (global.get $scratch) (local.get $text))
    (i32.store offset=12 (global.get $scratch) (call $size))
    (drop (call $fd_write (i32.const 2) (i32.add (global.get $scratch) (i32.const 8)) (i32.const 1) (global.get $scratch)))
    (call $release (local.get $text))
    (global.get $undefined))

  ;; Returns the value of a promise that is fulfilled, which is state 1, and anything else as it is.
  (func $unwrap (param $context i32) (param i64 i32) (param $arguments i32) (result i64) (local $value i64)
    (if (result i64) (i32.eq (call $JS_PromiseState (local.get $context) (local.tee $value (i64.load (local.get $arguments)))) (i32.const 1))
      (then (call $JS_PromiseResult (local.get $context) (local.get $value)))
      (else (call $JS_DupValue (local.get $context) (local.get $value)))))

  (func $crash (param i32 i64 i32 i32) (result i64) (unreachable)))
