//! Values that name another machine: a database's host, or code to download.

use super::environment::listed;
use crate::model::built_in;
use crate::model::text::Text;

/// Whether `text` is where a runner downloads code from, as in `uv run https://example.com/x.py`.
pub fn is_download(text: &Text) -> bool {
    text.contains([':', '@']) && listed(&built_in::values().downloads, &text.encoded().to_lowercase())
}

/// Whether the variable or option `name` with this value points at a database that is not on this machine.
pub fn is_remote_database(name: &str, value: &Text) -> bool {
    let value = value.encoded().to_lowercase();
    if !looks_remote(&value) {
        return false;
    }
    let lists = built_in::values();
    let mut hosts = named_hosts(&value);
    if let Some((scheme, rest)) = value.split_once("://") {
        if !listed(&lists.database_schemes, scheme) && !listed(&lists.database_variables, name) {
            return false;
        }
        let authority = rest.split(['/', '?', ';']).next().unwrap_or_default();
        hosts.extend(authority.rsplit('@').next().unwrap_or_default().split(','));
    } else if !listed(&lists.database_variables, name) {
        return false;
    } else if let Some((_, address)) = value.split_once("@tcp(") {
        hosts.extend(address.split(')').next());
    } else if name.contains("HOST") || name.ends_with("SERVER") {
        hosts.extend(value.split(','));
    }
    hosts.into_iter().any(is_remote)
}

/// The hosts in `host=db.example.com dbname=shop`, `Server=tcp:db.example.com,1433;` and `?host=db.example.com`.
fn named_hosts(value: &str) -> Vec<&str> {
    let settings = value.split([';', ' ', '?', '&']).filter_map(|setting| setting.split_once('='));
    let is_host = |key: &str| ["host", "hostaddr", "server"].iter().any(|name| key.ends_with(name));
    let addresses = settings.filter(|(key, _)| is_host(key)).map(|(_, address)| address.trim_start_matches("tcp:"));
    addresses.filter_map(|address| address.split(',').next()).collect()
}

fn is_remote(address: &str) -> bool {
    let lists = built_in::values();
    let host = match address.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next().unwrap_or_default(),
        None if address.matches(':').count() > 1 => address,
        None => address.split(':').next().unwrap_or_default(),
    };
    let is_socket = host.starts_with('/') || host.starts_with("%2f");
    let is_loopback = host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified());
    if is_socket || is_loopback || listed(&lists.local_hosts, host) {
        return false;
    }
    looks_remote(host)
}

/// A name without a dot is taken for a container beside the project, unless it says that it is not.
fn looks_remote(host: &str) -> bool {
    host.contains(['.', ':']) || host.contains("prod") || host.contains("staging")
}
