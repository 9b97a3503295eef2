//! From a request to all that it does.

pub mod programs;
pub mod shell;
pub mod syntax;
pub mod tools;

use crate::model::analysis::Analysis;
use crate::model::request::Request;
use crate::model::site::Site;
use programs::Catalog;
use shell::Author;

/// All that a shell command or a tool call does at `site`.
pub fn of_request(request: &Request, site: &Site, catalog: &Catalog, author: Author) -> Analysis {
    Analysis::new(match tools::shell_text(request) {
        Some(command) => shell::parts(command, &request.args(), site, catalog, author),
        None => tools::parts(request, site),
    })
}
