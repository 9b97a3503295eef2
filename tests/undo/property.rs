//! Random file commands, then undo, give back every file.

use std::collections::HashSet;

use fastrand::Rng;

use crate::common::Sandbox;
use crate::{Snapshot, listed, prepare, snapshot};

const SEEDS: u64 = 120;
/// A name is always a file's or always a folder's, since undo deletes nothing to make room.
const FOLDERS: [&str; 4] = ["d", "d/e", "g", "h"];
const NAMES: [&str; 4] = ["a", "b.txt", "c.txt", "'x y'"];

fn file(random: &mut Rng) -> String {
    format!("{}/{}", random.choice([".", "d", "d/e", "g"]).unwrap(), random.choice(NAMES).unwrap())
}

fn step(random: &mut Rng) -> String {
    let (one, other, text) = (file(random), file(random), random.u32(..));
    let (folder, other_folder) = (random.choice(FOLDERS).unwrap(), random.choice(FOLDERS).unwrap());
    match random.u8(..20) {
        0 => format!("rm {one}"),
        1 => format!("rm -r {folder}"),
        2 => format!("rm {folder}/*.txt"),
        3 => format!("echo {text} > {one}"),
        4 => format!("sort {one} > {other}"),
        5 => format!("sed -i s/^/{text}/ {one}"),
        6 => format!("cp {one} {other}"),
        7 => format!("cp {folder}/*.txt {other_folder}/"),
        8 => format!("cp -r {folder}/. {other_folder}"),
        9 | 10 => format!("mv {one} {other}"),
        11 => format!("mv {one} {folder}/"),
        12 => format!("mv {folder} {other_folder}"),
        13 => format!("mv {folder} ../away{text}"),
        14 => format!("ln -sfr {one} {other}"),
        15 => format!("find {folder} -name '*.txt' -delete"),
        16 => format!("find {folder} -type f -print0 | xargs -0 truncate -s 1"),
        17 => format!("for f in {folder}/*.txt; do mv \"$f\" {one}; done"),
        18 => format!("(cd {folder} && : > a)"),
        _ => format!("mkdir -p {folder}"),
    }
}

fn sandbox(random: &mut Rng) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.settings("policy = 'allow-all'");
    let mut script = "mkdir -p d/e g; ln -s ../a g/c.txt".to_owned();
    for number in 0..12 {
        let (file, mode) = (file(random), random.choice([600, 644, 755]).unwrap());
        script += &format!("; echo original {number} > {file}; chmod {mode} {file}");
    }
    prepare(&sandbox, &script);
    sandbox
}

/// A file that was only renamed is no loss, and stays under its new name. Any other must be back in its place.
fn check(before: &Snapshot, after: &Snapshot, undone: &Snapshot, context: &str) {
    let elsewhere = after.iter().filter(|(path, _)| !before.contains_key(*path));
    let renamed: HashSet<_> = elsewhere.filter_map(|(path, _)| undone.get(path)).collect();
    for (path, file) in before {
        let is_back = undone.get(path) == Some(file);
        assert!(is_back || (context.contains("mv ") && renamed.contains(file)), "{context} lost {path:?}");
    }
    assert!(after.keys().all(|path| undone.contains_key(path)), "{context}: undo deleted a file");
}

#[test]
fn one_request_of_several_commands_is_undone() {
    let mut destructive = 0;
    for seed in 0..SEEDS {
        let mut random = Rng::with_seed(seed);
        let sandbox = sandbox(&mut random);
        let command = Vec::from_iter((0..random.u8(1..6)).map(|_| step(&mut random))).join("; ");
        let before = snapshot(&sandbox);
        sandbox.run(&["-c", &command]);
        let after = snapshot(&sandbox);
        destructive += u64::from(sandbox.run(&["undo", "--yes"]).status.success());
        check(&before, &after, &snapshot(&sandbox), &format!("seed {seed}: {command}"));
    }
    assert!(destructive > SEEDS / 2);
}

#[test]
fn several_requests_are_undone_from_the_last_to_the_first() {
    for seed in 0..SEEDS / 4 {
        let mut random = Rng::with_seed(seed);
        let sandbox = sandbox(&mut random);
        let steps = std::iter::repeat_with(|| step(&mut random)).filter(|step| !step.contains("mv "));
        let (commands, before) = (Vec::from_iter(steps.take(6)), snapshot(&sandbox));
        for command in &commands {
            sandbox.run(&["-c", command]);
        }
        let after = snapshot(&sandbox);
        for request in listed(&sandbox) {
            sandbox.run(&["undo", "--yes", request["id"].as_str().unwrap(), "."]);
        }
        check(&before, &after, &snapshot(&sandbox), &format!("seed {seed}: {commands:?}"));
    }
}
