"""A graph that asks a question in one node and for approval in the next: python with_langgraph.py"""

import uuid
from typing import TypedDict

from forkdesk import Desk
from forkdesk.langgraph import approve, ask, invoke
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph


class State(TypedDict, total=False):
    env: str | None
    outcome: str


def choose(state: State) -> State:
    ruling = ask("Where does this release go?", {"staging": "Staging first", "prod": "Straight to production"}).ruling
    return {"env": ruling.choices[0] if ruling and ruling.choices else None}


def deploy(state: State) -> State:
    verdict = approve("deploy", {"env": state["env"]})
    return {"outcome": f"Deployed to {verdict.action.input['env']}" if verdict.action else verdict.message}


builder = StateGraph(State).add_node(choose).add_node(deploy).add_edge(START, "choose")
builder.add_conditional_edges("choose", lambda state: "deploy" if state["env"] else END)
graph = builder.compile(checkpointer=InMemorySaver())

if __name__ == "__main__":
    with Desk() as desk:
        result = invoke(desk, graph, {"env": None}, {"configurable": {"thread_id": uuid.uuid4().hex}})
    print(result.get("outcome", "Nothing was chosen"))
