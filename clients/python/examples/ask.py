"""Ask a question and wait for the ruling: python ask.py"""

from forkdesk import Desk

with Desk() as desk:
    fork = desk.ask(
        "Drop the legacy column?",
        {"keep": "Keep it for one more release", "drop": "Drop it now"},
        recommended="keep",
    )
    while (fork := desk.wait(fork)).is_open:
        # The human made a remark, which decides nothing.
        fork = desk.revise(fork, context="Nothing has read the column since March.")
    if fork.ruling:
        print("Ruled:", *fork.ruling.choices, fork.ruling.words or "")
    else:
        print("It ended with no ruling:", fork.closed)
