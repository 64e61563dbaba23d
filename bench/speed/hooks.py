"""What a hook costs as a whole process, against starting a program that does nothing."""

import json
import shutil
import time
from collections import defaultdict
from statistics import median

from harness import Session, is_silent
from meaning import desk_with_the_model
from rig import Bench
from tables import row, table
from targets import Target
from timing import timed, with_p99

COMPOUND = "cargo test --lib 2>&1 | tail -20 && git add -A && git commit -m \"$(cat <<'EOF'\nFix\nEOF\n)\""
LARGE = "cat > notes.txt <<'EOF'\n" + "a line of some text\n" * 10_000 + "EOF"
ALLOWED = "A call that a rule allows"
AFTER_ALLOWED = "After that call"
AFTER_UNASKED = "After a call that needed no approval"


async def time_hooks(bench: Bench, rulings: int) -> dict[str, tuple[list[float], float]]:
    """Each hook's times, and their median in starts of `true`."""
    desk, true = await desk_with_the_model(bench, str(rulings), rulings), shutil.which("true")
    assert true
    session, unwatched = Session(bench, desk, f"watched{rulings}"), Session(bench, desk, f"alone{rulings}")
    for each in [session, unwatched]:
        each.fire("UserPromptSubmit", prompt="Tidy the shop")
    session.watch()
    time.sleep(1)
    hooks: dict[str, list[float]] = defaultdict(list)
    floors: dict[str, list[float]] = defaultdict(list)

    def by_turns(label: str, session: Session, event: bytes, *flags: str) -> bytes:
        floors[label].append(timed(session.run, [true], event)[0])
        taken, reply = timed(session.run, [*session.hook, *flags], event)
        hooks[label].append(taken)
        return reply

    def allow(label: str, command: str) -> None:
        reply = by_turns(label, session, session.event("PermissionRequest", command), "--timeout", "30")
        assert json.loads(reply)["hookSpecificOutput"]["decision"]["behavior"] == "allow"

    def allow_many(label: str, command: str) -> None:
        for _ in range(bench.samples):
            allow(label, command)
            session.fire("PostToolUse", command=command)

    desk.human("standing.add", scope={"effect": "allow", "agent": "bench", "tool": "Bash", "command": "make"})
    for number in range(bench.size(300, 3)):
        allow(ALLOWED, f"make part{number}")
        assert is_silent(by_turns(AFTER_ALLOWED, session, session.event("PostToolUse", f"make part{number}")))
        assert is_silent(by_turns(AFTER_UNASKED, session, session.event("PostToolUse")))
        assert is_silent(by_turns("The same, with no watcher", unwatched, unwatched.event("PostToolUse")))
    for each in [session, unwatched]:
        each.check_that_it_hears()
    desk.human("standing.add", scope={"effect": "allow", "pack": "everyday"})
    allow_many("A compound command that the everyday pack allows", COMPOUND)
    allow_many("A command of 200 KB", LARGE)
    rules = bench.size(200, 10)
    for number in range(rules):
        scope = {"effect": "deny" if number % 10 == 0 else "allow", "tool": "Bash", "command": f"tool{number} run"}
        desk.human("standing.add", scope=scope)
    allow_many(f"The compound command, among {rules} rules", COMPOUND)
    desk.stop()
    return {label: (times, median(times) / median(floors[label])) for label, times in hooks.items()}


async def measure(bench: Bench) -> None:
    usual, large = [await time_hooks(bench, rulings) for rulings in bench.sizes]
    table("The hook", *(head for size in bench.sizes for head in [f"{size:,} rulings", "In starts of `true`"]))
    for label in usual:
        row(
            label,
            *(cell for times, starts in [usual[label], large[label]] for cell in [with_p99(times), f"{starts:.1f}"]),
        )
    bench.figures[Target.ALLOWING_HOOK] = usual[ALLOWED][1]
    bench.figures[Target.LATER_HOOK] = max(usual[AFTER_ALLOWED][1], usual[AFTER_UNASKED][1])
