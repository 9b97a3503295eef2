//! `vetsh policy import`, tested by judging commands under what it makes. No command here is run.
#![allow(clippy::indexing_slicing, clippy::unwrap_used)]

mod common;

use common::{Ran, Run, Sandbox};
use serde_json::{Value, json};

const SAMPLES: [(&str, &str, &str); 5] = [
    ("claude", ".claude/settings.json", include_str!("fixtures/import/settings.json")),
    ("codex", ".codex/rules/default.rules", include_str!("fixtures/import/default.rules")),
    ("gemini", ".gemini/policies/mine.toml", include_str!("fixtures/import/gemini.toml")),
    ("opencode", ".config/opencode/opencode.json", include_str!("fixtures/import/opencode.json")),
    ("list", "list.txt", include_str!("fixtures/import/list.txt")),
];
const EFFECTS: [&str; 3] = ["allow", "ask", "deny"];

struct Import {
    sandbox: Sandbox,
    ran: Ran,
}

impl Import {
    fn of(format: &str, text: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("source", text);
        let ran = sandbox.run(&["policy", "import", format, "source", "--name", "imported"]);
        Self { sandbox, ran }
    }

    fn sample(format: &str) -> Self {
        Self::of(format, SAMPLES.iter().find(|sample| sample.0 == format).unwrap().2)
    }

    fn verdicts(&self, requests: &[Value]) -> Vec<String> {
        self.ran.exits(0);
        let input: String = requests.iter().map(|request| format!("{request}\n")).collect();
        let ran = self.sandbox.vetsh(&["check", "--batch", "--policy", "imported"]).ran_with_input(input);
        ran.exits(0).json_lines().iter().map(|line| line["decision"].as_str().unwrap().into()).collect()
    }

    /// Each request is a command, or JSON.
    #[track_caller]
    fn gives(&self, verdict: &str, requests: &[&str]) -> &Self {
        let parse = |text: &&str| serde_json::from_str(text).unwrap_or_else(|_| json!({ "command": text }));
        for (request, found) in requests.iter().zip(self.verdicts(&requests.iter().map(parse).collect::<Vec<_>>())) {
            assert_eq!(
                found,
                verdict,
                "{request}\n{}",
                self.sandbox.read(self.sandbox.config().join("policies/imported.toml"))
            );
        }
        self
    }
}

fn call(tool: &str, argument: &str, value: &str) -> String {
    let (server, tool) = tool.split_once('/').map_or((None, tool), |(server, tool)| (Some(server), tool));
    json!({ "server": server, "tool": tool, "arguments": { argument: value } }).to_string()
}

#[test]
fn claude_commands_keep_their_case_their_word_ends_and_their_order() {
    Import::sample("claude")
        .gives(
            "allow",
            &["npm run test", "npm run test -- x", "git branch -d x", "git add . x", "git log -3 --oneline"],
        )
        .gives("allow", &["just café", "deploy dev"])
        .gives("ask", &["npm run test:e2e", "NPM run test", "git add .secret", "just café x", "deploy staging"])
        .gives("ask", &["timeout 5 ship", "ship", "shredder", "npm run test > out", "npm run test && ship", "ls"])
        .gives("deny", &["deploy eu --prod", "true && deploy 'eu' --prod", "shred x", "cat sub/private/key"]);
}

#[test]
fn claude_paths_domains_and_servers_reach_only_their_own_tools() {
    let fetch = |url| call("WebFetch", "url", url);
    Import::sample("claude")
        .gives("allow", &[&call("Write", "file_path", "src/a/b.rs"), &fetch("https://docs.rs/serde")])
        .gives("allow", &[&call("tracker/search", "q", "x"), &call("forge/list_issues", "q", "x")])
        .gives("ask", &[&call("Write", "file_path", "docs/a.md"), &call("forge/merge", "q", "x"), "deploy x > src/a"])
        .gives("ask", &[&fetch("https://docs.rs.example.com/"), &fetch("https://docs.rs:1@example.com/")])
        .gives("deny", &[&call("Read", "file_path", "private/a"), &call("Edit", "file_path", "private/a")])
        .gives("deny", &[&call("tracker/close_ticket", "id", "7"), &call("Agent", "subagent_type", "Explore")]);
}

#[test]
fn codex_alternatives_and_the_strictest_match_are_kept() {
    let import = Import::sample("codex");
    import
        .gives("allow", &["deploy plan x", "deploy status", "ship it", "report > out.txt"])
        .gives("ask", &["deploy apply", "ship publish", "ship retract 1", "notify all hands", "report > other.txt"])
        .gives("deny", &["ship wipe"]);
    import.sandbox.run(&["check", "--policy", "imported", "ship wipe"]).prints("Use \"ship retract\".");
}

#[test]
fn gemini_priorities_decide_between_rules() {
    Import::sample("gemini")
        .gives("allow", &["ship status", "deploy dev", &call("tracker/search", "q", "x")])
        .gives("ask", &["ship publish", "notify x", "deploy dev > out", &call("write_file", "file_path", "a.rs")])
        .gives("deny", &["deploy prod", "deploy live now", &call("write_file", "file_path", "Cargo.lock")]);
}

#[test]
fn opencode_gives_the_last_match_the_last_word() {
    let edit = |path| call("edit", "filePath", path);
    Import::sample("opencode")
        .gives("allow", &["ship", "ship it", "report café", &edit("src/a.rs"), &call("tracker/search", "q", "x")])
        .gives("ask", &["notify x", "report", &edit("/srv/a.rs")])
        .gives("deny", &["ship publish-all", &edit("gen.rs"), &edit("gen/deep/er/a.rs"), &edit("gen/a.rs")])
        .gives("deny", &[&call("tracker/close_ticket", "id", "7")]);
}

#[test]
fn a_deny_for_all_commands_with_exceptions_becomes_the_default() {
    let rule = |resource, effect| json!({ "action": "shell", "resource": resource, "effect": effect });
    let source = json!({ "permissions": [rule("*", "deny"), rule("ship *", "allow")] });
    Import::of("opencode", &source.to_string()).gives("allow", &["ship it"]).gives("deny", &["report", "ship; report"]);
}

#[test]
fn an_ask_for_a_wrapper_is_not_lifted_by_an_allow_for_what_it_wraps() {
    let source = r#"{"permission": {"bash": {"pytest *": "allow", "uv *": "ask", "uv sync": "allow"}}}"#;
    Import::of("opencode", source).gives("allow", &["pytest"]).gives("ask", &["uv run pytest"]);
}

#[test]
fn a_rule_that_cannot_be_read_takes_the_overlapping_allows_with_it() {
    let rule = |keys| format!("[[rule]]\ntoolName = 'run_shell_command'\npriority = 1\n{keys}\n");
    let source = rule("commandPrefix = 'ship'\ndecision = 'allow'")
        + &rule("argsPattern = '\"dir_path\":\"/'\ndecision = 'deny'");
    let import = Import::of("gemini", &source);
    import.gives("ask", &["ship it"]).ran.prints("allow ship\n").prints("it now asks");
}

#[test]
fn a_list_takes_its_effects_from_headings_lines_or_the_option() {
    Import::sample("list")
        .gives("allow", &["ship status -v", "report café"])
        .gives("ask", &["ship publish", "ship statuses", "Ship status"])
        .gives("deny", &["SHIP wipe", "deploy eu --prod"]);
    Import::of("list", "allow: ship *\n[deny]\nship wipe\t# careful\nship purge:*")
        .gives("deny", &["ship wipe", "ship purge", "ship purge all", "ship purge:all"]);
    let bare = Import::of("list", "# ours\nship\n");
    bare.ran.exits(1).complains("source:2").complains("--as allow");
    bare.sandbox.run(&["policy", "import", "list", "source", "--as", "Deny"]).exits(0);
    bare.sandbox.run(&["check", "--policy", "list", "ship it"]).exits(4);
}

/// Draws lists of overlapping rules, and compares vetsh's verdicts with those of each agent's own precedence.
#[test]
fn no_verdict_is_looser_than_the_source() {
    const PREFIXES: [&str; 7] = ["", "ship", "ship it", "ship it now", "ship -f", "ship ./", "report"];
    const COMMANDS: [&str; 11] = [
        "ship",
        "ship it",
        "ship it now",
        "ship items",
        "ship -f",
        "ship -F",
        "ship ./",
        "ship ./a",
        "Ship it",
        "report x",
        "other",
    ];
    let mut state = 1_usize;
    let mut draw = |below: usize| {
        state = (state * 1103 + 12345) % 65521;
        state % below
    };
    let mut allowed = 0;
    for format in ["opencode", "gemini", "claude"].repeat(25) {
        let rules: Vec<_> = (0..=draw(6)).map(|_| (PREFIXES[draw(7)], [0, 0, 1, 2][draw(4)], draw(3))).collect();
        let import = Import::of(format, &source(format, &rules));
        for (command, verdict) in
            COMMANDS.iter().zip(import.verdicts(&COMMANDS.map(|command| json!({ "command": command }))))
        {
            let fits = |prefix: &str| prefix.is_empty() || format!("{command} ").starts_with(&format!("{prefix} "));
            let mut matching = rules.iter().filter(|rule| fits(rule.0));
            let winner = match format {
                "opencode" => matching.next_back(),
                "gemini" => matching.max_by_key(|(_, effect, priority)| (priority, effect)),
                _ => matching.max_by_key(|(_, effect, _)| effect),
            };
            let strictness = EFFECTS.iter().position(|effect| *effect == verdict).unwrap();
            assert!(strictness >= winner.map_or(1, |rule| rule.1), "{format} {rules:?}: {command} is {verdict}");
            allowed += usize::from(strictness == 0);
        }
    }
    assert!(allowed > 100, "refusing everything is no import: {allowed}");
}

/// Rules of a prefix, an effect and a priority, in an agent's format.
fn source(format: &str, rules: &[(&str, usize, usize)]) -> String {
    let pattern = |prefix: &str| format!("{prefix} *").trim().to_owned();
    let opencode = |(prefix, effect, _): &(&str, usize, usize)| json!({"action": "shell", "resource": pattern(prefix), "effect": EFFECTS[*effect]});
    let gemini = |(prefix, effect, priority): &(&str, usize, usize)| {
        let prefix = if prefix.is_empty() { String::new() } else { format!("commandPrefix = '{prefix}'") };
        let decision = ["allow", "ask_user", "deny"][*effect];
        format!("[[rule]]\ntoolName = 'run_shell_command'\ndecision = '{decision}'\npriority = {priority}\n{prefix}\n")
    };
    let claude = |effect| {
        rules
            .iter()
            .filter(|rule| rule.1 == effect)
            .map(|rule| format!("Bash({})", pattern(rule.0)))
            .collect::<Vec<_>>()
    };
    match format {
        "opencode" => json!({ "permissions": rules.iter().map(opencode).collect::<Vec<_>>() }).to_string(),
        "gemini" => rules.iter().map(gemini).collect(),
        _ => json!({ "permissions": { "allow": claude(0), "ask": claude(1), "deny": claude(2) } }).to_string(),
    }
}

#[test]
fn what_is_not_carried_over_is_listed_with_its_line_and_reason() {
    let claude = Import::sample("claude").ran;
    claude.prints("source:11: allow Bash(timeout:*)\n    it would allow nothing");
    claude.prints("allow Write(docs/**)").prints("allow Monitor").prints("additionalDirectories");
    Import::sample("codex").ran.prints("source:11: allow notify all hands").prints("host_executable");
    Import::sample("gemini").ran.prints("allow notify\n    it holds in some modes");
    Import::sample("opencode").ran.prints("allow bash notify *\n    it never applies: `ask bash *` overrides it");
}

#[test]
fn with_no_path_the_agents_usual_place_is_read() {
    for (format, place, text) in &SAMPLES[..4] {
        let sandbox = Sandbox::new();
        sandbox.run(&["policy", "import", format]).exits(1).complains("name the file to import");
        sandbox.write(sandbox.home.join(place), text);
        sandbox.run(&["policy", "import", format]).exits(0).prints(&format!("vetsh policy use {format}"));
        sandbox.run(&["policy", "import", format]).exits(1).complains("already a policy");
    }
}

#[test]
fn a_file_as_people_save_it_gives_the_same_policy() {
    for (format, _, text) in SAMPLES {
        let policy = |text: &str| {
            let sandbox = Sandbox::new();
            sandbox.write("source", text);
            sandbox.run(&["policy", "import", format, "source", "--print"]).exits(0).stdout.clone()
        };
        let commented = text.replacen("{\n", "{ // ours\n /* all */", 1).replace("\n  }\n}", "\n  },\n}");
        let shouted = text.replace("\"allow\"", "\"ALLOW\"").replace("[deny]", "[Deny]");
        for saved in [format!("\u{feff}{text}"), text.replace('\n', "\r\n"), text.trim_end().into(), commented, shouted]
        {
            assert_eq!(policy(&saved), policy(text), "{saved}");
        }
    }
}

#[test]
fn a_fault_names_its_line_and_stores_nothing() {
    for (format, text, cause) in [
        ("claude", "{\"permissions\": {\n\"deny\": [\"Bash(ship\"]}}", "`Tool` or `Tool(pattern)`"),
        ("claude", "{\"permissions\": {\"deny\": [],\n\"deny\": []}}", "given twice"),
        ("codex", "prefix_rule(pattern=['a'])\nfor x in y: pass", "runs no Starlark"),
        ("codex", "\nprefix_rule(pattern=['a'], decison='forbidden')", "`decison` is not an argument"),
        ("gemini", "[[rule]]\ncommandprefix = 'a'", "did you mean `commandPrefix`"),
        (
            "gemini",
            "\n[[rule]]\ntoolName = 'sh'\ncommandPrefix = 'a'\ndecision = 'deny'\npriority = 1",
            "run_shell_command",
        ),
        ("list", "[allow]\n[denied]\nship", "the only headings"),
        ("list", "[allow]\nBlocked commands:\nship", "the only headings"),
        ("list", "[allow]\nblock: ship", "the only headings"),
        ("list", "[allow]\nDeny list\nship", "would be allowed"),
        ("list", "[allow]\n## Denied\nship", "would be allowed"),
        ("list", "[deny]\n1. ship", "without a bullet"),
        ("list", "[deny]\n* ship", "without a bullet"),
        ("list", "[deny]\n$ ship it", "prompt"),
        ("list", "[deny]\nship it,", "comma"),
        ("list", "[deny]\nBash(ship it:*)", "an agent's rule"),
        ("list", "[deny]\n^ship", "no regexes"),
        ("list", "[deny]\n- ship", "without a bullet"),
        ("list", "[deny]\n\"ship it\"", "without a bullet or quotes"),
        ("opencode", "{\"permission\":\n{\"bash\": \"never\"}}", "`allow`, `ask` or `deny`"),
    ] {
        let import = Import::of(format, text);
        import.ran.exits(1).complains("source:2").complains(cause);
        assert!(!import.sandbox.config().join("policies/imported.toml").exists());
    }
}

#[test]
fn a_no_break_space_is_a_space_in_a_list_and_pointed_out_in_an_agents_rule() {
    Import::of("list", "deny: ship\u{a0}* --prod").gives("deny", &["ship eu --prod"]);
    Import::of("claude", "{\"permissions\": {\"deny\": [\"Bash(ship\u{a0}it)\"]}}").ran.prints("no-break space");
}

#[test]
fn an_allow_for_a_program_that_can_also_wrap_is_kept() {
    Import::of("list", "allow: npm").gives("allow", &["npm install"]).gives("ask", &["npm exec ship"]);
}

#[test]
fn imported_text_stays_text() {
    let hostile = "ship \"\"\" ''' \u{1b}[2J\n[[allow]]\nall = true";
    let rules =
        json!({ "allow": ["Bash(ship 'x' --token=hunter2hunter2 \u{1b}[2J:*)"], "deny": [format!("Bash({hostile})")] });
    let import = Import::of("claude", &json!({ "permissions": rules }).to_string());
    import.gives("ask", &["other"]).gives("deny", &[hostile]);
    assert!(!import.ran.stdout.contains('\u{1b}') && !import.ran.stdout.contains("hunter2"), "{}", import.ran.stdout);
}

#[test]
fn a_deny_with_exceptions_is_not_left_to_a_default_that_inherited_allows_beat() {
    let sandbox = Sandbox::new();
    sandbox.write("source", r#"{"permission": {"edit": {"*": "deny", "docs/*": "allow"}}}"#);
    sandbox.run(&["policy", "import", "opencode", "source", "--extends", "standard"]).exits(0).prints("docs/*");
    let edit = json!({ "tool": "edit", "arguments": { "filePath": "src/a" } }).to_string();
    let checked = sandbox.vetsh(&["check", "--batch", "--policy", "opencode"]).ran_with_input(edit);
    assert_eq!(checked.json_lines().first().map(|verdict| &verdict["decision"]), Some(&json!("deny")));
}

#[test]
fn an_allow_does_not_follow_an_option_into_another_directory() {
    let claude = r#"{"permissions": {"allow": ["Bash(git log:*)", "Bash(git status)", "Bash(git -C api diff:*)"]}}"#;
    let codex = "prefix_rule(pattern=['git', ['log', 'status']])\nprefix_rule(pattern=['git', '-C', 'api', 'diff'])";
    for (format, source) in [("claude", claude), ("codex", codex)] {
        Import::of(format, source)
            .gives("allow", &["git log -3", "git status", "timeout 5 git log", "git -C api diff"])
            .gives("ask", &["git -C ../other log", "git -C ../other status", "env -C ../other git status"]);
    }
}

#[test]
fn claude_whole_tools_mean_what_they_do_there() {
    let source = json!({ "permissions": { "allow": ["Edit", "LSP", "Bash(ship:*)"], "deny": ["Read", "Monitor"] } });
    let edit = |path| call("Edit", "file_path", path);
    Import::of("claude", &source.to_string())
        .gives("allow", &["ship it", &edit("src/a.rs"), &edit(".claude/worktrees/fix/a.rs")])
        .gives("ask", &[&edit(".husky/pre-commit"), &edit("api/.npmrc"), &edit(".claude/commands/a.md")])
        .gives("deny", &[&call("LSP", "filePath", "a.rs"), &call("Monitor", "command", "ship it")]);
}

#[test]
fn claude_sandbox_paths_become_rules_on_commands() {
    let filesystem = json!({ "denyRead": ["/srv", "private"], "allowRead": ["/srv/www", "."], "denyWrite": ["gen"] });
    let sandbox = json!({ "enabled": true, "filesystem": filesystem, "network": {} });
    let import = Import::of("claude", &json!({ "permissions": { "allow": ["Bash"] }, "sandbox": sandbox }).to_string());
    import
        .gives("allow", &["cat /srv/www/a", "cat gen/a"])
        .gives("deny", &["cat /srv/a", "cat private/a", "touch gen/a"]);
    import.ran.prints("sandbox.network");
}

#[test]
fn gemini_rules_reach_subagents_and_renamed_tools() {
    let rule = |tools, decision, priority| {
        format!("[[rule]]\ntoolName = {tools}\ndecision = '{decision}'\npriority = {priority}\n")
    };
    let source = rule("['invoke_agent', 'grep_search']", "allow", 1)
        + &rule("['investigator', 'search_file_content']", "deny", 2);
    Import::of("gemini", &source)
        .gives("allow", &[&call("invoke_agent", "agent_name", "helper")])
        .gives("deny", &[&call("invoke_agent", "agent_name", "investigator"), &call("grep_search", "pattern", "a")]);
}

#[test]
fn opencode_still_asks_outside_the_workspace() {
    for (rest, outside) in [("", "ask"), (r#""*": "ask","#, "ask"), (r#""external_directory": "allow","#, "allow")] {
        let source = format!(r#"{{"permission": {{{rest} "bash": {{"cat *": "allow"}}}}}}"#);
        Import::of("opencode", &source).gives("allow", &["cat a 2>/dev/null"]).gives(outside, &["cat /srv/a"]);
    }
}
