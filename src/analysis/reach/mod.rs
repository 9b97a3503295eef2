//! Finding the files of a [`Reach`](crate::model::reach::Reach) on the disk, as the command's programs would.

mod choice;
mod dependencies;
mod globs;
mod ignores;
mod pattern;
mod walk;

pub use dependencies::is_in_dependency;
pub use walk::{Found, Watch, reached_among, walk};

use crate::model::reach::Reach;
use crate::model::site::Site;

/// Whether a search could print a line of the file that is the root of `reach`.
pub fn could_print_root(reach: &Reach, site: &Site) -> bool {
    let mut searches = reach.stages.iter().filter_map(|stage| stage.content.as_ref());
    searches.all(|search| pattern::Pattern::new(search).could_print_from(&reach.root, site))
}
