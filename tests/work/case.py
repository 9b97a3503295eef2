"""The cases in `cases/`: small projects, and the commands that an agent would run in them."""

import shutil
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).resolve().with_name("cases")


@dataclass
class Step:
    """One command. It must succeed, plain and confined."""

    run: str
    # A regular expression. Both outputs must hold it, and what it matches must be the same in both.
    prints: str = ""
    # The level at which vetsh must say that it runs, so that no case passes by running unconfined.
    level: str = "work"
    # The policy asks about it, and the approver says yes. Any other command must pass unasked.
    approved: bool = False


@dataclass
class Timing:
    """A command that `--speed` times after the steps, and the most that confinement may multiply its time by."""

    name: str
    run: str
    target: float
    # Run plain before each round, and not timed.
    reset: str = ":"


@dataclass
class Case:
    name: str
    steps: list[Step]
    timings: list[Timing]
    # Programs on PATH, or absolute paths.
    tools: list[str] = field(default_factory=list)
    # Paths are from the workspace, or start with `~/`. A text that starts with `#!` is made executable.
    files: dict[str, str] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    # Run plain, after the files have been committed. It stands for what the user did before the agent came.
    setup: str = ":"
    # Run plain, after the steps. It stands for what the user does next, and must succeed.
    afterwards: str = ":"
    # The workspace starts as a copy of this repository's last commit.
    copies_repository: bool = False
    # It takes minutes, so it runs only when it is named.
    slow: bool = False

    def missing_tools(self) -> list[str]:
        return [tool for tool in self.tools if not (Path(tool).is_dir() and "/" in tool) and not shutil.which(tool)]


def load_all() -> dict[str, Case]:
    cases = {}
    for path in sorted(FOLDER.glob("*.toml")):
        for name, table in tomllib.loads(path.read_text()).items():
            steps = [Step(**step) for step in table.pop("steps")]
            timings = [Timing(**timing) for timing in table.pop("timings", [])]
            cases[name] = Case(name, steps, timings, **table)
    return cases
