//! The hosts that a request names, as a hint for the person who reads it. No verdict depends on this.

use std::net::Ipv4Addr;

/// Endings that mark a bare word as a host. Those that also end files' names, such as `sh` and `rs`, are left out.
const DOMAINS: [&str; 9] = ["com", "org", "net", "io", "dev", "cloud", "gov", "edu", "internal"];

pub(super) fn named_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| character.is_whitespace() || "\"'\\,".contains(character)).filter_map(host_of)
}

fn host_of(word: &str) -> Option<&str> {
    let (is_url, address) = word.split_once("://").map_or((false, word), |(_, address)| (true, address));
    let authority = address.split(['/', '?', '#']).next()?;
    let (has_user, place) = authority.rsplit_once('@').map_or((false, authority), |(_, place)| (true, place));
    if is_url {
        return Some(place).filter(|place| !place.is_empty());
    }
    let host = place.split(':').next()?;
    let is_name =
        host.starts_with(char::is_alphabetic) && host.chars().all(|c| c.is_alphanumeric() || "-.".contains(c));
    let has_domain = host.rsplit_once('.').is_some_and(|(_, domain)| DOMAINS.contains(&domain));
    let is_remote_path = has_user && place.contains(':');
    (host.parse::<Ipv4Addr>().is_ok() || (is_name && (has_domain || is_remote_path))).then_some(host)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_remote_paths_domains_and_addresses_are_hosts_and_files_are_not() {
        let text = "x https://a.com@b.test:8/p --url=ftp://c git@d:repo e.example.com/f 10.0.0.1:22 main.rs react@18.2";
        assert_eq!(named_in(text).collect::<Vec<_>>(), ["b.test:8", "c", "d", "e.example.com", "10.0.0.1"]);
    }
}
