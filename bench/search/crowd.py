"""Prints how well a desk's oldest rulings are found as later ones crowd in. docs/search.md has the method."""

import argparse
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from run import HERE, agent_at_a_new_desk, offered, rows, rule_on_each, share

sys.path.append(str(HERE.parent / "speed"))
from corpus import Corpus  # noqa: E402


def add_rulings(agent: Any, corpus: Corpus, count: int) -> None:
    def rule(title: str, words: str) -> None:
        agent.desk.human.rule(agent.ask(title), "keep", words=words)

    titles, words = [corpus.title() for _ in range(count)], [corpus.line() for _ in range(count)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(rule, titles, words))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prose", type=Path, help="Markdown to cut the later rulings from")
    parser.add_argument("--model", type=Path, default="target/model")
    parser.add_argument("--sizes", type=int, nargs="+", default=[0, 1000, 10_000, 100_000])
    given = parser.parse_args()
    rulings, corpus, added = rows(HERE / "rulings.tsv"), Corpus(given.prose), 0
    print("| Later rulings | Offered | In the first three |\n|---|---|---|")
    with agent_at_a_new_desk(given.model) as agent:
        rule_on_each(agent, rulings)
        for size in given.sizes:
            add_rulings(agent, corpus, size - added)
            added = size
            while (found := agent("precedent.search", query=""))["pending"] or found["method"] != "hybrid":
                time.sleep(5)
            asked = [(row[2], offered(agent, title, campaign=row[1])) for row in rulings for title in row[6:8]]
            places = [(title, [hit["title"] for hit in hits]) for title, hits in asked]
            shares = (share(title in titles[:first] for title, titles in places) for first in [10, 3])
            print(f"| {size:,} |", " | ".join(shares), "|", flush=True)


if __name__ == "__main__":
    main()
