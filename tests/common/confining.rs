//! Whether the machine that runs the tests can confine.

use std::sync::OnceLock;

use super::Sandbox;
use super::skip::{Lack, skip};

pub const ABI_CAP: &str = "VETSH_LANDLOCK_ABI";

/// Whether vetsh has all of confinement here. A sealed rule counts only then.
pub fn seals() -> bool {
    static FOUND: OnceLock<bool> = OnceLock::new();
    *FOUND.get_or_init(|| {
        let sandbox = Sandbox::with_policy("default = 'deny'\n[[allow]]\ncommand = 'probe'\nconfine = 'sealed'\n");
        sandbox.stub("probe", ":");
        // The verdict counts, and not how the command ends, so that a fault in confinement fails tests and skips none.
        sandbox.run(&["-c", "probe"]);
        sandbox.last_event("approval.request")["effect"] == "allow"
    })
}

/// Like [`seals`], and says that the test is skipped if not.
pub fn can_seal() -> bool {
    if !seals() {
        skip(Lack::KernelFeature("Landlock and a free seccomp listener"));
    }
    seals()
}
