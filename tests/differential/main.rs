//! Whatever bash runs or writes, vetsh has listed, with the same words where it claims to know them, or else it has
//! marked the script unknown. `SCRIPTS` and `SEED` in the environment choose a longer or another run.
#![allow(clippy::indexing_slicing, clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;
mod generator;
mod second_parser;

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use common::stage::Stage;
use common::{Run, Sandbox};
use regex::Regex;
use serde_json::{Value, json};

const FOLDERS: [&str; 5] = ["project", "project/dir1", "project/dir2", "project/dir1/dir1", ""];
/// Parts the words of a call, for the comparison.
const GAP: &str = "\x1f";

#[test]
fn vetsh_lists_what_bash_does_in_generated_scripts() {
    compare(&generated("script"), 0.4);
}

#[test]
fn vetsh_lists_what_bash_does_with_tokens_in_any_order() {
    compare(&generated("soup"), 0.8);
}

#[test]
fn vetsh_lists_what_bash_does_in_scripts_that_once_differed() {
    let scripts: Vec<String> = include_str!("differed.txt").lines().map(|line| line.replace('⏎', "\n")).collect();
    compare(&scripts, 1.0);
}

#[test]
fn the_comparison_tells_words_apart() {
    let fits = |listed: &[&str], ran: &[&str]| pattern(listed).is_match(&joined(ran));
    assert!(
        fits(&["a", "b…"], &["a", "b c"]) && fits(&["a", "…", "…"], &["a"]) && fits(&["a…", "…"], &["ab", "c", "d"])
    );
    assert!(
        !fits(&["a", "b c"], &["a", "b", "c"]) && !fits(&["a", "…"], &["a", "b", "c"]) && !fits(&["a", ""], &["a"])
    );
}

fn generated(start: &str) -> Vec<String> {
    let setting = |name, default| std::env::var(name).map_or(default, |number| number.parse().unwrap());
    let first: u64 = setting("SEED", 0) << 32;
    (first..first + setting("SCRIPTS", 500)).map(|seed| generator::generate(start, seed)).collect()
}

fn compare(scripts: &[String], most_unknown: f64) {
    let Some(stage) = stage() else { return };
    let (mut unknown, mut calls, mut exact, mut faults) = (0, 0, 0, Vec::new());
    for (script, parts) in scripts.iter().zip(parts_of(&stage.sandbox, scripts)) {
        let of_kind = |kind: &'static str| parts.iter().filter(move |part| part["kind"] == kind);
        if of_kind("unknown").next().is_some() {
            unknown += 1;
            continue;
        }
        let runs =
            of_kind("run").map(|part| part["words"].as_array().unwrap().iter().flat_map(Value::as_str).collect());
        let writes = of_kind("write").map(|part| vec![part["resolved"].as_str().unwrap().trim_start_matches('/')]);
        let listed: Vec<Vec<&str>> = runs.chain(writes).collect();
        for done in stage.calls_of(script).into_iter().chain(take_files(&stage)) {
            calls += 1;
            if listed.iter().any(|words| *words == done) {
                exact += 1;
            } else if !listed.iter().rev().any(|words| pattern(words).is_match(&joined(&done))) {
                let alike: Vec<_> = listed.iter().filter(|words| words[0].get(..2) == done[0].get(..2)).collect();
                let fault = format!("{}\n    bash:  {done:?}\n    vetsh: {alike:?}", script.replace('\n', "⏎"));
                faults.push((script.len(), fault));
                break;
            }
        }
    }
    println!("{} scripts, {unknown} unknown; {calls} calls and writes, {exact} listed without a hole", scripts.len());
    assert_none_differs(faults);
    assert!(f64::from(unknown) <= most_unknown * scripts.len() as f64 && calls > 0, "too little was compared");
}

/// Each fault comes with the length of its script.
fn assert_none_differs(mut faults: Vec<(usize, String)>) {
    faults.sort();
    let shortest: Vec<&str> = faults.iter().take(40).map(|(_, fault)| fault.as_str()).collect();
    assert!(faults.is_empty(), "{} scripts differ. The shortest:\n{}", faults.len(), shortest.join("\n"));
}

fn stage() -> Option<Stage> {
    let stage = Stage::new()?;
    stage.recorder("okay", "echo 'p  q'");
    ["nope", "f0", "f1", "f2"].iter().for_each(|name| stage.recorder(name, "exit 1"));
    stage
        .sandbox
        .stub("cat", r#"[ $# = 0 ] || exec <"$1"; while IFS= read -r l; do printf '%s\n' "$l"; done; printf %s "$l""#);
    FOLDERS.iter().for_each(|folder| fs::create_dir_all(stage.sandbox.home.join(folder)).unwrap());
    Some(stage)
}

/// The parts of each script in turn.
fn parts_of(sandbox: &Sandbox, scripts: &[String]) -> impl Iterator<Item = Vec<Value>> {
    // A rule on every command makes vetsh list those that a wrapper answers for, too.
    sandbox.policy("every-part", "[[ask]]\nall = true");
    scripts.chunks(1000).flat_map(|scripts| {
        let lines: String = scripts.iter().map(|script| format!("{}\n", json!({ "command": script }))).collect();
        let mut check = sandbox.vetsh(&["check", "--batch", "--policy", "every-part"]);
        let verdicts = check.env("PATH", sandbox.home.join("bin")).ran_with_input(lines).exits(0).json_lines();
        verdicts.into_iter().map(|verdict| verdict["parts"].as_array().unwrap().clone())
    })
}

/// Removes the files that a script wrote, and gives each as a call of one word.
fn take_files(stage: &Stage) -> Vec<Vec<String>> {
    let in_folder = |folder: &str| ["file1", "file2"].map(|name| stage.sandbox.home.join(folder).join(name));
    let written = FOLDERS.into_iter().flat_map(in_folder).filter(|path: &PathBuf| fs::remove_file(path).is_ok());
    written.map(|path| vec![path.to_str().unwrap().trim_start_matches('/').into()]).collect()
}

fn joined(words: &[impl AsRef<str>]) -> String {
    words.iter().map(|word| format!("{GAP}{}", word.as_ref())).collect()
}

/// What a listed part stands for. `…` is text within a word, and may stand in for the blanks beside it. Two that meet
/// are any number of words, and so is a glob.
fn pattern(words: &[&str]) -> Regex {
    static GUESS: LazyLock<Regex> = LazyLock::new(|| Regex::new("(?s)…\n.*\n…").unwrap());
    static HOLE: LazyLock<Regex> = LazyLock::new(|| Regex::new("[ \n]*…[… \n]*").unwrap());
    static MEETING: LazyLock<Regex> = LazyLock::new(|| Regex::new("\x1f…(\x1f…)+|…(\x1f…)+\x1f?").unwrap());
    let is_glob = |word: &str| word.contains(['*', '?']) || (word.contains('[') && word.contains(']'));
    let spelled = |word: &&str| match is_glob(word) {
        true => format!("…{GAP}…"),
        false => regex::escape(&HOLE.replace_all(&GUESS.replace(word, "…"), "…")),
    };
    let text = joined(&words.iter().map(spelled).collect::<Vec<_>>());
    Regex::new(&format!("(?s)^{}$", MEETING.replace_all(&text, ".*").replace('…', "[^\x1f]*"))).unwrap()
}
