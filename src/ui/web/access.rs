//! The addresses by which a browser may come to the page.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use hyper::Uri;
use hyper::header::{AUTHORIZATION, HOST, HeaderMap, HeaderName, ORIGIN};

pub struct Access {
    /// The link names the first.
    origins: Vec<Origin>,
}

/// Spelled as a browser sends it: in lower case, and without the scheme's own port.
#[derive(Debug)]
struct Origin {
    scheme: String,
    host: String,
}

impl Access {
    pub fn new(address: SocketAddr, public_url: Option<&str>) -> Result<Self> {
        ensure!(
            public_url.is_some() || !address.ip().is_unspecified(),
            "{address} is every address of this machine, so set `web.url` to the one that the link should name"
        );
        let own = [format!("http://{address}"), format!("http://localhost:{}", address.port())];
        let urls = public_url.into_iter().chain(own.iter().map(String::as_str));
        Ok(Self { origins: urls.map(Origin::parse).collect::<Result<_>>()? })
    }

    pub fn url(&self) -> String {
        self.origins.first().map(Origin::url).unwrap_or_default()
    }

    /// Another site can point its own name at this machine, and would then count as the page's origin.
    pub fn knows_host(&self, headers: &HeaderMap) -> bool {
        let host = only(headers, HOST).unwrap_or_default();
        self.origins.iter().any(|origin| origin.host.eq_ignore_ascii_case(host))
    }

    /// Browsers name the origin of every `POST`, and leave it out when they fetch the page.
    pub fn knows_origin(&self, headers: &HeaderMap) -> bool {
        headers.get_all(ORIGIN).iter().all(|sent| self.origins.iter().any(|origin| *sent == origin.url()))
    }
}

/// What the request gives as its right to be here.
pub fn token(headers: &HeaderMap) -> &str {
    only(headers, AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default()
}

fn only(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

impl Origin {
    fn parse(url: &str) -> Result<Self> {
        let parse = || {
            let uri: Uri = url.trim().to_lowercase().parse().ok()?;
            let (scheme, authority) = (uri.scheme_str()?, uri.authority()?.as_str());
            let own_port = [("http", ":80"), ("https", ":443")].into_iter().find(|(name, _)| *name == scheme)?.1;
            let is_bare = uri.path() == "/" && !url.contains(['?', '#', '@']);
            let host = authority.strip_suffix(own_port).unwrap_or(authority);
            is_bare.then(|| Self { scheme: scheme.into(), host: host.into() })
        };
        parse().with_context(|| format!("`web.url` is {url:?}, but must be like \"https://host:port\", with no path"))
    }

    fn url(&self) -> String {
        format!("{}://{}", self.scheme, self.host)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_spelled_as_browsers_send_it() {
        for (written, sent) in [
            ("https://Desk.Example.net:443/", "https://desk.example.net"),
            (" HTTP://desk:80", "http://desk"),
            ("https://desk:80", "https://desk:80"),
            ("http://[::1]:7477", "http://[::1]:7477"),
        ] {
            assert_eq!(Origin::parse(written).unwrap().url(), sent);
        }
    }

    #[test]
    fn anything_but_a_bare_address_is_refused() {
        for url in ["", "desk", "desk:7477", "ftp://desk", "https://desk/vetsh", "https://a@desk", "https://desk/#a"] {
            assert!(Origin::parse(url).is_err(), "{url}");
        }
    }
}
