//! Writes the bindings of the C sampler. No package has wit-bindgen's command, and here
//! its C generator shares the crates that the Rust macro needs anyway.

use std::error::Error;
use wit_bindgen_core::{Files, wit_parser::Resolve};

fn main() -> Result<(), Box<dyn Error>> {
    let mut resolve = Resolve::default();
    let (package, _) = resolve.push_path("../wit")?;
    let world = resolve.select_world(&[package], None)?;
    let mut files = Files::default();
    let mut generator = wit_bindgen_c::Opts::default().build();
    generator.generate(&mut resolve, world, &mut files)?;
    for (name, content) in files.iter() {
        std::fs::write(format!("../c/{name}"), content)?;
    }
    Ok(())
}
