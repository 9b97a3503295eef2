//! The policy inside running code. The gate compiles a request's [`Terms`], and the [`PolicyReferee`] then decides on what the
//! code attempts. The layer `sandbox` enforces both.

mod daemons;
mod places;
mod profile;
mod referee;
mod signing;
mod terms;

pub use referee::PolicyReferee;
pub use terms::Terms;

use crate::model::site::{Confinability, Strength};
use crate::sandbox;
use crate::settings::Settings;

/// What the wrapper can do on this machine.
pub fn in_wrapper(settings: &Settings) -> Confinability {
    Confinability { choice: settings.confinement, probe: of_machine }
}

pub fn of_machine() -> Strength {
    match sandbox::support() {
        support if support.can_seal() => Strength::Full,
        support if support.can_confine() => Strength::Partial,
        _ => Strength::Nothing,
    }
}
