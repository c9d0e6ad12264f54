//! The SDK for writing wasmtool tools in Rust.
//!
//! A tool is a `cdylib` for `wasm32-unknown-unknown`. One function lists its
//! operations, and [`export!`] hands that to the host.
//!
//! ```
//! use schemars::JsonSchema;
//! use serde::{Deserialize, Serialize};
//! use wasmtool::{Call, Operation, Result, Tool};
//!
//! #[derive(Deserialize, JsonSchema)]
//! struct In {
//!     /// Whom to greet.
//!     name: String,
//! }
//!
//! #[derive(Serialize, JsonSchema)]
//! struct Out {
//!     text: String,
//! }
//!
//! fn greet(_: &mut Call, input: In) -> Result<Out> {
//!     Ok(Out { text: format!("hello {}", input.name) })
//! }
//!
//! fn tool() -> Tool {
//!     Tool::new("hello").operation(Operation::new("greet", "Greets a person.", greet))
//! }
//!
//! wasmtool::export!(tool);
//! ```
//!
//! The host runs that function once, takes a snapshot of memory, and starts
//! every call from the snapshot. Set-up there is free for a call, and whatever a
//! handler changes is gone by the next one.
//!
//! Under `cargo test`, `Call::fake` stands in for the host.

#![warn(missing_docs)]

mod call;
pub mod catalog;
mod content;
mod error;
#[cfg(not(target_family = "wasm"))]
mod fake;
#[cfg(target_family = "wasm")]
#[doc(hidden)]
pub mod guest;
mod host;
pub mod http;
pub mod kv;
mod operation;
pub mod system;
mod tool;
pub mod tools;

pub use call::{Call, Level};
pub use content::Content;
pub use error::{Error, Result};
pub use host::HostFunction;
pub use operation::Operation;
pub use tool::Tool;

/// Makes the module a tool. The argument is a `fn() -> Tool`.
#[macro_export]
macro_rules! export {
    ($tool:expr) => {
        const _: () = {
            const TOOL: fn() -> $crate::Tool = $tool;

            #[cfg(target_family = "wasm")]
            #[unsafe(no_mangle)]
            extern "C" fn wasmtool_warm() {
                $crate::guest::set_up(TOOL)
            }

            #[cfg(target_family = "wasm")]
            #[unsafe(no_mangle)]
            extern "C" fn wasmtool_describe() {
                $crate::guest::describe(TOOL)
            }

            #[cfg(target_family = "wasm")]
            #[unsafe(no_mangle)]
            extern "C" fn wasmtool_call(size: usize) {
                $crate::guest::call(TOOL, size)
            }

            // Keeps the handlers from counting as dead code in a native build.
            #[cfg(not(target_family = "wasm"))]
            #[used]
            static USED: fn() -> $crate::Tool = TOOL;
        };
    };
}

/// Reads JSON to any depth: the host has bounded it already.
fn decode<'a, T: serde::Deserialize<'a>>(text: &'a str) -> serde_json::Result<T> {
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    let value = T::deserialize(&mut reader)?;
    reader.end().map(|()| value)
}

fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("a string always encodes")
}
