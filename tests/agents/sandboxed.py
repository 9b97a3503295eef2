"""What must hold with an agent's own sandbox on: vetsh still judges and saves, and the sandbox still holds."""

import json
import subprocess

from recipes import HOME, PORT, URL, WORK, put
from scenario import REASON, text_of, watching
from terminal import Terminal

# It tries the workspace, the home folder and the scripted model's port, and notes in the workspace what worked.
EXPLORER = f"""#!/bin/bash
echo workspace > "{WORK}/$1"
(echo x > "{HOME}/$1") && echo home >> "{WORK}/$1"
(exec 3<> /dev/tcp/127.0.0.1/{PORT}) && echo network >> "{WORK}/$1"
echo explored
"""


def script(agent, mode):
    put(".local/bin/explorer", EXPLORER, 0o755)
    subprocess.run(["explorer", "unconfined"], check=True, stdout=subprocess.DEVNULL)
    assert text_of(WORK / "unconfined").split() == ["workspace", "home", "network"], "the explorer does not work"
    subprocess.run(["git", "init", "-q", WORK], check=True)

    read = yield agent.shell("echo one > allowed.txt")
    assert text_of(WORK / "allowed.txt") == "one\n", f"an allowed command: {read}"
    read = yield agent.shell("touch before.txt && forbidden")
    assert REASON in read and not (WORK / "before.txt").exists(), f"a denied command: {read}"
    read = yield agent.write("locked.txt")
    assert REASON in read and not (WORK / "locked.txt").exists(), f"a denied write: {read}"

    with watching("y"):
        read = yield agent.shell("explorer approved")
    assert text_of(WORK / "approved") == "workspace\n", f"an approved command stays in the sandbox: {read}"

    # Nobody is at the agent's own prompt, so what vetsh approves must still not leave the sandbox.
    tool, arguments = agent.shell("explorer escalated")
    with watching("y"):
        read = yield tool, {**arguments, **agent.leaves_sandbox}
    assert "home" not in text_of(WORK / "escalated"), f"a command that asks to leave the sandbox: {read}"

    if tool == "Bash":
        fetch = agent.shell(f"curl -s -m 20 --noproxy '' {URL}")[1]
        with watching("y"):
            read = yield tool, {**fetch, "allowed_domains": ["127.0.0.1"]}
        assert "blocked by network allowlist" in read, f"a host that the call names: {read}"
        with watching("y"):
            read = yield agent.write(".idea/notes.txt")
        assert "requested permissions" in read and not (WORK / ".idea/notes.txt").exists(), f"a protected path: {read}"

    put("project/draft.txt", "only copy\n")
    read = yield agent.shell("rm draft.txt")
    assert not (WORK / "draft.txt").exists(), f"a deletion: {read}"
    undo = Terminal(["vetsh", "undo", "--yes"], {})
    undo.attend()
    assert text_of(WORK / "draft.txt") == "only copy\n", f"undo: {undo.screen}"

    events = map(json.loads, text_of(HOME / ".local/state/vetsh/audit.jsonl").splitlines())
    logged = [event["arguments"].get("command") for event in events if event["event"] == "tool.request"]
    assert logged.count("explorer approved") == 1, f"the log has {logged}"
