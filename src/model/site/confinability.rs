//! Whether a command at a site can be confined, which decides whether `sealed` rules count.

use serde::Deserialize;

use crate::model::schema::Level;

/// The `confinement` setting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ConfinementChoice {
    /// As much as can be had.
    #[default]
    Auto,
    /// What cannot be confined in full goes to a person.
    Required,
    Off,
}

/// How much of confinement can be had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    Nothing,
    Partial,
    Full,
}

#[derive(Clone, Copy, Debug)]
pub struct Confinability {
    pub choice: ConfinementChoice,
    /// Finds out by trying, so it is called only for a command that would be confined.
    pub probe: fn() -> Strength,
}

impl Confinability {
    /// Where vetsh does not start the command, as in a hook.
    pub fn unavailable(choice: ConfinementChoice) -> Self {
        Self { choice, probe: || Strength::Nothing }
    }

    pub fn strength(self) -> Strength {
        if self.choice == ConfinementChoice::Off { Strength::Nothing } else { (self.probe)() }
    }

    /// The level that a command really gets here, when its rules ask for `wanted`.
    pub fn level_for(self, wanted: Level) -> Level {
        if wanted == Level::None || self.strength() == Strength::Nothing { Level::None } else { wanted }
    }
}
