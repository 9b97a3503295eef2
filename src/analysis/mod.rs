//! From a request to all that it does.

mod budget;
mod databases;
mod file_view;
pub mod git;
pub mod needs;
pub mod own_programs;
pub mod programs;
pub mod reach;
mod recipes;
pub mod shell;
pub mod syntax;
mod tool_search;
pub mod tools;
mod wildcards;

use crate::model::analysis::Analysis;
use crate::model::request::Request;
use crate::model::site::Site;
use programs::Catalog;
use shell::Author;

/// All that a shell command or a tool call does at `site`.
pub fn of_request(request: &Request, site: &Site, catalog: &Catalog, author: Author) -> Analysis {
    let Some(command) = tools::shell_text(request, catalog) else {
        return Analysis::new(tools::parts(request, site, catalog));
    };
    let mut parts = shell::parts(command, &request.args(), site, catalog, author);
    // These come last, since the other parts refer to each other by position.
    let (requested, parts_of_needs) = needs::read(command, site, catalog);
    parts.extend(parts_of_needs);
    Analysis { requested, ..Analysis::new(parts) }
}

/// All that a program does that is started with `argv` in the site's directory, with no shell in between.
pub fn of_argv(argv: &[&str], site: &Site, catalog: &Catalog) -> Analysis {
    Analysis::new(shell::parts_of_argv(&Request::quoted(argv), argv, site, catalog))
}
