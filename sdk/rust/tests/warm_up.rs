//! Warm-ups under the fake host.

use std::cell::RefCell;
use std::rc::Rc;

use serde_json::{Value, json};
use wasmtool::{Call, Operation, Tool, kv};

#[test]
fn warm_ups_run_once_in_order_with_nothing_granted() {
    let steps = Rc::new(RefCell::new(Vec::<String>::new()));
    let (first, second, seen) = (steps.clone(), steps.clone(), steps.clone());
    let tool = Tool::new("warm")
        .warm_up(move |call| {
            first.borrow_mut().push(kv::get::<i64>(call, "k").unwrap_err().code().into());
        })
        .warm_up(move |_| second.borrow_mut().push("second".into()))
        .operation(Operation::new("steps", "", move |_, _: Value| {
            Ok(json!({"steps": *seen.borrow()}))
        }));
    let mut call = Call::fake();
    call.reply("kv.get", json!({"found": false}));
    for _ in 0..2 {
        assert_eq!(call.run(&tool, "steps", json!({})), Ok(json!({"steps": ["denied", "second"]})));
    }
}
