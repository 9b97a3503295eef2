//! The lines of a diff.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::{Line, LineKind};
use crate::approval::Segment;
use crate::redaction::MASK;

/// How many unchanged lines of a file are shown on each side of a change.
const CONTEXT: usize = 3;
/// After this the diff is still right, but may not be the shortest.
const LONGEST_SEARCH: Duration = Duration::from_millis(500);

/// Every line of both texts.
pub fn between(old: &str, new: &str) -> Vec<Line> {
    // The newline that ends both texts begins no further line.
    let (old, new) = match (old.strip_suffix('\n'), new.strip_suffix('\n')) {
        (Some(old), Some(new)) => (old.split('\n').collect(), new.split('\n').collect()),
        _ if old.is_empty() || new.is_empty() => {
            (old.split_terminator('\n').collect(), new.split_terminator('\n').collect())
        }
        _ => (Vec::from_iter(old.split('\n')), Vec::from_iter(new.split('\n'))),
    };
    let mut lines = Vec::new();
    for change in TextDiff::configure().timeout(LONGEST_SEARCH).diff_slices(&old, &new).iter_all_changes() {
        let text: &str = change.value();
        let kinds: &[LineKind] = match change.tag() {
            // Two different secrets have the same mask, so such a line is never called unchanged.
            ChangeTag::Equal if text.contains(MASK) => &[LineKind::Removed, LineKind::Added],
            ChangeTag::Equal => &[LineKind::Kept],
            ChangeTag::Delete => &[LineKind::Removed],
            ChangeTag::Insert => &[LineKind::Added],
        };
        lines.extend(kinds.iter().map(|kind| Line::new(*kind, text)));
    }
    marked(lines)
}

/// Like [`between`], with the long stretches that stay as they are counted and not shown.
pub fn of_file(old: &str, new: &str) -> Vec<Line> {
    let lines = between(old, new);
    let runs: Vec<&[Line]> = lines.chunk_by(|one, next| one.kind == next.kind).collect();
    let mut shown = Vec::new();
    for (place, run) in runs.iter().enumerate() {
        let head = if place == 0 { 0 } else { CONTEXT };
        let tail = if place + 1 == runs.len() { 0 } else { CONTEXT };
        let hidden = run.len().saturating_sub(head + tail);
        if hidden < 2 || run.iter().any(|line| line.kind != LineKind::Kept) {
            shown.extend_from_slice(run);
            continue;
        }
        shown.extend(run.iter().take(head).cloned());
        shown.push(Line::new(LineKind::Remark, &format!("{hidden} unchanged lines")));
        shown.extend(run.iter().skip(head + hidden).cloned());
    }
    shown
}

pub fn of_patch(lines: &[&str]) -> Vec<Line> {
    let has_header = matches!(lines, [old, new, ..] if old.starts_with("--- ") && new.starts_with("+++ "));
    let line = |(place, line): (usize, &&str)| match line.split_at_checked(1) {
        _ if has_header && place < 2 => Line::new(LineKind::Remark, line),
        Some(("+", text)) => Line::new(LineKind::Added, text),
        Some(("-", text)) => Line::new(LineKind::Removed, text),
        Some((" ", text)) => Line::new(LineKind::Kept, text),
        _ => Line::new(LineKind::Remark, line),
    };
    marked(lines.iter().enumerate().map(line).collect())
}

/// Where some lines give way to as many others, marks what differs in each pair.
fn marked(mut lines: Vec<Line>) -> Vec<Line> {
    let mut runs = lines.chunk_by_mut(|one, next| one.kind == next.kind).peekable();
    let is_all = |run: &[Line], kind| run.first().is_some_and(|line| line.kind == kind);
    while let Some(removed) = runs.next() {
        let is_counterpart = |next: &&mut [Line]| is_all(next, LineKind::Added) && next.len() == removed.len();
        if is_all(removed, LineKind::Removed)
            && let Some(added) = runs.next_if(is_counterpart)
        {
            removed.iter_mut().zip(added).for_each(|(old, new)| mark_difference(old, new));
        }
    }
    lines
}

/// Marks the words between the start and the end that the two lines share, unless that is most of them.
fn mark_difference(old: &mut Line, new: &mut Line) {
    let ([Segment { text: old_text, .. }], [Segment { text: new_text, .. }]) = (&*old.segments, &*new.segments) else {
        return;
    };
    let (old_words, new_words) = (words(old_text), words(new_text));
    let start = old_words.iter().zip(&new_words).take_while(|(old, new)| old == new).count();
    let ends = old_words.iter().skip(start).rev().zip(new_words.iter().skip(start).rev());
    let end = ends.take_while(|(old, new)| old == new).count();
    if 2 * (start + end) < old_words.len().min(new_words.len()) {
        return;
    }
    let segments = |words: &[&str]| {
        let middle_end = words.len() - end;
        let pieces = [(0..start, false), (start..middle_end, true), (middle_end..words.len(), false)];
        let segment =
            |(range, marked)| Some(Segment { text: words.get::<std::ops::Range<_>>(range)?.concat(), marked });
        pieces.into_iter().filter_map(segment).filter(|segment| !segment.text.is_empty()).collect()
    };
    (old.segments, new.segments) = (segments(&old_words), segments(&new_words));
}

/// Each run of letters and digits, and each other character.
fn words(text: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let letters = rest.find(|character: char| !character.is_alphanumeric()).unwrap_or(rest.len());
        let (word, after) = rest.split_at(letters.max(first.len_utf8()));
        words.push(word);
        rest = after;
    }
    words
}
