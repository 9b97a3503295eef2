//! What confined code may do to files, and saving what it destroys.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use super::PolicyReferee;
use super::notes::Stop;
use crate::base::wildcard;
use crate::confinement::places::{self, Area};
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::parts::{Access, Action, FileAccess, FilePath, Part, Scrutiny};
use crate::model::schema::Level;
use crate::policy::{Fallback, Objection};
use crate::sandbox::Actor;
use crate::undo::{Fate, Saving};

/// A command that touches more paths than this has some of its own files saved, so that the supervisor stays small.
const MOST_REMEMBERED: usize = 100_000;
/// It holds wherever vetsh's own files lie, also in the temp folder.
const OWN_FILES_RULE: &str = "guard.files";

/// Where a path lies, which decides which built-in rules hold there. A user's rules hold everywhere.
#[derive(Clone, Copy, PartialEq)]
pub enum Zone {
    Workspace,
    /// The temp folder, a cache, or what a tool rebuilds. Tests make repositories and settings there all day.
    Scratch,
    Outside,
}

/// One change to a path, as path rules see it.
#[derive(Clone, Copy, PartialEq)]
enum Change {
    Write,
    Delete,
    /// It leaves its place, with all that is below it.
    MoveAway,
}

#[derive(Clone, Copy)]
enum Extent {
    Itself,
    Tree,
}

pub fn file_part(access: Access, path: &Path) -> Part {
    part_of(FileAccess::new(access, FilePath::real(&path.to_string_lossy())))
}

fn part_of(file: FileAccess) -> Part {
    Part::new(0..0, "", Scrutiny::Full, Action::File(file))
}

impl PolicyReferee<'_> {
    pub(super) fn read(&self, actor: &Actor, path: &Path) -> Result<(), Stop> {
        let is_asked_for = |root: &Path| self.lifts(root, path, Access::Read);
        if actor.level == Level::None || self.allowances.reads.iter().any(|root| is_asked_for(root)) {
            return Ok(());
        }
        let is_sealed = actor.level == Level::Sealed;
        let is_hidden = self.profile.hidden.iter().any(|hidden| path.starts_with(hidden));
        let is_revealed = self.profile.revealed.iter().any(|revealed| path.starts_with(revealed));
        if !is_sealed && (!is_hidden || is_revealed) {
            return Ok(());
        }
        match self.context.objection(&file_part(Access::Read, path), |_| true) {
            Some(objection) => Err(Stop::by_rule(Access::Read, path, &objection, self.site)),
            None if is_hidden && !is_revealed => Err(Stop::hidden(path, self.site)),
            None => Ok(()),
        }
    }

    pub(super) fn create(&mut self, actor: &Actor, path: &Path) -> Result<(), Stop> {
        let allowances = self.allowances;
        let leads_to_allowed_place = || {
            allowances.caches.iter().chain(&allowances.described_writes).any(|area| area.needs_folder(path))
                || allowances.writes.iter().filter_map(|place| place.parent()).any(|folder| folder.starts_with(path))
        };
        match self.check(actor, path, Change::Write) {
            // What an unconfined part makes outside the workspace is not the confined parts' to change.
            Ok(()) if actor.level == Level::None => {}
            Ok(()) => remember(&mut self.made, path),
            Err(stop) if !leads_to_allowed_place() => return Err(stop),
            Err(_) => {}
        }
        Ok(())
    }

    pub(super) fn change(&self, actor: &Actor, path: &Path) -> Result<(), Stop> {
        self.check(actor, path, Change::Write)
    }

    pub(super) fn overwrite(&mut self, actor: &Actor, path: &Path) -> Result<(), Stop> {
        self.check(actor, path, Change::Write)?;
        self.save(path, Fate::Overwritten, Extent::Itself)
    }

    pub(super) fn delete(&mut self, actor: &Actor, path: &Path) -> Result<(), Stop> {
        self.check(actor, path, Change::Delete)?;
        self.save(path, Fate::Unlinked, Extent::Itself)
    }

    pub(super) fn rename(&mut self, actor: &Actor, from: &Path, to: &Path) -> Result<(), Stop> {
        self.check(actor, from, Change::MoveAway)?;
        // After `mv .git old`, no rule would keep the repository from being deleted.
        if self.zone_of(from) == Zone::Workspace && from.is_dir() {
            self.check(actor, from, Change::Delete)?;
        }
        self.check(actor, to, Change::Write)?;
        self.keep_covered(actor, from)?;
        self.save(to, Fate::Unlinked, Extent::Itself)?;
        if self.zone_of(to) == Zone::Workspace {
            // It is not lost, so it may move even if it cannot be saved. Whatever destroys it there saves it then.
            let _ = self.save(from, Fate::Unlinked, Extent::Tree);
        } else {
            self.save(from, Fate::Overwritten, Extent::Tree)?;
        }
        if self.made.contains(&hash(from)) {
            remember(&mut self.made, to);
        } else {
            self.made.remove(&hash(to));
        }
        Ok(())
    }

    /// By its second name a file could be changed or read, so the first must allow both.
    pub(super) fn link(&mut self, actor: &Actor, from: &Path, to: &Path) -> Result<(), Stop> {
        // ssh makes a socket under one name, and links it to its real one beside that.
        let is_needed_socket = |area: &Area| area.is_for_sockets() && area.holds(from);
        if actor.level == Level::Work
            && from.parent() == to.parent()
            && self.allowances.described_writes.iter().any(is_needed_socket)
        {
            return Ok(());
        }
        // `git clone` and pnpm try a link from outside, and copy the file if that fails.
        let is_outside = self.zone_of(from) == Zone::Outside;
        self.check(actor, from, Change::Write).map_err(|stop| stop.harmless_if(is_outside))?;
        self.keep_covered(actor, from)?;
        self.check(actor, to, Change::Write)
    }

    /// Under another name, a key would be open to all code, and `.env` to sealed code.
    fn keep_covered(&self, actor: &Actor, path: &Path) -> Result<(), Stop> {
        if self.made.contains(&hash(path)) { Ok(()) } else { self.read(actor, path) }
    }

    fn check(&self, actor: &Actor, path: &Path, change: Change) -> Result<(), Stop> {
        let is_of_a_process = path
            .strip_prefix("/proc")
            .is_ok_and(|rest| rest.as_os_str().as_encoded_bytes().first().is_some_and(u8::is_ascii_digit));
        let is_needed = || actor.level != Level::Sealed && places::any_holds(&self.allowances.described_writes, path);
        if actor.level == Level::None || is_of_a_process || places::any_holds(&self.allowances.devices, path) {
            return Ok(());
        }
        let zone = self.zone_of(path);
        let as_write = || file_part(Access::Write, path);
        let is_granted = zone == Zone::Outside
            && (self.allowances.writes.iter().any(|root| path.starts_with(root))
                || self.context.has_allow_for(&as_write()));
        let is_own = self.made.contains(&hash(path));
        let access = if change == Change::Delete { Access::Delete } else { Access::Write };
        // Where a command may write it may also delete, and anywhere it may delete what it has made.
        let part = match change {
            Change::Delete | Change::MoveAway if zone == Zone::Outside && (is_granted || is_own) => as_write(),
            Change::MoveAway if zone != Zone::Outside => {
                let file = FileAccess::new(access, FilePath::real(&path.to_string_lossy()));
                part_of(FileAccess { recursive: true, removes: true, ..file })
            }
            Change::MoveAway => file_part(Access::Delete, path),
            Change::Write | Change::Delete => file_part(access, path),
        };
        let heeds = |objection: &Objection| {
            let is_lifted = objection.decision == Decision::Ask
                && self.allowances.writes.iter().any(|root| self.lifts(root, path, Access::Write));
            !is_lifted
                && (!objection.is_built_in || (!is_needed() && self.built_in_holds(objection, zone, actor, path)))
        };
        if let Some(objection) = self.context.objection(&part, heeds) {
            return Err(Stop::by_rule(access, path, &objection, self.site));
        }
        let is_open = zone != Zone::Outside
            || is_granted
            || is_own
            || is_needed()
            || self.context.policy.fallback == Fallback::Allow;
        if is_open { Ok(()) } else { Err(Stop::outside(access, path, self.site)) }
    }

    fn built_in_holds(&self, objection: &Objection, zone: Zone, actor: &Actor, path: &Path) -> bool {
        let (id, lists) = (objection.rule.id(), built_in::confinement());
        match zone {
            _ if id == OWN_FILES_RULE => true,
            Zone::Outside => true,
            Zone::Scratch => false,
            Zone::Workspace => {
                let is_repository_program = || {
                    let name = (actor.program)().and_then(|program| Some(program.file_name()?.to_str()?.to_owned()));
                    name.is_some_and(|name| lists.repository_programs.strs().any(|it| wildcard::matches(it, &name)))
                };
                lists.held_in_workspace.strs().any(|held| wildcard::matches(held, id))
                    && !self.is_in_made_folder(path)
                    && !is_repository_program()
            }
        }
    }

    /// A test may make a whole project in a new folder of the workspace, with a `.git` and settings of its own.
    pub(super) fn is_in_made_folder(&self, path: &Path) -> bool {
        let is_plain =
            |folder: &&Path| folder.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."));
        let mut folders = path.ancestors().skip(1).take_while(|folder| self.zone_of(folder) == Zone::Workspace);
        let is_outside_git = |folder: &Path| !folder.components().any(|name| name.as_os_str() == ".git");
        folders.any(|folder| is_plain(&folder) && is_outside_git(folder) && self.made.contains(&hash(folder)))
    }

    /// Whether allowing `root` has lifted what speaks against `path`. To allow `~` is not to allow `~/.bashrc`.
    fn lifts(&self, root: &Path, path: &Path, access: Access) -> bool {
        let rule_on = |path: &Path| self.context.objection(&file_part(access, path), |_| true).map(|it| it.rule.id());
        path.starts_with(root) && rule_on(root).is_some_and(|rule| Some(rule) == rule_on(path))
    }

    pub(super) fn zone_of(&self, path: &Path) -> Zone {
        let text = &*path.to_string_lossy();
        if self.site.in_workspace(text) {
            if self.rebuilt.covers(text) { Zone::Scratch } else { Zone::Workspace }
        } else if self.site.git_folder().is_some_and(|folder| path.starts_with(folder)) {
            Zone::Workspace
        } else if self.site.temp_root_of(text).is_some() || places::any_holds(&self.allowances.caches, path) {
            Zone::Scratch
        } else {
            Zone::Outside
        }
    }

    /// Saves what is at `path` for undo, unless this command made it.
    fn save(&mut self, path: &Path, fate: Fate, extent: Extent) -> Result<(), Stop> {
        let saving = match extent {
            _ if self.made.contains(&hash(path)) => Saving::NotNeeded,
            Extent::Itself => self.saver.save(path, fate),
            Extent::Tree => self.saver.save_tree(path, fate),
        };
        match saving {
            Saving::NotNeeded | Saving::Saved => Ok(()),
            Saving::Impossible(cause) => Err(Stop::unsaved(path, &cause, self.site)),
        }
    }
}

fn hash(path: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    path.as_os_str().hash(&mut hasher);
    hasher.finish()
}

fn remember(paths: &mut HashSet<u64>, path: &Path) {
    if paths.len() >= MOST_REMEMBERED {
        paths.clear();
    }
    paths.insert(hash(path));
}
