from typing import TypedDict

from forkdesk import Desk
from forkdesk.langgraph import approve, ask, invoke
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from support import background, card, cards, every_fork, example


class State(TypedDict, total=False):
    first: object
    second: object
    third: object


def run(**nodes):
    builder = StateGraph(State)
    for name, node in nodes.items():
        builder.add_node(f"{name}_node", lambda _, name=name, node=node: {name: node()}).add_edge(START, f"{name}_node")
    graph = builder.compile(checkpointer=InMemorySaver())
    return background(invoke, Desk(), graph, {"first": None}, {"configurable": {"thread_id": "t1"}})


def test_the_example(human):
    output = example("with_langgraph.py")
    human.rule(card(human), "prod")
    human.rule(card(human), "allow", action={"tool": "deploy", "input": {"env": "dev"}})
    assert output() == "Deployed to dev\n"
    assert len(every_fork(human)) == 2


def test_parallel_nodes_are_seen_together_and_a_foreign_interrupt_is_handed_back(human):
    result = run(
        first=lambda: ask("Which?", {"a": "A", "b": "B"}).ruling.words,
        second=lambda: approve("deploy", {}).message,
        third=lambda: interrupt({"mine": True}),
    )
    question, approval = cards(human, 2)
    human.rule(question, words="Neither")
    human.rule(approval, "deny", words="Later")
    assert result()["first"] == "Neither" and "Later" in result()["second"]
    assert [pause.value for pause in result()["__interrupt__"]] == [{"mine": True}]


def test_the_same_call_twice_in_a_node_needs_two_rulings(human):
    result = run(first=lambda: [bool(approve("deploy", {})) for _ in range(2)])
    human.rule(card(human), "allow")
    human.rule(card(human), "deny")
    assert result()["first"] == [True, False]
