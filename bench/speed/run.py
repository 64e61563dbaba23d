"""Prints the tables of docs/performance.md, which has the method. Linux only."""

import argparse
import importlib
import resource
import signal
import tempfile
from contextlib import ExitStack
from pathlib import Path

import uvloop
from corpus import read_prose
from rig import ROOT, Bench
from targets import Target, print_targets

# Each is a module with a `measure`.
PARTS = [
    "peer",
    "hooks",
    "interfaces",
    "phone",
    "weight",
    "sessions",
    "attachments",
    "landings",
    "appends",
    "parked",
    "scale",
    "pages",
    "model",
    "indexing",
    "postgres",
    "baseline",
]


async def main(parts: list[str], prose: Path, is_quick: bool) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    figures: dict[Target, float] = {}
    try:
        for part in parts:
            print(f"\n## {part.capitalize()}", flush=True)
            # Under target, since the system's temporary folder may be in memory.
            with tempfile.TemporaryDirectory(dir=ROOT / "target") as folder, ExitStack() as stack:
                await importlib.import_module(part).measure(Bench(Path(folder), stack, prose, is_quick, figures))
    finally:
        print_targets(figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS))
    parser.add_argument(
        "--prose", type=Path, default=ROOT / "docs", metavar="FOLDER", help="Markdown to cut the questions from"
    )
    parser.add_argument("--quick", action="store_true", help="try each part at a tiny size")
    given = parser.parse_args()
    try:
        print(f"The questions are cut from {len(read_prose(given.prose)[0]):,} words of prose.")
    except ValueError as error:
        parser.error(str(error))
    if given.quick:
        print("This is a quick run, so its figures mean nothing.")
    # So that the servers are stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    uvloop.run(main(given.only, given.prose, given.quick))
