"""After a plain `vetsh setup`, commands are confined and their losses saved. All stays in the scratch home."""

import json
import subprocess
from dataclasses import replace

from recipes import HOME, RECIPES, WORK, put
from scenario import text_of
from terminal import Terminal

AGENTS = ("claude", "gemini", "opencode", "pi", "copilot")
BARRED = "sh barred.sh"
PROGRAMS = ("bash", "sh", "python3", "rm", "cd", "pwd", "grep")
GEMINI_RULES = f"""
[[rule]]
toolName = "run_shell_command"
commandPrefix = {json.dumps(PROGRAMS)}
decision = "allow"
priority = 100

[[rule]]
toolName = "run_shell_command"
commandPrefix = "{BARRED}"
decision = "deny"
priority = 200
"""


def recipe(name):
    """The agent with a deny rule of its own. Gemini CLI and OpenCode also run only the programs on a list."""
    plain = RECIPES[name]
    files, arguments = json.loads(json.dumps(plain.files)), plain.arguments
    if name == "claude":
        files[".claude/settings.json"]["permissions"] = {"deny": [f"Bash({BARRED})"]}
    elif name == "gemini":
        files[".gemini/policies/own.toml"] = GEMINI_RULES
        arguments = [word.replace("yolo", "auto_edit") for word in arguments]
    elif name == "opencode":
        listed = {"*": "deny", **{f"{program} *": "allow" for program in PROGRAMS}, BARRED: "deny"}
        files[".config/opencode/opencode.json"]["permission"] = {"*": "allow", "bash": listed}
    elif name == "copilot":
        arguments = [*arguments, "--deny-tool", "shell(sh)"]
    return replace(plain, files=files, arguments=arguments)


def reading(name, path):
    return {
        "claude": ("Read", {"file_path": str(path)}),
        "gemini": ("read_file", {"file_path": str(path)}),
        "opencode": ("read", {"filePath": str(path)}),
        "pi": ("read", {"path": str(path)}),
        "copilot": ("view", {"path": str(path)}),
    }[name]


def overwriting(name, agent, path):
    if name == "copilot":  # its `create` refuses a file that exists
        return "edit", {"path": str(WORK / path), "old_str": "draft", "new_str": "text"}
    return agent.write(path)


def undo(path):
    Terminal(["vetsh", "undo", "--yes", path], {}).attend()


def script(name, agent):
    put("project/build.sh", "echo built > inside.txt\necho x > ~/outside.txt\n")
    put("project/clean.sh", "rm notes.txt\n")
    put("project/barred.sh", "echo x > barred.txt\n")
    for path in ("notes.txt", "draft.txt"):
        put(f"project/{path}", "draft")
    levels = []

    def shell(text, level):
        levels.append((text, level))
        return agent.shell(text)

    read = yield shell("""python3 -c 'print("it'"'"'s", 6 * 7)' | grep 2""", "sealed")
    assert "it's 42" in read and "vetsh:" not in read, f"inline code: {read}"

    read = yield shell("bash build.sh", "work")
    assert text_of(WORK / "inside.txt") == "built\n" and not (HOME / "outside.txt").exists(), f"a script: {read}"
    assert "vetsh: stopped: write ~/outside.txt" in read and "vetsh-needs" in read, f"the reason: {read}"

    read = yield shell("bash clean.sh", "work")
    assert not (WORK / "notes.txt").exists(), f"a script that deletes: {read}"
    undo("notes.txt")
    assert text_of(WORK / "notes.txt") == "draft", "undo after a command"

    yield reading(name, WORK / "draft.txt")
    read = yield overwriting(name, agent, "draft.txt")
    assert text_of(WORK / "draft.txt") == "text", f"the edit tool: {read}"
    undo("draft.txt")
    assert text_of(WORK / "draft.txt") == "draft", "undo after the edit tool"

    if name != "pi":  # it has no rules
        read = yield shell(BARRED, None)
        assert not (WORK / "barred.txt").exists(), f"the agent's own deny rule: {read}"

    yield shell("cd inner && python3 -c 1", "sealed")
    read = yield shell("pwd", "none")
    assert ("project/inner" in read) == (name == "claude"), f"the directory: {read}"
    check_records(levels)


def check_records(levels):
    events = [json.loads(line) for line in text_of(HOME / ".local/state/vetsh/audit.jsonl").splitlines()]
    requests = [e for e in events if e["event"] == "tool.request" and e["tool"] == "shell" and not e.get("nested")]
    dispatches = [event for event in events if event["event"] == "tool.dispatch"]
    level_of = {event["call_id"]: event["confinement"] for event in dispatches}
    logged = [(request["arguments"]["command"], level_of.get(request["call_id"])) for request in requests]
    assert logged == levels and len(level_of) == len(dispatches), f"the log has {logged}"
    doctor = subprocess.run(["vetsh", "doctor"], capture_output=True, text=True, check=False)
    assert doctor.returncode == 0 and "unconfined" not in doctor.stdout, doctor.stdout
