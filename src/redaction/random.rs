//! Tokens that only their look gives away.
//!
//! Hexadecimal text is left alone, because a commit, a UUID or a checksum looks no different from such a key.

use std::ops::Range;

use super::scan::{is_name, leading};

const SHORTEST: usize = 24;
/// Letters of one case change kind less often, so it takes more of them to tell.
const SHORTEST_IN_ONE_CASE: usize = 32;
const LONGEST_EXTENSION: usize = 5;
/// How package locks and subresource integrity write a checksum in Base64.
const CHECKSUM_LABELS: [&str; 7] = ["sha1-", "sha256-", "sha384-", "sha512-", "sha256:", "SHA256:", "h1:"];

/// The token that begins at `start`, if it looks random and is no piece of a path.
pub fn random_token(text: &str, start: usize) -> Option<Range<usize>> {
    let (before, rest) = text.split_at_checked(start)?;
    if before.ends_with(['/', '+', '$']) {
        return None;
    }
    let token = leading(rest, |character| is_name(character) || matches!(character, '+' | '/')).trim_end_matches('.');
    if token.len() < SHORTEST || token.starts_with(['-', '.']) {
        return None;
    }
    let is_checksum = CHECKSUM_LABELS.iter().any(|label| token.starts_with(label) || before.ends_with(label));
    let is_file = token.rsplit_once('.').is_some_and(|(_, extension)| extension.len() <= LONGEST_EXTENSION);
    (!is_checksum && !is_file && looks_random(token)).then_some(start..start + token.len())
}

/// Whether the text may decode a command, as `base64 -d` and `powershell -EncodedCommand` do.
pub fn mentions_decoding(text: &str) -> bool {
    ["base64", "Base64", "base32", "b64decode", "atob", "-enc", "-Enc"].iter().any(|word| text.contains(word))
}

/// In random text nearly every other character differs in kind from the one before. In `parseHttp2Headers` few do, once
/// the step from a capital to a small letter is left out.
fn looks_random(token: &str) -> bool {
    let bytes = token.as_bytes();
    let count = |is_kind: fn(&u8) -> bool| bytes.iter().filter(|byte| is_kind(byte)).count();
    let (capitals, small, digits) =
        (count(u8::is_ascii_uppercase), count(u8::is_ascii_lowercase), count(u8::is_ascii_digit));
    let changes = bytes.windows(2).filter(|pair| matches!(pair, [one, next] if changes_kind(*one, *next))).count();
    let separators = bytes.len() - capitals - small - digits;
    if capitals.min(small) * 6 >= bytes.len() {
        return digits > 0 && separators * 6 <= bytes.len() && changes * 100 >= bytes.len() * 27;
    }
    let is_hexadecimal = count(u8::is_ascii_hexdigit) * 10 >= bytes.len() * 8;
    separators == 0 && bytes.len() >= SHORTEST_IN_ONE_CASE && !is_hexadecimal && changes * 4 >= bytes.len()
}

fn changes_kind(one: u8, next: u8) -> bool {
    let are_alphanumeric = one.is_ascii_alphanumeric() && next.is_ascii_alphanumeric();
    (are_alphanumeric && one.is_ascii_digit() != next.is_ascii_digit())
        || (one.is_ascii_lowercase() && next.is_ascii_uppercase())
}
