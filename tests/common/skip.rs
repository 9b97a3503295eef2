//! The one way for a test to leave out what this machine cannot run.

use std::io::{self, Write};
use std::{env, thread};

/// `.ci/run` sets it, after installing every tool that the tests use.
const REQUIRE_TOOLS: &str = "VETSH_TESTS_REQUIRE_TOOLS";

/// What a test needs and this machine lacks.
pub enum Lack<'a> {
    /// A program that can be installed, such as tmux.
    Tool(&'a str),
    /// Something that no installation can add to the running kernel, such as Landlock.
    KernelFeature(&'a str),
    /// Root's powers, and what they are needed for.
    Root(&'a str),
}

/// Says that the current test, or the rest of it, is skipped and why. Where tools are required, a missing one fails it.
#[track_caller]
pub fn skip(lack: Lack) {
    let need = match lack {
        Lack::Tool(tool) => {
            assert!(env::var_os(REQUIRE_TOOLS).is_none(), "this test needs {tool}, and {REQUIRE_TOOLS} is set");
            tool.to_owned()
        }
        Lack::KernelFeature(feature) => format!("a kernel with {feature}"),
        Lack::Root(purpose) => format!("root, {purpose}"),
    };
    let line = format!("SKIPPED {}: it needs {need}\n", thread::current().name().unwrap_or("a test"));
    // The test harness would hide what `eprintln!` prints.
    io::stderr().write_all(line.as_bytes()).unwrap();
}
