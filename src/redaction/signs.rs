//! The names and shapes that give a secret away.

/// How the name of a variable, option, header or field that holds a secret ends, without `_` and `-`.
const SECRET_NAMES: [&str; 18] = [
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "signingkey",
    "encryptionkey",
    "accountkey",
    "credentials",
    "authorization",
    "cookie",
    "signature",
    "mysqlpwd",
    "sshpass",
];
/// The same, where the word alone is too common: `DB_PASS`, but not `bypass`.
const SECRET_SUFFIXES: [&str; 4] = ["_PASS", "_KEY", "_PAT", "_AUTH"];
pub const AUTHORIZATION_SCHEMES: [&str; 10] =
    ["bearer", "basic", "token", "apikey", "digest", "negotiate", "ntlm", "oauth", "bot", "ssws"];
/// How the keys of well-known services begin.
const KEY_PREFIXES: [&str; 27] = [
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "whsec_",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "xapp-",
    "AKIA",
    "ASIA",
    "AIza",
    "ya29.",
    "npm_",
    "pypi-",
    "hf_",
    "dop_v1_",
    "hvs.",
    "SG.",
    "eyJ",
];
/// No key is shorter than this.
pub const SHORTEST_KEY: usize = 20;

/// The short option with which a program takes a password.
pub fn password_option(program: &str) -> Option<&'static str> {
    match program {
        "mysql" | "mysqldump" | "mariadb" | "sshpass" | "login" | "mongosh" => Some("-p"),
        "redis-cli" => Some("-a"),
        _ => None,
    }
}

pub fn is_key(word: &str) -> bool {
    let looks_random = || word.bytes().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
    word.len() >= SHORTEST_KEY && KEY_PREFIXES.iter().any(|prefix| word.starts_with(prefix)) && looks_random()
}

/// Tells a key that happens to start with a slash from a path.
pub fn starts_with_base64(text: &str) -> bool {
    let start = text.as_bytes().get(..2 * SHORTEST_KEY).unwrap_or_default();
    start.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte))
        && start.iter().filter(|byte| byte.is_ascii_uppercase()).count() > start.len() / 5
}

pub fn names_secret(name: &str) -> bool {
    let ends_in = |ending: &&str| {
        let mut letters = name.bytes().rev().filter(|byte| !matches!(byte, b'_' | b'-'));
        ending.bytes().rev().all(|wanted| letters.next().is_some_and(|letter| letter.eq_ignore_ascii_case(&wanted)))
    };
    SECRET_NAMES.iter().any(ends_in) || SECRET_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}
