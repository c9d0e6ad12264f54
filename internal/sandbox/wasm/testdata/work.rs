//! Collections, formatting, dynamic dispatch, loops that vectorise, and a panic.
use std::collections::BTreeMap;
use std::hint::black_box;

#[link(wasm_import_module = "wasi_snapshot_preview1")]
extern "C" {
    fn fd_write(fd: u32, buffers: *const [usize; 2], count: usize, written: *mut usize) -> u32;
}

#[no_mangle]
pub extern "C" fn run() {
    let mut words = BTreeMap::new();
    for i in 0..2000 {
        *words.entry(format!("{:x}", i * 31 % 97)).or_insert(0) += 1;
    }
    let mut numbers: Vec<u32> = (0..1000).map(|i| i * 7 % 1000 + 1).collect();
    numbers.sort();
    let squares: u32 = black_box(&numbers).iter().map(|n| n * n).sum();
    let shapes: [Box<dyn Fn(f64) -> f64>; 2] = [Box::new(|r| std::f64::consts::PI * r), Box::new(|r| 9.0 * r)];
    let area: f64 = black_box(&shapes).iter().map(|shape| shape(1.0)).sum();

    let line = format!("words {} squares {squares} area {area:.3}\n", words.len());
    unsafe { fd_write(1, &[line.as_ptr() as usize, line.len()], 1, &mut 0) };
    black_box(numbers[black_box(1000)]);
}
