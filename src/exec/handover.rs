//! How the judged text reaches bash.
//!
//! The text of `-c` stays an argument. A script may not become one, since every user can read a process's arguments. Nor
//! may bash open the script's file, which can have changed. So bash is given a loader: one line that takes on the script's
//! name, reads a copy of the text from a descriptor, and evaluates it.
//!
//! Bash does not run the copy as its script, because it reads a script as it goes, from descriptor 255. A script could
//! take the `#` off its next line with `read -n 1 -u 255`, and so run what was judged as a comment.

use std::env;
use std::ffi::OsString;
use std::os::fd::RawFd;
use std::path::Path;

use anyhow::Result;

use super::argv::{BashJob, TextOrigin};
use super::bash::Bash;
use super::copy;

/// Linux takes 128 KiB in one argument, its NUL included.
const LONGEST_ARGUMENT: usize = (128 << 10) - 1;
/// Put before the value of `BASH_ENV`, which bash expands. It expands to nothing, and makes `BASH_SOURCE` an array.
const MAKE_ARRAY: &str = "${BASH_SOURCE[1]=}";

/// What bash is started with, so that it runs the text.
#[derive(Default)]
pub struct Handover {
    /// The arguments after bash's options.
    pub operands: Vec<String>,
    /// Additions to the environment.
    pub variables: Vec<(&'static str, OsString)>,
}

impl Handover {
    pub fn of(text: &str, job: &BashJob, bash: &Bash) -> Result<Self> {
        let mut handover = Self::default();
        if job.origin == TextOrigin::Argument && text.len() <= LONGEST_ARGUMENT {
            handover.operands = vec!["-c".into(), "--".into(), text.into()];
            handover.operands.extend_from_slice(&job.parameters);
            return Ok(handover);
        }
        // `bash -n` runs nothing, so a loader would never get to the text, and bash may as well open the file itself.
        if job.only_checks_syntax() {
            let is_file = job.origin == TextOrigin::File && Path::new(job.script_name()).is_file();
            let path =
                if is_file { job.script_name().into() } else { format!("/dev/fd/{}", copy::open(|_| text.into())?) };
            handover.operands = vec!["--".into(), path];
            return Ok(handover);
        }

        // Setting BASH_SOURCE takes a dummy value in the environment, which a profile or `.bashrc` would see. So where
        // those run, it is set only if the script mentions it.
        let is_script = job.origin != TextOrigin::Argument;
        let mut set_up = String::new();
        if is_script && (!job.reads_startup_files() || text.contains("BASH_SOURCE")) {
            set_up = handover.set_bash_source(job.origin);
        }
        let text_descriptor = copy::open(|_| format!("{text}\0"))?;
        if is_script && !job.reads_startup_files() && bash.can_rename_script() {
            // `bash /dev/fd/11 NAME ARG…` gives `$-`, FUNCNAME and exit statuses as a script has them.
            // Bash has opened the loader for itself by the time that the loader closes its descriptor.
            let descriptor = copy::open(|descriptor| {
                let rename = format!("BASH_ARGV0=$1; export -n BASH_ARGV0; shift; exec {descriptor}<&-; ");
                loader(&(rename + &set_up), text_descriptor)
            })?;
            handover.operands = vec!["--".into(), format!("/dev/fd/{descriptor}")];
        } else {
            handover.operands = vec!["-c".into(), "--".into(), loader(&set_up, text_descriptor)];
        }
        handover.operands.push(job.script_name().into());
        handover.operands.extend(job.parameters.iter().skip(1).cloned());
        Ok(handover)
    }

    /// Returns commands that set `BASH_SOURCE` as bash would for the real script. Error messages take their name from it.
    fn set_bash_source(&mut self, origin: TextOrigin) -> String {
        // Bash ignores assignments to its own BASH_SOURCE, but not to one that came from the environment.
        self.variables.push(("BASH_SOURCE", "/dev/null".into()));
        let mut commands = String::new();
        // The file that BASH_ENV names runs before the loader, and finds its own path only in an array.
        if let Some(file) = env::var_os("BASH_ENV").filter(|file| !file.is_empty()) {
            let mut value = OsString::from(MAKE_ARRAY);
            value.push(file);
            self.variables.push(("BASH_ENV", value));
            commands = format!("[[ ${{BASH_ENV-}} ]] && BASH_ENV=${{BASH_ENV#'{MAKE_ARRAY}'}}; ");
        }
        commands + if origin == TextOrigin::File { r#"BASH_SOURCE=("$0"); "# } else { "BASH_SOURCE=(); " }
    }
}

/// Runs `set_up`, and then the text that `descriptor` holds. It is one line, so that the text's line numbers start at 1.
fn loader(set_up: &str, descriptor: RawFd) -> String {
    let read = format!("IFS= read -rd '' -u {descriptor} vetsh_script; exec {descriptor}<&-");
    // An older bash counts the lines of `-c` from 0.
    let count_from_one = r"((LINENO)) || vetsh_script=$'\n'$vetsh_script";
    // Under `bash -x`, `2>&-` hides the loader's trace, and tracing pauses so that `eval` does not print the whole text.
    let pause_tracing = r#"case $- in *x*) set +x; vetsh_script="set -x; $vetsh_script";; esac"#;
    format!(
        r#"{{ {set_up}{read}; {count_from_one}; {pause_tracing}; }} 2>&-; eval "unset vetsh_script; $vetsh_script""#
    )
}
