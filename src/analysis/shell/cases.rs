//! `case`. In a script, an arm that a known word cannot choose is not read, so `./dev.sh test` says nothing of `wipe)`.

use super::reader::Reader;
use super::state::State;
use crate::analysis::syntax::{Arm, Piece, WrittenWord};
use crate::base::wildcard;
use crate::model::parts::Scrutiny;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Chosen {
    Never,
    Perhaps,
    Surely,
}

impl Reader<'_> {
    pub fn case(&mut self, subject: &WrittenWord, arms: &[Arm]) {
        let subject = self.expand_unsplit(&subject.pieces, &subject.span);
        let subject = subject.known().filter(|_| self.source.scrutiny == Scrutiny::Script);
        let (mut is_settled, mut may_fall_in) = (false, false);
        // The states after the arms that leave the `case`.
        let mut ends: Vec<State> = Vec::new();
        for Arm { patterns, body, goes_on } in arms {
            patterns.iter().for_each(|pattern| drop(self.expand_unsplit(&pattern.pieces, &pattern.span)));
            let chosen = match subject.filter(|subject| self.budget.spend(subject.len() * patterns.len())) {
                _ if is_settled => Chosen::Never,
                Some(subject) if !may_fall_in => {
                    patterns.iter().map(|pattern| chooses(subject, pattern)).max().unwrap_or(Chosen::Never)
                }
                _ => Chosen::Perhaps,
            };
            if chosen == Chosen::Never {
                self.skipped_arms += 1;
                continue;
            }
            let before = self.state.clone();
            self.sequence(body);
            may_fall_in |= goes_on;
            if chosen == Chosen::Surely && !goes_on {
                is_settled = true;
            } else if *goes_on {
                self.state.merge(&before);
            } else {
                ends.push(std::mem::replace(&mut self.state, before));
            }
        }
        ends.iter().for_each(|end| self.state.merge(end));
    }
}

fn chooses(subject: &str, pattern: &WrittenWord) -> Chosen {
    let mut glob = String::new();
    for piece in &pattern.pieces {
        match piece {
            Piece::Bare(text) if !text.contains(['?', '[', '(', '~', '\\']) => glob += text,
            Piece::Quoted(text) if !text.contains('*') => glob += text,
            _ => return Chosen::Perhaps,
        }
    }
    if wildcard::matches(&glob, subject) {
        Chosen::Surely
    } else if wildcard::matches(&glob.to_lowercase(), &subject.to_lowercase()) {
        // It would under `shopt -s nocasematch`.
        Chosen::Perhaps
    } else {
        Chosen::Never
    }
}
