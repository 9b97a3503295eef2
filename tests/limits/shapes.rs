//! The commands of `shapes.toml`, at any size. `benches/growth/` times the same ones.

use std::collections::BTreeMap;

/// By name: the shape, and its counts.
pub fn shapes() -> BTreeMap<String, (String, Vec<usize>)> {
    toml::from_str(include_str!("shapes.toml")).unwrap()
}

pub fn grown(shape: &str, count: usize) -> String {
    let grow = |(position, text): (usize, &str)| match position % 2 {
        0 => text.into(),
        _ if text.contains('№') => (0..count).map(|number| text.replace('№', &number.to_string())).collect(),
        _ => text.repeat(count),
    };
    shape.split(['‹', '›']).enumerate().map(grow).collect()
}
