//! Reads that reach files which they do not name, on a real disk. `corpus/secrets-in-reach.toml` has the spellings.

mod common;

use common::Sandbox;

const ALLOW: i32 = 0;
const ASK: i32 = 3;
const SECRET: &str = "plum-orchard";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".env", format!("FRUIT={SECRET}\n"));
    sandbox.write("api/prod.tfvars", format!("FRUIT = \"{SECRET}\"\n"));
    sandbox.write("src/a.py", "FRUIT = 1\n");
    sandbox
}

#[test]
fn the_advice_lifts_the_ask_and_nothing_shows_the_content() {
    let sandbox = project();
    for command in [
        "grep -r FRUIT . ADVICE",
        "rg -uu FRUIT ADVICE",
        "ag -u FRUIT ADVICE",
        "git grep --no-index FRUIT -- ADVICE",
        "find . -type f ADVICE | xargs cat",
        "fd -u ADVICE -x cat",
        "git ls-files -o ADVICE | xargs cat",
        "git add -f . ADVICE",
        "tar cf a.tar ADVICE .",
        "zip -r a.zip . ADVICE",
        "diff -rN . src ADVICE",
    ] {
        let ran = sandbox.run(&["check", "--json", &command.replace("ADVICE", "")]);
        assert!(!ran.exits(ASK).stdout.contains(SECRET), "{ran:#?}");
        let reason = ran.json_lines()[0]["reason"].as_str().unwrap().to_owned();
        let advice = reason.split_once(" with: ").unwrap().1.split_once(" (").unwrap().0;
        sandbox.run(&["check", &command.replace("ADVICE", advice)]).exits(ALLOW);
    }
}

#[test]
fn a_file_that_is_not_plain_text_could_match() {
    let sandbox = project();
    sandbox.write(".env", b"\xff\xfeF\0R\0U\0I\0T\0");
    sandbox.run(&["check", "rg --hidden FRUIT -g '!api'"]).exits(ASK);
}

#[test]
fn long_globs_are_judged_by_their_files_and_walks_have_a_limit() {
    let sandbox = project();
    for number in 0..1300 {
        sandbox.write(format!("many/{number}.json"), "");
    }
    sandbox.write("many/.env", "A=1");
    sandbox.run(&["check", "cat many/*"]).exits(ALLOW);
    sandbox.write("many/credentials.json", "{}");
    for command in ["cat many/*", "cat m*/*.json", "for f in many/*; do cat \"$f\"; done"] {
        sandbox.run(&["check", command]).exits(ASK).prints("many/credentials.json");
    }
    sandbox.run(&["check", "grep TODO many/*"]).exits(ALLOW);
    sandbox.run(&["check", "cat many/[0-9]*"]).exits(ALLOW);
    let searches: Vec<String> = (0..200).map(|number| format!("grep -r word{number} many")).collect();
    sandbox.run(&["check", &searches.join("; ")]).exits(ASK).prints("name a smaller folder");
}
