//! Flags that are taken back: `--dry-run --no-dry-run`, `-check=false`.

use std::collections::BTreeSet;

use crate::model::parts::{Flag, Standing};
use crate::model::text::Text;

/// The values by which option parsers turn a flag off.
const OFF: [&str; 8] = ["false", "f", "0", "no", "n", "off", "none", ""];
/// No option's name is longer.
const LONGEST_NAME: usize = 64;

/// Whether a flag with this value is off, or could be.
pub fn may_turn_off(value: &Text) -> bool {
    value.is_computed() || OFF.iter().any(|off| off.eq_ignore_ascii_case(value.encoded()))
}

/// The name, without dashes, that `--no-name` or `--noname` takes back.
pub fn negated_name(spelling: &str) -> Option<&str> {
    let rest = spelling.trim_start_matches('-').strip_prefix("no")?;
    Some(rest.trim_start_matches('-')).filter(|name| !name.is_empty())
}

/// Marks each flag that a later one takes back. The later one may be abbreviated, as in `--dry-run --no-dry`.
pub fn mark_overridden(flags: &mut [Flag]) {
    let (mut turned_off, mut turned_on) = (BTreeSet::new(), BTreeSet::new());
    for Flag { names, standing, .. } in flags.iter_mut().rev() {
        let names = || names.iter().map(|name| name.trim_start_matches('-'));
        let is_turned_off = |name: &str| {
            let mut prefixes = (1..=name.len().min(LONGEST_NAME)).filter_map(|length| name.get(..length));
            prefixes.any(|prefix| turned_off.contains(prefix))
        };
        let is_turned_on = |name: &str| negated_name(name).is_some_and(|plain| turned_on.contains(plain));
        let is_overridden = names().any(|name| is_turned_off(name) || is_turned_on(name));
        if *standing == Standing::Off {
            turned_off.extend(names().map(String::from));
        } else {
            turned_off.extend(names().filter_map(negated_name).map(String::from));
            turned_on.extend(names().filter(|name| name.len() > 1).map(String::from));
        }
        if is_overridden {
            *standing = Standing::Overridden;
        }
    }
}
