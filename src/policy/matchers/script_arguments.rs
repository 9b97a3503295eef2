//! The arguments that a script gets, which are the same for `python -u manage.py migrate` and `./manage.py migrate`.

use crate::model::parts::{Flag, Invocation, Operand, Standing};
use crate::model::text::{Hole, Text};

/// The words after the script's name, sorted into flags and operands. `None` if the command names no script.
pub fn of(invocation: &Invocation) -> Option<Invocation> {
    let script = invocation.script.as_ref()?;
    let names_script = |word: &Text| script.names().any(|name| name.base_name() == word.base_name());
    let position = invocation.words.iter().position(|word| names_script(word))?;
    let words = invocation.words.get(position + 1..)?;
    let mut sorted = Invocation { words: words.to_vec(), ..Invocation::default() };
    let (mut options_ended, mut may_be_value) = (false, false);
    for word in words {
        sorted.open_flags |= !options_ended && word.starts_with(Hole::Any);
        if options_ended || !word.starts_with('-') || *word == "-" {
            sorted.operands.push(Operand { text: word.clone(), may_be_value });
            may_be_value = false;
            continue;
        }
        let (name, value) = match word.split_once('=') {
            Some((name, value)) => (name, Some(value.into())),
            None => (&**word, None),
        };
        options_ended = *word == "--";
        // Nothing describes a script's options, so any of them may take the next word as its value.
        may_be_value = value.is_none() && !options_ended;
        sorted.open_flags |= name.is_computed();
        // Nor which values turn one off, as in `--plan=false`.
        let standing = if value.is_some() { Standing::Off } else { Standing::On };
        sorted.flags.push(Flag { names: vec![name.encoded().into()], value, is_global: false, standing });
    }
    Some(sorted)
}
