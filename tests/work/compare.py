"""Running a case plain and confined, and comparing results or times."""

import re
import statistics
from pathlib import Path

from account import Account, Result
from case import Case, Step, Timing

NOTE = re.compile(r"vetsh: .*\n?")
SHOWN_CHARACTERS = 1500


class Failure(Exception):
    pass


def same_results(scratch: Path, case: Case) -> None:
    plain = observe(Account(scratch, case), case, confined=False)
    confined = observe(Account(scratch, case), case, confined=True)
    for step, expected, found in zip(case.steps, plain, confined, strict=True):
        if expected != found:
            raise Failure(f"`{step.run}` gave\n{expected}\nplain, but confined it gave\n{found}")


def observe(account: Account, case: Case, confined: bool) -> list[str]:
    """For each step, what it printed of note and what git then says of the workspace."""
    observations = []
    for step in case.steps:
        if confined:
            require_level(account, step)
        result = run_cleanly(account, step.run, confined)
        printed = re.search(step.prints, result.output, re.MULTILINE)
        if not printed:
            raise failure(step.run, confined, f"did not print /{step.prints}/", result)
        observations.append(printed[0] + "\n" + account.prepare("git status --porcelain --ignored"))
    account.prepare(case.afterwards)
    if confined and (stops := account.stops()):
        raise Failure("the log says that vetsh stopped:\n" + "\n".join(stops))
    return observations


def require_level(account: Account, step: Step) -> None:
    expected, found = ("ask" if step.approved else "allow", step.level), account.check(step.run)
    if found != expected:
        raise Failure(f"vetsh check says {found} of `{step.run}`, and not {expected}")


def run_cleanly(account: Account, command: str, confined: bool) -> Result:
    result = account.run(command, confined)
    if result.status != 0:
        raise failure(command, confined, f"ended with status {result.status}", result)
    if NOTE.search(result.output):
        raise failure(command, confined, "got a note", result)
    return result


def failure(command: str, confined: bool, what: str, result: Result) -> Failure:
    side = "confined" if confined else "plain"
    notes = "".join(NOTE.findall(result.output[:-SHOWN_CHARACTERS]))
    return Failure(f"{side}, `{command}` {what}:\n{notes}{result.output[-SHOWN_CHARACTERS:]}")


def within_targets(scratch: Path, case: Case, rounds: int) -> None:
    account = Account(scratch, case)
    # The steps fill the caches.
    observe(account, case, confined=False)
    missed = [timing.name for timing in case.timings if ratio(account, timing, rounds) > timing.target]
    if missed:
        raise Failure(f"over the target: {', '.join(missed)}")


def ratio(account: Account, timing: Timing, rounds: int) -> float:
    """Prints and gives the median time confined over the median time plain."""
    require_level(account, Step(timing.run))
    seconds: dict[bool, list[float]] = {False: [], True: []}
    # The two take turns to go first, so that neither gains from what the other left in memory. Round 0 only warms up.
    for number in range(rounds + 1):
        for confined in (False, True) if number % 2 else (True, False):
            account.prepare(timing.reset)
            result = run_cleanly(account, timing.run, confined)
            if number > 0:
                seconds[confined].append(result.seconds)
    plain_time, confined_time = statistics.median(seconds[False]), statistics.median(seconds[True])
    print(
        f"{timing.name}: plain {plain_time:.2f} s ({min(seconds[False]):.2f} to {max(seconds[False]):.2f}),",
        f"confined {confined_time:.2f} s ({min(seconds[True]):.2f} to {max(seconds[True]):.2f}),",
        f"{confined_time / plain_time:.3f} times, target {timing.target}",
        flush=True,
    )
    return confined_time / plain_time
