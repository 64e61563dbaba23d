"""What a hook costs as a whole process, against starting a program that does nothing."""

import json
import shutil
import time
from collections import defaultdict
from statistics import median

from harness import HOOK, Session, is_silent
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


async def measure(bench: Bench) -> None:
    desk, true = await desk_with_the_model(bench, "desk", bench.rulings), shutil.which("true")
    assert true
    session, unwatched = Session(bench, desk, "watched"), Session(bench, desk, "unwatched")
    for each in [session, unwatched]:
        each.fire("UserPromptSubmit", prompt="Tidy the shop")
    session.watch()
    time.sleep(1)
    hooks: dict[str, list[float]] = defaultdict(list)
    floors: dict[str, list[float]] = defaultdict(list)

    def by_turns(label: str, session: Session, event: bytes, *flags: str) -> bytes:
        floors[label].append(timed(session.run, [true], event)[0])
        taken, reply = timed(session.run, [*HOOK, *flags], event)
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

    starts = {label: median(hooks[label]) / median(floors[label]) for label in hooks}
    table("The hook", "Measured", "`true`", "In starts of `true`")
    for label in hooks:
        row(label, with_p99(hooks[label]), f"{median(floors[label]):.2f} ms", f"{starts[label]:.1f}")
    bench.figures[Target.ALLOWING_HOOK] = starts[ALLOWED]
    bench.figures[Target.LATER_HOOK] = max(starts[AFTER_ALLOWED], starts[AFTER_UNASKED])
