//! The globs by which a search picks its files.

use crate::base::limits;
use crate::model::text::TextBuf;

/// The patterns, with holes, that `*.{rs,toml}` or `*.rs,*.toml` picks. `None` if together they are longer than a path.
pub fn picked(filter: &str) -> Option<Vec<TextBuf>> {
    let (mut open, mut picked, mut left) = (vec![filter.to_owned()], Vec::new(), limits::PATH.most);
    while let Some(glob) = open.pop() {
        left = left.checked_sub(glob.len() + 1)?;
        match glob.split_once('}').and_then(|(head, after)| Some((head.rsplit_once('{')?, after))) {
            Some(((before, listed), after)) => {
                open.extend(listed.split(',').map(|own| format!("{before}{own}{after}")))
            }
            None => {
                let wanted = glob.split([',', ' ']).filter(|own| !own.is_empty() && !own.starts_with('!'));
                picked.extend(wanted.map(|own| TextBuf::from_glob(own.replace("**/", "").as_ref())));
            }
        }
    }
    Some(picked)
}
