"""Prints the licences of the crates that are built into the program, for its packages to carry."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

NAMES = ("license", "licence", "copying", "notice", "unlicense", "copyright")


def cargo(*arguments: str) -> str:
    return subprocess.run(
        ["cargo", *arguments, "--locked"], check=True, stdout=subprocess.PIPE, encoding="utf-8"
    ).stdout


def built_in() -> list[dict[str, Any]]:
    tree = cargo("tree", "--package", "forkdesk", "--edges", "normal,no-proc-macro", "--prefix", "none")
    used = {tuple(line.split()[:2]) for line in tree.splitlines()}
    known = json.loads(cargo("metadata", "--format-version", "1"))["packages"]
    return [crate for crate in known if crate["source"] and (crate["name"], f"v{crate['version']}") in used]


def texts_of(crate: dict[str, Any]) -> list[str]:
    """Looks in its folders too, since a crate that bundles a C library has that one's licence there."""
    files = sorted(Path(crate["manifest_path"]).parent.rglob("*"))
    named = [file for file in files if file.name.lower().startswith(NAMES) and file.suffix != ".rs" and file.is_file()]
    texts = [file.read_text(encoding="utf-8", errors="replace").strip() for file in named]
    return texts or [f"It has no licence file, and declares {crate['license']}. See {crate['repository']}."]


def main() -> None:
    crates_by_text = defaultdict(list)
    for crate in built_in():
        for text in dict.fromkeys(texts_of(crate)):
            crates_by_text[text].append(f"{crate['name']} {crate['version']}")
    sections = (f"{'=' * 80}\n{', '.join(crates)}\n\n{text}\n\n" for text, crates in crates_by_text.items())
    sys.stdout.buffer.write("".join(sections).encode())


if __name__ == "__main__":
    main()
