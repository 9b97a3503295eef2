//! Checks the data under `rules/` and compiles it into the program.

mod files;
mod index;
mod rules;
#[allow(dead_code, unused_imports, reason = "the program reads the fields; here the types only check the data")]
#[path = "../src/model/schema/mod.rs"]
mod schema;
mod word_lists;

use std::path::PathBuf;
use std::{env, fs};

use anyhow::Result;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=rules");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("built_in.rs"), rules::compile()?)?;
    fs::write(out.join("word_lists.rs"), word_lists::compile()?)?;
    Ok(())
}
