"""Seeded questions whose words are as unevenly common as a language's, so that search has real work to do."""

import itertools
import random
from typing import Any

TEXT_BYTES = 528
VOCABULARY = 20_000
OPTIONS = [{"label": "keep", "text": "Keep it as it is"}, {"label": "drop", "text": "Change it now"}]


class Corpus:
    def __init__(self) -> None:
        self.random = random.Random(7)
        syllables = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
        self.vocabulary = ["".join(self.random.choices(syllables, k=3)) for _ in range(VOCABULARY)]
        # Zipf's law, less the thirty commonest words, which search ignores.
        self.weights = list(itertools.accumulate(1 / rank for rank in range(31, VOCABULARY + 31)))
        self.asked: list[list[str]] = []
        self.titles: set[str] = set()

    def words(self, count: int) -> list[str]:
        return self.random.choices(self.vocabulary, cum_weights=self.weights, k=count)

    def title(self) -> str:
        """No two are the same. One in four changes a single word of an early one, and so has a precedent."""
        words = self.words(7)
        if self.asked and self.random.random() < 0.25:
            words[:6] = self.random.choice(self.asked)[:6]
        elif len(self.asked) < 750:
            self.asked.append(words)
        title = "Should we {} the {} {} for {} {} in {} {}?".format(*words)
        if title in self.titles:
            return self.title()
        self.titles.add(title)
        return title

    def text(self) -> str:
        return " ".join(self.words(TEXT_BYTES // 6))[:TEXT_BYTES]

    def fork(self) -> dict[str, Any]:
        title = self.title()
        return {"title": title, "context": self.text(), "options": OPTIONS, "key": f"k{len(self.titles)}"}
