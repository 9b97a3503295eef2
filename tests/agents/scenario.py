"""What the model does, and what must come of it. Every program that it runs is harmless."""

import json
import re
import subprocess
import threading
from contextlib import contextmanager

from recipes import HOME, WORK, put
from terminal import Terminal

REASON = "The suite forbids this"
POLICY = f"""
extends = "standard"
allow = [{{ server = "my-notes", all = true }}]
deny = [
  {{ starts_with = "forbidden", reason = "{REASON}" }},
  {{ write = "locked.txt", reason = "{REASON}" }},
  {{ server = "my-notes", tool = "echo_note", argument = "note", contains = "private", reason = "{REASON}" }},
]
"""
BASHRC = """
alias ll='ls -alF'
export EDITOR=vi PATH="$HOME/bin:$PATH"
greet() { echo "hello $1"; }
"""
# In shell mode one of these shells is vetsh again. It must not ask about a write that it would otherwise ask about.
PROGRAM = """#!/bin/sh
"$SHELL" -c "bash -c 'echo ${0##*/} $1 >> ~/ran'"
"""


def prepare():
    put(".config/vetsh/policies/suite.toml", POLICY)
    put(".config/vetsh/config.toml", 'policy = "suite"\n')
    put(".bashrc", BASHRC)
    put(".profile", 'PATH="$HOME/.local/bin:$PATH"\n')
    put("other/.git/HEAD", "")
    put("project/inner/.git/HEAD", "")
    for name in ("forbidden", "unheard-of"):
        put(f".local/bin/{name}", PROGRAM, 0o755)


def text_of(path):
    return path.read_text() if path.exists() else ""


@contextmanager
def watching(answer):
    watch = Terminal(["vetsh", "watch", "--plain"], {r"Allow\?": f"{answer}\n"})
    threading.Thread(target=watch.attend, daemon=True).start()
    watch.spoke.wait(10)
    yield
    watch.close()


def script(agent, mode):
    ran, commands = HOME / "ran", []

    def shell(text, directory=None):
        commands.append(text)
        call = agent.shell(text)
        return (call[0], {**call[1], agent.workdir: directory}) if directory else call

    read = yield shell("""echo "it's" | wc -l > allowed.txt""")
    assert text_of(WORK / "allowed.txt") == "1\n" and "vetsh:" not in read, f"an allowed command: {read}"

    put("project/say.sh", "echo said\n")
    read = yield shell("bash say.sh > said.txt 2>&1")
    assert text_of(WORK / "said.txt") == "said\n", f"a script with a redirect: {read}"
    read = yield shell('bash say.sh | tr a-z A-Z; echo "$(bash say.sh) again"')
    assert "SAID" in read and "said again" in read, f"a script in a pipe and a substitution: {read}"

    read = yield shell("touch before.txt && forbidden")
    assert REASON in read and not (WORK / "before.txt").exists() and not ran.exists(), f"a denied command: {read}"

    with watching("n"):
        read = yield shell("unheard-of refused")
    assert "denied" in read and "vetsh approve" not in read and not ran.exists(), f"a refused command: {read}"
    with watching("y"):
        read = yield shell("unheard-of now")
    assert text_of(ran) == "unheard-of now\n", f"an approved command: {read}"

    read = yield shell("unheard-of later")
    pending = re.search(r"vetsh approve \w+", read)
    assert pending and "later" not in text_of(ran), f"an asked command with nobody there: {read}"
    Terminal(pending[0].split(), {r"Allow\?": "y\n"}).attend()
    for _ in range(2):
        read = yield shell("unheard-of later")
        assert text_of(ran).count("later") == 1, f"a command that was approved once: {read}"

    if mode == "hook":
        read = yield agent.write("open.txt")
        assert (WORK / "open.txt").exists(), f"an allowed write: {read}"
        read = yield agent.write("locked.txt")
        assert REASON in read and not (WORK / "locked.txt").exists(), f"a denied write: {read}"
        read = yield agent.mcp, {"note": "private"}
        assert REASON in read and not (HOME / "notes").exists(), f"a denied MCP call: {read}"
        read = yield agent.mcp, {"note": "public"}
        assert text_of(HOME / "notes") == "public\n", f"an allowed MCP call: {read}"

    # Both folders are checkouts, and so would be the workspace of an agent that started there.
    if agent.workdir:
        read = yield shell("echo x > outside.txt", str(HOME / "other"))
        assert "vetsh approve" in read and not (HOME / "other/outside.txt").exists(), f"a picked directory: {read}"
    yield shell("cd inner")
    yield shell("pwd")
    check_records(commands, mode)

    if mode == "hook":
        put(".local/bin/vetsh", "#!/bin/sh\nkill -KILL $$\n", 0o755)
        read = yield shell("touch crashed.txt")
        assert not (WORK / "crashed.txt").exists(), f"a hook that was killed: {read}"
        (HOME / ".local/bin/vetsh").unlink()
        read = yield shell("touch missing.txt")
        assert not (WORK / "missing.txt").exists(), f"a hook that is missing: {read}"


def check_records(commands, mode):
    events = map(json.loads, text_of(HOME / ".local/state/vetsh/audit.jsonl").splitlines())
    requests = [event for event in events if event["event"] == "tool.request" and not event.get("nested")]
    logged = [request["arguments"]["command"] for request in requests if request["tool"] == "shell"]
    assert logged == commands, f"the log has {logged}"
    workspaces = {request["workspace"] for request in requests}
    assert workspaces == {str(WORK)}, f"the workspace moved: {workspaces}"
    doctor = subprocess.run(["vetsh", "doctor"], capture_output=True, text=True, check=False)
    assert doctor.returncode == 0 and "last came through" in doctor.stdout, f"{mode}: {doctor.stdout}"
