//! The module's side of the ABI. Only `export!` calls these functions.

use std::cell::OnceCell;

use crate::{Call, HostFunction, Tool, system};

/// Heap that exists before the snapshot. A call that has to grow the memory
/// makes the reset slower.
const READY_HEAP: usize = 96 << 10;

#[link(wasm_import_module = "wasmtool_v1")]
unsafe extern "C" {
    #[link_name = "read"]
    fn import_read(into: *mut u8);
    #[link_name = "respond"]
    fn import_respond(response: *const u8, size: usize);
}

thread_local!(static TOOL: OnceCell<Tool> = const { OnceCell::new() });

fn with_tool(make: fn() -> Tool, work: impl FnOnce(&Tool)) {
    TOOL.with(|cell| {
        work(cell.get_or_init(|| {
            // On this target a panic prints nothing by itself.
            std::panic::set_hook(Box::new(|panic| {
                let text = panic.payload().downcast_ref::<&str>().copied();
                let text = text.or(panic.payload().downcast_ref::<String>().map(String::as_str));
                let place = panic.location().map(|at| format!(" ({at})")).unwrap_or_default();
                system::write_error(&format!("panic: {}{place}\n", text.unwrap_or("no message")));
            }));
            make()
        }))
    });
}

pub fn set_up(make: fn() -> Tool) {
    with_tool(make, Tool::run_warm_ups);
    drop(std::hint::black_box(Vec::<u8>::with_capacity(READY_HEAP)));
}

pub fn describe(make: fn() -> Tool) {
    with_tool(make, |tool| respond(tool.manifest().as_bytes()));
}

/// `size` is that of the pending message, as the host passed it.
pub fn call(make: fn() -> Tool, size: usize) {
    let request = read_pending(size);
    with_tool(make, |tool| respond(&tool.answer(&request)));
}

fn respond(response: &[u8]) {
    // SAFETY: the host only reads the response.
    unsafe { import_respond(response.as_ptr(), response.len()) }
}

fn read_pending(size: usize) -> String {
    let mut message = Vec::with_capacity(size);
    // SAFETY: the host writes exactly the size that it announced, in UTF-8.
    unsafe {
        import_read(message.as_mut_ptr());
        message.set_len(size);
        String::from_utf8_unchecked(message)
    }
}

impl Call {
    pub(crate) fn exchange(&mut self, function: &HostFunction, request: &str) -> String {
        read_pending((function.send)(request))
    }
}
