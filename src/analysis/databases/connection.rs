//! Where a client connects, from its options, operands and variables. `None` stands for a place that is not known.

use super::{Client, is_named_for_production, is_named_for_tests};
use crate::model::schema::{DatabaseKind, DatabasePlace};
use crate::model::text::Text;

const LOCAL_HOSTS: [&str; 6] = ["", "localhost", "127.0.0.1", "::1", "[::1]", "0.0.0.0"];
/// In a URL's query or among `key=value` words, these do not change where the client connects.
const HARMLESS_KEYS: [&str; 9] = [
    "port",
    "user",
    "password",
    "sslmode",
    "connect_timeout",
    "application_name",
    "schema",
    "authSource",
    "directConnection",
];
/// An option with one of these in its name, if it is not read here, may name a server.
const REDIRECTING_OPTIONS: [&str; 6] = ["host", "defaults", "login-path", "dns-srv", "cluster", "maintenance"];
const MOST_SETTINGS_BYTES: usize = 1 << 16;

/// Every host and database that the command names. Which one wins does not matter, since all must be local.
#[derive(Default)]
struct Connection {
    hosts: Vec<String>,
    names: Vec<String>,
}

pub fn place(client: &Client) -> Option<DatabasePlace> {
    let mut names = client.meaning.flags.iter().flat_map(|flag| &flag.names).filter(|name| *name != "--host");
    if client.meaning.open_flags || names.any(|name| REDIRECTING_OPTIONS.iter().any(|word| name.contains(word))) {
        return None;
    }
    let connection = match client.kind {
        DatabaseKind::Sqlite | DatabaseKind::Duckdb => return place_of_file(client),
        DatabaseKind::Postgres => postgres(client)?,
        DatabaseKind::Mysql => mysql(client)?,
        DatabaseKind::Redis => Connection::of(&client.values(&["-h"]), &client.values(&["-u"]))?,
        DatabaseKind::Mongo => mongo(client)?,
    };
    let is_local = |host: &String| host.starts_with('/') || LOCAL_HOSTS.contains(&host.as_str());
    if !connection.hosts.iter().all(|host| is_local(host) && !host.contains(',') && !host.starts_with("/cloudsql")) {
        return None;
    }
    Some(place_by_names(&connection.names))
}

fn place_by_names(names: &[String]) -> DatabasePlace {
    if names.iter().any(|name| is_named_for_production(name)) {
        DatabasePlace::Remote
    } else if !names.is_empty() && names.iter().all(|name| is_named_for_tests(name)) {
        DatabasePlace::Test
    } else {
        DatabasePlace::Local
    }
}

fn place_of_file(client: &Client) -> Option<DatabasePlace> {
    let Some(operand) = client.meaning.operands.first() else { return Some(DatabasePlace::Scratch) };
    let file = &*operand.text;
    if operand.may_be_value || file.is_computed() {
        return None;
    } else if file.is_empty() || file == ":memory:" || file == "file::memory:" {
        return Some(DatabasePlace::Scratch);
    } else if file.contains(':') {
        // DuckDB opens `md:shop` and `s3://…` over the network.
        return file.starts_with("file:").then_some(DatabasePlace::Local);
    } else if (client.is_temporary)(file) {
        return Some(DatabasePlace::Scratch);
    }
    match place_by_names(&[file.base_name().encoded().into()]) {
        DatabasePlace::Local if client.kind == DatabaseKind::Sqlite && (client.is_in_workspace)(file) => {
            Some(DatabasePlace::Workspace)
        }
        place => Some(place),
    }
}

fn postgres(client: &Client) -> Option<Connection> {
    // A second operand is the user, unless an option that is not described took the first.
    let operands = client.operands();
    let is_unsure = client.meaning.operands.iter().any(|operand| operand.may_be_value);
    let mut databases = client.values(&["--dbname"]);
    databases.extend(operands.iter().take(if is_unsure { operands.len() } else { 1 }));
    let mut connection = Connection::of(&client.values(&["--host"]), &databases)?;
    if connection.hosts.iter().all(String::is_empty) {
        if (client.variable)("PGSERVICE").is_some() {
            return None;
        }
        connection.add_host_from("PGHOST", client)?;
    }
    // This one beats `--host`. A file that was loaded unseen is not expected to set it.
    connection.hosts.extend((client.variable)("PGHOSTADDR").and_then(|host| host.known().map(String::from)));
    if connection.names.is_empty() {
        connection.names.extend((client.variable)("PGDATABASE").map(|name| name.shown()));
    }
    Some(connection)
}

fn mysql(client: &Client) -> Option<Connection> {
    let mut databases = client.values(&["--database"]);
    databases.extend(client.operands().iter().skip(usize::from(client.manages_database())));
    let mut connection = Connection::of(&client.values(&["--host"]), &databases)?;
    if connection.hosts.is_empty() {
        connection.add_host_from("MYSQL_HOST", client)?;
        let settings = client.site.disk().read(&format!("{}/.my.cnf", client.site.home), MOST_SETTINGS_BYTES);
        for line in String::from_utf8_lossy(&settings.unwrap_or_default()).lines() {
            let host = line.split_once('=').filter(|(key, _)| key.trim() == "host");
            connection.hosts.extend(host.map(|(_, host)| host.trim().trim_matches(['"', '\'']).into()));
        }
    }
    Some(connection)
}

/// The one operand is a URL, `host:port/name` or a name. Any other is a script.
fn mongo(client: &Client) -> Option<Connection> {
    let mut connection = Connection::of(&client.values(&["--host"]), &[])?;
    match client.operands().as_slice() {
        [] => {}
        [address] if address.contains("://") => connection.add_database(address.known()?)?,
        [address] if address.contains([':', '/', '.']) => {
            connection.add_database(&format!("mongodb://{}", address.known()?))?
        }
        [name] => connection.names.push(name.known()?.into()),
        _ => return None,
    }
    Some(connection)
}

impl Connection {
    fn of(hosts: &[&Text], databases: &[&Text]) -> Option<Self> {
        let mut connection = Self::default();
        for host in hosts {
            connection.hosts.push(without_port(host.known()?).into());
        }
        for database in databases {
            connection.add_database(database.known()?)?;
        }
        Some(connection)
    }

    fn add_host_from(&mut self, variable: &str, client: &Client) -> Option<()> {
        if let Some(host) = (client.variable)(variable) {
            self.hosts.push(host.known()?.into());
        }
        Some(())
    }

    /// `text` is a name, a URL, or words such as `host=db dbname=shop`.
    fn add_database(&mut self, text: &str) -> Option<()> {
        let settings: Vec<&str> = if let Some((scheme, rest)) = text.split_once("://") {
            let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
            let (authority, name) = address.split_once('/').unwrap_or((address, ""));
            let host = authority.split_once('@').map_or(authority, |(_, host)| host);
            if scheme.ends_with("+srv") || name.contains(['@', '%']) {
                return None;
            }
            self.hosts.push(without_port(host).into());
            self.names.extend((!name.is_empty()).then(|| name.into()));
            query.split('&').filter(|setting| !setting.is_empty()).collect()
        } else if text.contains('=') {
            text.split_whitespace().collect()
        } else {
            self.names.push(text.into());
            Vec::new()
        };
        for setting in settings {
            match setting.split_once('=').filter(|(_, value)| !value.is_empty())? {
                ("host" | "hostaddr", host) => self.hosts.push(host.into()),
                ("dbname", name) => self.names.push(name.into()),
                (key, _) if HARMLESS_KEYS.contains(&key) => {}
                _ => return None,
            }
        }
        Some(())
    }
}

fn without_port(host: &str) -> &str {
    match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() && !name.ends_with(':') => name,
        _ => host,
    }
}
