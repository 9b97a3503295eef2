//! Push messages: to a real ntfy server on loopback, and to a program.
#![cfg(test)]

mod common;

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use common::skip::{Lack, skip};
use common::{Run, Running, Sandbox, VETSH, eventually};
use serde_json::{Value, json};

const TOPIC: &str = "a-secret-topic";

struct Ntfy {
    address: String,
    _server: Running,
}

impl Ntfy {
    /// Starts a server, and names its topic in the settings.
    fn start(sandbox: &Sandbox) -> Option<Self> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let Some(ntfy) = std::env::split_paths(&path).map(|folder| folder.join("ntfy")).find(|it| it.is_file()) else {
            skip(Lack::Tool("ntfy"));
            return None;
        };
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        // An empty file of settings keeps it from the machine's own, which may name other servers.
        let settings = sandbox.write("../ntfy.yml", "");
        let mut command = sandbox.command(ntfy);
        command.args(["serve", "--listen-http", &address, "--config"]).arg(settings);
        // The tests poll faster than it lets a visitor.
        command.args(["--visitor-request-limit-exempt-hosts", "127.0.0.1"]);
        let server = command.stdout(Stdio::null()).stderr(Stdio::null()).start();
        eventually("ntfy to listen", || TcpStream::connect(&address).ok());
        sandbox.settings(&format!("notify.ntfy = 'http://{address}/{TOPIC}'"));
        Some(Self { address, _server: server })
    }

    /// Waits until there are `count` messages, and gives all.
    #[track_caller]
    fn messages(&self, count: usize) -> Vec<Value> {
        let client: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        eventually("a message", || {
            let mut response = client.get(format!("http://{}/{TOPIC}/json?poll=1", self.address)).call().unwrap();
            at_least(count, &response.body_mut().read_to_string().unwrap())
        })
    }
}

fn at_least(count: usize, json_lines: &str) -> Option<Vec<Value>> {
    let messages = Vec::from_iter(json_lines.lines().filter_map(|line| serde_json::from_str(line).ok()));
    (messages.len() >= count).then_some(messages)
}

/// A sandbox whose `notify.program` has this body.
fn with_program(body: &str) -> Sandbox {
    let sandbox = Sandbox::with_mark();
    sandbox.stub("tell", body);
    sandbox.settings("notify.program = ['~/bin/tell', 'an argument']");
    sandbox
}

fn with_recorder() -> Sandbox {
    with_program(r#"cat >>"$HOME/told""#)
}

#[track_caller]
fn told(sandbox: &Sandbox, count: usize) -> Vec<Value> {
    eventually("a message", || at_least(count, &fs::read_to_string(sandbox.home.join("told")).ok()?))
}

#[test]
fn a_pending_request_reaches_ntfy_with_a_link_and_no_command() {
    let sandbox = Sandbox::with_mark();
    let Some(ntfy) = Ntfy::start(&sandbox) else { return };
    let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    sandbox.settings(&format!("web.url = 'https://desk.example'\nweb.listen = '{free}'"));
    let refusal = sandbox.run(&["-c", "mark confidential"]);
    let message = &ntfy.messages(1)[0];
    assert_eq!(message["title"], "vetsh: a request waits");
    assert_eq!(message["message"], "An agent left a request pending in project.");
    assert_eq!(message["click"], format!("https://desk.example/#request={}", refusal.request_id()));
    assert!(!message.to_string().contains("confidential"));
}

#[test]
fn a_waiting_request_is_told_beside_the_watcher_and_its_command_stays_text() {
    let sandbox = Sandbox::with_mark();
    let Some(ntfy) = Ntfy::start(&sandbox) else { return };
    sandbox.settings("notify.show_command = true");
    let watcher = sandbox.watch();
    let waiting = sandbox.vetsh(&["-c", "mark --password hunter2 \"é\\\\\" '@x\nurl = y'"]).start();
    let shown = "An agent waits for your answer in project.\nmark --password [redacted] \"é\\\\\" '@x\\nurl = y'";
    assert_eq!(ntfy.messages(1)[0]["message"], shown);
    watcher.answer("y");
    waiting.wait().exits(0);
}

#[test]
fn a_trial_says_what_came_of_it_and_never_shows_the_topic() {
    let sandbox = Sandbox::new();
    sandbox.run(&["notify"]).exits(1).complains("sets neither");
    let Some(ntfy) = Ntfy::start(&sandbox) else { return };
    sandbox.run(&["notify"]).exits(0).prints("Sent a test message by `notify.ntfy`");
    assert_eq!(ntfy.messages(1)[0]["title"], "vetsh: a test");

    let complaint_about = |url: String, cause: &str| {
        sandbox.write(sandbox.config().join("config.toml"), format!("notify.ntfy = '{url}'"));
        assert!(!sandbox.run(&["notify"]).exits(1).complains(cause).stderr.contains(TOPIC));
    };
    complaint_about(format!("http://{}/no/such/{TOPIC}", ntfy.address), "status 404");
    complaint_about(TOPIC.into(), "must be a topic's URL");
    complaint_about(format!("file:///{TOPIC}"), "must be a topic's URL");
    // Without a scheme it is https, which this server does not speak.
    complaint_about(format!("{}/{TOPIC}", ntfy.address), "curl: (35)");
}

#[cfg(target_os = "linux")]
#[test]
fn a_server_that_hangs_holds_up_nothing_and_no_process_shows_the_topic() {
    let (sandbox, server) = (Sandbox::with_mark(), TcpListener::bind("127.0.0.1:0").unwrap());
    let topic = format!("topic-{}", std::process::id());
    sandbox.settings(&format!("notify.ntfy = 'http://{}/{topic}'", server.local_addr().unwrap()));
    sandbox.run(&["-c", "mark a"]).exits(126);
    server.set_nonblocking(true).unwrap();
    let _unanswered = eventually("curl to connect", || server.accept().ok());
    let arguments = fs::read_dir("/proc").unwrap().flatten().filter_map(|it| fs::read(it.path().join("cmdline")).ok());
    assert!(!String::from_utf8_lossy(&arguments.flatten().collect::<Vec<u8>>()).contains(&topic));
    eventually("doctor to report it", || {
        sandbox.run(&["doctor"]).stdout.contains("more than 10 seconds").then_some(())
    });
}

#[test]
fn a_program_gets_the_message_as_json_and_in_variables() {
    let sandbox = with_program(r#"echo "$1|$VETSH_TITLE|$VETSH_MESSAGE" >"$HOME/words"; cat >>"$HOME/told""#);
    sandbox.run(&["-c", "mark a"]).exits(126);
    let (title, message) = ("vetsh: a request waits", "An agent left a request pending in project.");
    let whole = json!({"version": 1, "title": title, "message": message, "url": null, "pending": 1});
    assert_eq!(told(&sandbox, 1), [whole]);
    assert_eq!(sandbox.read("../words"), format!("an argument|{title}|{message}\n"));
}

#[test]
fn a_slow_program_holds_none_of_the_agent_s_pipes_and_is_ended() {
    let sandbox = with_program(r#"echo $$ >"$HOME/pid"; exec sleep 60"#);
    // The output is read to its end, on descriptor 7 too. So this returns only when no process holds the pipe.
    sandbox.command("/bin/sh").args(["-c", r#""$0" -c 'mark a' 7>&1"#, VETSH]).ran().exits(126);
    let read = || fs::read_to_string(sandbox.home.join("pid")).ok()?.strip_suffix('\n')?.parse().ok();
    let program = nix::unistd::Pid::from_raw(eventually("the program", read));
    let is_running = || nix::sys::signal::kill(program, None).is_ok();
    assert!(is_running());
    eventually("doctor to report it", || {
        sandbox.run(&["doctor"]).stdout.contains("more than 10 seconds").then_some(())
    });
    assert!(!is_running());
}

#[test]
fn retries_and_a_burst_make_few_messages_and_the_last_counts_all() {
    let sandbox = with_recorder();
    sandbox.run(&["-c", "mark first"]).exits(126);
    told(&sandbox, 1);
    let commands = (0..20).flat_map(|count| [format!("mark {count}"), "mark first".into()]);
    for running in Vec::from_iter(commands.map(|command| sandbox.vetsh(&["-c", &command]).start())) {
        running.wait().exits(126);
    }
    let has_all = |messages: &Vec<Value>| messages.last().unwrap()["title"] == "vetsh: 21 requests wait";
    let messages = eventually("the count of all", || Some(told(&sandbox, 2)).filter(has_all));
    assert!(messages.len() <= 3, "{messages:#?}");
}

#[test]
fn the_agent_s_own_prompt_is_told_of_and_what_the_policy_decides_is_not() {
    let sandbox = with_recorder();
    let hook = |command: &str| {
        let call = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}});
        sandbox.vetsh(&["hook", "claude"]).ran_with_input(call.to_string())
    };
    hook("ls").prints("allow");
    hook("vetsh approve 1").prints("deny");
    assert!(!sandbox.state().join("notify.json").exists());
    hook("mark a").prints("ask");
    assert_eq!(told(&sandbox, 1)[0]["message"], "claude asks at its own prompt in project.");
}
