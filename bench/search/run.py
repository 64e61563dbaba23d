"""Prints how well precedent is found, with and without the model. docs/search.md has the method."""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parents[1] / "tests/e2e"))
from desk import BINARY, Desk, eventually  # noqa: E402

PARTS = {"dev": "development", "held": "held out"}
MORE = {"home-assistant": "dev", "operate-first": "dev", "tanf": "held", "sylius": "held"}
UNSETTLED = {"far": "another subject", "near": "a neighbouring subject"}


def rows(path):
    return [line.split("\t") for line in path.read_text().splitlines() if line and not line.startswith("#")]


@contextmanager
def agent_at_a_new_desk(model):
    config = "[limits]\nrequests_per_second = 0\nopen_forks_per_agent = 0\ndaily_megabytes_per_agent = 0\n"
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


def offered(agent, title, **fields):
    """What a raise returns."""
    options = [{"label": "yes", "text": "Yes"}, {"label": "no", "text": "No"}]
    raised = agent("fork.raise", title=title, options=options, **fields)
    agent("fork.withdraw", id=raised["fork"]["id"], reason="Measured")
    return raised["precedents"]


def searched(agent, question):
    return agent("precedent.search", query=question)["precedents"]


def share(outcomes):
    outcomes = list(outcomes)
    return f"{sum(outcomes)}/{len(outcomes)}"


def is_among(hits, names):
    return any(name in hit["source"] for hit in hits for name in names.split("|"))


def measure_records(folders, sets, model):
    """`sets` has, under each label, questions with the records that settle them."""
    with agent_at_a_new_desk(model) as agent:
        for folder in folders:
            subprocess.run([BINARY, "import", folder], env=agent.env, check=True, capture_output=True)
        wait_for_the_index(agent, model)
        for label, questions in sets.items():
            asked = [(offered(agent, question), names) for question, names in questions]
            settled = [(hits, names) for hits, names in asked if names not in UNSETTLED]
            yield f"Records, {label}: offered", share(is_among(hits, names) for hits, names in settled)
            yield f"Records, {label}: in the first three", share(is_among(hits[:3], names) for hits, names in settled)
            for kind, subject in UNSETTLED.items():
                silent = [not hits for hits, names in asked if names == kind]
                yield f"Records, {label}: nothing for {subject}", share(silent)
            found = [is_among(searched(agent, q)[:3], names) for q, names in questions if names not in UNSETTLED]
            yield f"Records, {label}: in a search's first three", share(found)


def rule_on_each(agent, rulings):
    for _, campaign, title, texts, pick, words, *_ in rulings:
        options = [{"label": str(number), "text": text} for number, text in enumerate(texts.split(" | "))]
        label = next(option["label"] for option in options if option["text"] == pick)
        agent.desk.human.rule(agent.ask(title, options=options, campaign=campaign), label, words=words)


def measure_rulings(model):
    rulings = rows(HERE / "rulings.tsv")
    with agent_at_a_new_desk(model) as agent:
        rule_on_each(agent, rulings)
        wait_for_the_index(agent, model)
        for part, label in PARTS.items():
            ruled = [row[1:] for row in rulings if row[0] == part]
            again = [(row[1], offered(agent, title, campaign=row[0])) for row in ruled for title in row[5:7]]
            places = [(title, [hit["title"] for hit in hits]) for title, hits in again]
            yield f"Rulings, {label}: offered", share(title in titles for title, titles in places)
            yield f"Rulings, {label}: in the first three", share(title in titles[:3] for title, titles in places)
            unrelated = [offered(agent, row[8], campaign=row[0]) for row in ruled]
            yield f"Rulings, {label}: nothing for another matter in the project", share(not hits for hits in unrelated)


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


def measure(data, more, model):
    first = rows(HERE / "questions.tsv") + rows(data / "precedent-queries.tsv")
    yield from measure_records(sorted((data / "adr").iterdir()), {"first set": first}, model)
    questions = rows(HERE / "more-questions.tsv")
    sets = {label: [row[1:] for row in questions if MORE[row[0]] == part] for part, label in PARTS.items()}
    yield from measure_records([more / name for name in MORE], sets, model)
    yield from measure_rulings(model)
    yield from measure_repeats(model)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with adr/*/ and precedent-queries.tsv")
    parser.add_argument("more", type=Path, help=f"a folder with the records of {', '.join(MORE)}")
    parser.add_argument("--model", type=Path, default=os.environ.get("FORKDESK_MODEL_DIR", "target/model"))
    args = parser.parse_args()
    fetch = [BINARY, "model", "fetch"]
    if not (args.model / "model.safetensors").exists():
        parser.error(f"there is no model; run: FORKDESK_MODEL_DIR={args.model} {' '.join(fetch)}")
    plain, hybrid = (dict(measure(args.data, args.more, model)) for model in (None, args.model))
    print("| | Full text | With the model |\n|---|---|---|")
    for name in plain:
        print(f"| {name} | {plain[name]} | {hybrid[name]} |")


if __name__ == "__main__":
    main()
