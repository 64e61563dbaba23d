"""Seeded questions cut from real prose, so that search has the work that it has in use."""

import functools
import random
import re
from pathlib import Path
from typing import Any

TEXT_BYTES = 528
FEWEST_WORDS = 5000
# Titles of one slice would soon run out, and each would be found whole in another question's context.
TITLE_SLICES, SLICE_WORDS = 4, 3
MOST_PRECEDENTS = 750
OPTIONS = [{"label": "keep", "text": "Keep it as it is"}, {"label": "drop", "text": "Change it now"}]
MARKUP = re.compile(r"^```.*?^```|<!--.*?-->|\]\([^)]*\)|\w+://\S+|<[^>\n]*>|[\[\]`*#|<>]", re.DOTALL | re.MULTILINE)


@functools.cache
def read_prose(folder: Path) -> tuple[list[str], list[str]]:
    """The words of a folder's Markdown, with their punctuation and without."""
    text = "\n".join(path.read_text(errors="ignore") for path in sorted(folder.rglob("*.md")))
    prose = [word for word in MARKUP.sub(" ", text).split() if word.isprintable() and re.search(r"[^\W_]", word)]
    bare = re.findall(r"[^\W\d_]+(?:['-][^\W\d_]+)*", " ".join(prose))
    if len(bare) < FEWEST_WORDS:
        raise ValueError(f"{folder} has {len(bare):,} words of Markdown, and {FEWEST_WORDS:,} are needed")
    return prose, bare


class Corpus:
    def __init__(self, folder: Path) -> None:
        self.random = random.Random(7)
        self.prose, self.bare = read_prose(folder)
        self.precedents: list[list[str]] = []
        self.seen: set[str] = set()

    def slice(self, words: list[str], count: int) -> list[str]:
        start = self.random.randrange(len(words) - count)
        return words[start : start + count]

    def is_new(self, words: list[str]) -> bool:
        """Notes a title. The same words in another order or case are not new."""
        known = len(self.seen)
        self.seen.add(" ".join(sorted({word.lower() for word in words})))
        return len(self.seen) > known

    def reworded(self) -> str:
        """A title that differs by its last word from an early ruling's."""
        while not self.is_new(words := self.random.choice(self.precedents)[:-1] + self.slice(self.bare, 1)):
            pass
        return question(words)

    def title(self, is_to_be_ruled: bool = False) -> str:
        """No two are the same, and one in four rewords an early ruling's."""
        if self.precedents and self.random.random() < 0.25:
            return self.reworded()
        while not self.is_new(words := [w for _ in range(TITLE_SLICES) for w in self.slice(self.bare, SLICE_WORDS)]):
            pass
        if is_to_be_ruled and len(self.precedents) < MOST_PRECEDENTS:
            self.precedents.append(words)
        return question(words)

    def text(self, size: int = TEXT_BYTES) -> str:
        """Up to `size` bytes, in whole words."""
        cut = " ".join(self.slice(self.prose, size // 3)).encode()[: size + 1]
        return cut.decode(errors="ignore").rsplit(" ", 1)[0]

    def line(self) -> str:
        return " ".join(self.slice(self.bare, 12)) + "."

    def fork(self, is_to_be_ruled: bool = False) -> dict[str, Any]:
        title = self.title(is_to_be_ruled)
        return {"title": title, "context": self.text(), "options": OPTIONS, "key": f"k{len(self.seen)}"}


def question(words: list[str]) -> str:
    title = " ".join(words)
    return f"{title[0].upper()}{title[1:]}?"
