//! The page's files, compiled in. They hold nothing of the user's, so they are served to anyone.

macro_rules! assets {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("assets/", $name)))),*] };
}

const FILES: &[(&str, &str)] = assets![
    "index.html",
    "icon.svg",
    "base.css",
    "frame.css",
    "approvals.css",
    "history.css",
    "policies.css",
    "report.css",
    "preview.css",
    "always.js",
    "api.js",
    "approvals.js",
    "arming.js",
    "browsers.js",
    "changes.js",
    "chart.js",
    "dialog.js",
    "dom.js",
    "history.js",
    "http.js",
    "logged-call.js",
    "main.js",
    "notifications.js",
    "overrides.js",
    "pairing.js",
    "policies.js",
    "preview.js",
    "queue.js",
    "receipts.js",
    "report-lists.js",
    "report.js",
    "request.js",
    "rule-form.js",
    "rule-search.js",
    "rule.js",
    "rules.js",
    "scopes.js",
    "storage.js",
    "switches.js",
    "time.js",
    "trial.js",
];

/// The media type and content of the file at this path.
pub fn find(path: &str) -> Option<(&'static str, &'static str)> {
    let wanted = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    let (name, content) = FILES.iter().find(|(name, _)| *name == wanted)?;
    let media_type = match name.rsplit_once('.')?.1 {
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    };
    Some((media_type, content))
}
