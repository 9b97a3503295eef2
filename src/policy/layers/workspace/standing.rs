//! How the workspace's layer differs from what its files say, in words for the user.

use super::{Memory, WORKSPACE_FILE};

const MOST_NAMED: usize = 5;

#[derive(Default)]
pub struct Standing {
    /// What the files would loosen if they were trusted.
    pub(super) withheld: Vec<&'static str>,
    /// Another version of them is trusted.
    pub has_lapsed: bool,
    /// The restrictions that the files no longer have, and that still count.
    pub kept: Vec<String>,
    pub fault: Option<Fault>,
    /// Set if the files are new to vetsh. Storing it is what lets their rules be kept later.
    pub to_remember: Option<Memory>,
}

/// Why the files cannot be read.
pub enum Fault {
    MergeConflict,
    Error(String),
}

impl Standing {
    /// All that there is to say.
    pub fn notice(&self) -> Option<String> {
        joined([self.fault_notice(), self.trust_notice(), self.kept_notice()])
    }

    /// What a prompt or a refusal says. It does not invite trust in files that never had it, which may be a stranger's.
    pub fn notice_for_prompts(&self) -> Option<String> {
        joined([self.fault_notice(), self.trust_notice().filter(|_| self.has_lapsed), self.kept_notice()])
    }

    pub fn fault_notice(&self) -> Option<String> {
        Some(match self.fault.as_ref()? {
            Fault::MergeConflict => format!(
                "{WORKSPACE_FILE} or a file that it extends has a merge conflict. Until that is resolved, its last good \
                 rules count, with the deny and ask rules of both sides."
            ),
            Fault::Error(_) => format!(
                "{WORKSPACE_FILE} or a file that it extends has an error, which `vetsh doctor` shows. Until that is \
                 mended, its last good rules count, and nothing runs unasked."
            ),
        })
    }

    pub fn trust_notice(&self) -> Option<String> {
        let withheld = (!self.withheld.is_empty()).then(|| self.withheld.join(", "))?;
        Some(if self.has_lapsed {
            format!(
                "Trust in {WORKSPACE_FILE} has lapsed, since it or a file that it extends has changed, so this is \
                 ignored: {withheld}. Review the change, and run `vetsh policy trust` again."
            )
        } else {
            format!("{WORKSPACE_FILE} is not trusted, so this is ignored: {withheld}. See `vetsh policy trust`.")
        })
    }

    pub fn kept_notice(&self) -> Option<String> {
        Some(format!("{} If the removal is meant, `vetsh policy accept` accepts it.", self.what_is_kept()?))
    }

    /// While the files cannot be read, nobody can tell what they lack.
    pub fn what_is_kept(&self) -> Option<String> {
        let kept = self.kept_names().filter(|_| self.fault.is_none())?;
        Some(format!("What an earlier {WORKSPACE_FILE} had stays in force: {kept}."))
    }

    fn kept_names(&self) -> Option<String> {
        let mut names: Vec<String> = self.kept.iter().take(MOST_NAMED).cloned().collect();
        names.extend((self.kept.len() > MOST_NAMED).then(|| format!("and {} more", self.kept.len() - MOST_NAMED)));
        (!names.is_empty()).then(|| names.join(", "))
    }
}

fn joined(notices: [Option<String>; 3]) -> Option<String> {
    notices.into_iter().flatten().reduce(|all, notice| format!("{all} {notice}"))
}
