//! What the benchmarks of start-up share.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

/// Where [`install`] puts vetsh.
pub fn vetsh_in(home: &Path) -> PathBuf {
    home.join("bin/vetsh")
}

/// Copies the executable as `cargo install` does. The file that the linker wrote is cached in smaller pieces, and starts slower.
pub fn install(home: &Path) -> Result<()> {
    fs::create_dir(home.join("bin"))?;
    fs::copy(env!("CARGO_BIN_EXE_vetsh"), vetsh_in(home))?;
    Ok(())
}

pub fn median(times: &mut [Duration]) -> Duration {
    times.sort_unstable();
    times.get(times.len() / 2).copied().unwrap_or_default()
}
