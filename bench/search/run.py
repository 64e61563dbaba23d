"""Prints how well precedent is found, with and without the model. docs/search.md has the method."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parents[1] / "tests/e2e"))
from desk import BINARY, Desk, eventually  # noqa: E402

PARTS = {"dev": "development", "held": "held out"}
UNSETTLED = {"far": "another subject", "near": "a neighbouring subject"}


def rows(path):
    return [line.split("\t") for line in path.read_text().splitlines() if line and not line.startswith("#")]


@contextmanager
def agent_at_a_new_desk(model):
    config = "[limits]\nrequests_per_second = 0\nopen_forks_per_agent = 0\n"
    with tempfile.TemporaryDirectory() as folder:
        if model:
            (Path(folder) / "data").mkdir(mode=0o700)
            (Path(folder) / "data/model").symlink_to(model.resolve())
        with closing(Desk(folder, config)) as desk:
            desk.claim()
            yield desk.agent("bench")


def wait_for_the_index(agent, model):
    eventually(lambda: agent("precedent.search", query="")["pending"] == 0, seconds=1800)
    assert agent("precedent.search", query="")["method"] == ("hybrid" if model else "full_text")


def offered(agent, title):
    """What a raise returns. It is paced, since a burst of raises goes by full text."""
    time.sleep(0.1)
    options = [{"label": "yes", "text": "Yes"}, {"label": "no", "text": "No"}]
    raised = agent("fork.raise", title=title, options=options)
    agent("fork.withdraw", id=raised["fork"]["id"], reason="Measured")
    return raised["precedents"]


def share(outcomes):
    outcomes = list(outcomes)
    return f"{sum(outcomes)}/{len(outcomes)}"


def is_among(hits, names):
    return any(name in hit["source"] for hit in hits for name in names.split("|"))


def measure_records(data, model):
    own = rows(HERE / "questions.tsv")
    sets = {"given": rows(data / "precedent-queries.tsv")}
    sets |= {label: [row[1:] for row in own if row[0] == part] for part, label in PARTS.items()}
    with agent_at_a_new_desk(model) as agent:
        started, times = time.monotonic(), []
        for folder in sorted((data / "adr").iterdir()):
            subprocess.run([BINARY, "import", folder], env=agent.env, check=True, capture_output=True)
        wait_for_the_index(agent, model)
        yield "Seconds to import and index", f"{time.monotonic() - started:.0f}"

        def search(agent, question):
            started = time.monotonic()
            hits = agent("precedent.search", query=question, limit=3)["precedents"]
            times.append(time.monotonic() - started)
            return hits

        for door, ask in {"Search": search, "Raise": offered}.items():
            for label, questions in sets.items():
                asked = [(ask(agent, question), names) for question, names in questions]
                settled = [(hits, names) for hits, names in asked if names not in UNSETTLED]
                yield f"{door}, {label}: in the top three", share(is_among(h[:3], names) for h, names in settled)
                for kind, subject in UNSETTLED.items():
                    if silent := [not hits for hits, names in asked if names == kind]:
                        yield f"{door}, {label}: nothing for {subject}", share(silent)
        yield "Median milliseconds for a search", f"{statistics.median(times) * 1000:.0f}"


def measure_repeats(model):
    repeats = rows(HERE / "repeats.tsv")
    with agent_at_a_new_desk(model) as agent:
        for _, title, *_ in repeats:
            agent.desk.human.rule(agent.ask(title), "keep")
        wait_for_the_index(agent, model)
        for part, label in PARTS.items():
            ruled = [row[1:] for row in repeats if row[0] == part]
            again = [(row[0], offered(agent, title)) for row in ruled for title in row[1:3]]
            misses = [offered(agent, title) for row in ruled for title in row[3:]]
            first = [hits[0] if hits and hits[0]["title"] == title else {} for title, hits in again]
            yield f"Asked again, {label}: offered first", share(map(bool, first))
            yield f"Asked again, {label}: strong", share(bool(hit.get("strong")) for hit in first)
            yield f"Near miss, {label}: wrongly strong", share(any(h.get("strong") for h in hits) for hits in misses)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with adr/*/ and precedent-queries.tsv")
    parser.add_argument("--model", type=Path, default=os.environ.get("FORKDESK_MODEL_DIR", "target/model"))
    args = parser.parse_args()
    fetch = [BINARY, "model", "fetch"]
    if not (args.model / "model.safetensors").exists():
        parser.error(f"there is no model; run: FORKDESK_MODEL_DIR={args.model} {' '.join(fetch)}")
    plain, hybrid = (dict([*measure_records(args.data, at), *measure_repeats(at)]) for at in (None, args.model))
    print("| | Full text | With the model |\n|---|---|---|")
    for name in plain:
        print(f"| {name} | {plain[name]} | {hybrid[name]} |")


if __name__ == "__main__":
    main()
