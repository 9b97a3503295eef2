"""An unprivileged user with a new home folder, who exists only in this process's mount namespace."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from case import Case

USER = 4242
REPOSITORY = Path(__file__).resolve().parents[2]
# How this machine reaches its registries and finds its toolchains. They are matched in upper case.
PASSED_ON = [
    "*_PROXY", "*CERT*", "*_CA_BUNDLE", "*_CAINFO", "*REGISTRY*", "CARGO_REGISTRIES_*_INDEX", "*INDEX_URL",
    "UV_DEFAULT_INDEX", "GOPROXY", "GOSUMDB", "RUSTUP_HOME", "JAVA_HOME", "VETSH_LANDLOCK_ABI",
]  # fmt: skip
# Confined code cannot read most of these. A tool that trips over one shows that its description lacks a need.
HOME_FILES = {
    "~/.gitconfig": "[user]\nname = dev\nemail = dev@example.com\n",
    "~/.aws/credentials": "[default]\n",
    "~/.cargo/credentials.toml": '[registries.example]\ntoken = "dummy"\n',
    "~/.docker/config.json": "{}\n",
    "~/.git-credentials": "https://dev:dummy@example.com\n",
    "~/.netrc": "machine example.com login dev password dummy\n",
    "~/.npmrc": "fund=false\naudit=false\n",
    "~/.ssh/id_rsa": "dummy\n",
}
COMMON_FILES = {".gitignore": "node_modules/\ndist/\nbuild/\ntarget/\n.venv/\n__pycache__/\n*.egg-info/\n.env\n*.log\n"}


@dataclass
class Result:
    status: int
    output: str
    seconds: float


def enter(scratch: Path, vetsh: Path, case: Case) -> None:
    """Adds the user to this namespace, and gives it a new /tmp. What the run needs from the old one is copied."""
    scratch.chmod(0o755)
    (scratch / "bin").mkdir()
    shutil.copy(vetsh, scratch / "bin/vetsh")
    if case.copies_repository:
        archive = ["git", "-c", f"safe.directory={REPOSITORY}", "archive", "-o", f"{scratch}/source.tar", "HEAD"]
        subprocess.run(archive, cwd=REPOSITORY, check=True)
    entries = {"passwd": f"dev:x:{USER}:{USER}::{scratch}/dev:/bin/bash\n", "group": f"dev:x:{USER}:\n"}
    for name, entry in entries.items():
        (scratch / name).write_text(entry + Path("/etc", name).read_text())
        subprocess.run(["mount", "--bind", scratch / name, f"/etc/{name}"], check=True)
    (scratch / "tmp").mkdir()
    (scratch / "tmp").chmod(0o1777)
    os.chdir("/")
    subprocess.run(["mount", "--bind", scratch / "tmp", "/tmp"], check=True)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


class Account:
    """Making one wipes what the last one left, so that the plain and the confined run see the same paths."""

    def __init__(self, scratch: Path, case: Case) -> None:
        self.home, self.vetsh = scratch / "dev", str(scratch / "bin/vetsh")
        self.workspace = self.home / "project"
        subprocess.run(["find", scratch / "tmp", "-mindepth", "1", "-delete"], check=True)
        shutil.rmtree(self.home, ignore_errors=True)
        self.workspace.mkdir(parents=True)

        self.port = str(free_port())
        self.env = {
            name: value for name, value in os.environ.items() if any(fnmatch(name.upper(), it) for it in PASSED_ON)
        }
        self.env |= {"HOME": str(self.home), "USER": "dev", "SHELL": "/bin/bash", "LANG": "C.UTF-8", "NO_COLOR": "1"}
        self.env |= {"PATH": f"{self.home}/.local/bin:{os.environ['PATH']}", "PORT": self.port}
        self.env |= {name: self.with_port(value) for name, value in case.env.items()}

        for name, text in (HOME_FILES | COMMON_FILES | case.files).items():
            self.put(name, text)
        if case.copies_repository:
            subprocess.run(["tar", "xf", scratch / "source.tar", "-C", self.workspace], check=True)
        subprocess.run(["chown", "-R", f"{USER}:{USER}", self.home], check=True)
        self.prepare("git init -qb main; git add -A; git commit -qm start")
        self.prepare(case.setup)

    def with_port(self, text: str) -> str:
        """vetsh could not tell where `$PORT` in a command leads."""
        return text.replace("@PORT@", self.port)

    def put(self, name: str, text: str) -> None:
        path = self.home / name.removeprefix("~/") if name.startswith("~/") else self.workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o700 if text.startswith("#!") else 0o600)

    def prepare(self, script: str) -> str:
        result = self.start("/bin/bash", "-ec", script)
        if result.status != 0:
            raise RuntimeError(f"`{script}` failed:\n{result.output}")
        return result.output

    def run(self, command: str, confined: bool) -> Result:
        return self.start(self.vetsh if confined else "/bin/bash", "-c", self.with_port(command))

    def check(self, command: str) -> tuple[str, str]:
        """The decision on a command, and the level at which it would run."""
        answer = json.loads(self.start(self.vetsh, "check", "--json", self.with_port(command)).output)
        return answer["decision"], answer["confinement"]

    def stops(self) -> list[str]:
        """What the log says was stopped. It also holds what a background job tried, whose notes nobody reads."""
        lines = (self.home / ".local/state/vetsh/audit.jsonl").read_text().splitlines()
        events = [json.loads(line) for line in lines]
        return [f"{it['action']} {it['target']} ({it['rule']})" for it in events if it["event"] == "stopped"]

    def start(self, *argv: str) -> Result:
        # A file takes the output, since a background job would hold a pipe open.
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            os.fchown(output.fileno(), USER, USER)
            started = time.monotonic()
            status = subprocess.run(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self.workspace,
                env=self.env,
                user=USER,
                group=USER,
                extra_groups=[],
                start_new_session=True,
                check=False,
            ).returncode
            seconds = time.monotonic() - started
            output.seek(0)
            return Result(status, output.read(), seconds)
