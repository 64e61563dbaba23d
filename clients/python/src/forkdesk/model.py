"""What the desk returns. Codes are plain strings and unknown fields are ignored, so a newer desk still works."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

Json = dict[str, Any]
T = TypeVar("T")


def _read(kind: type[T], raw: Json, /, **parsed: Any) -> T:
    known = {each.name for each in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: value for name, value in raw.items() if name in known} | parsed)


@dataclass(frozen=True)
class Action:
    """A tool call."""

    tool: str
    input: Any

    def to_json(self) -> Json:
        return {"tool": self.tool, "input": self.input}


@dataclass(frozen=True)
class Attachment:
    """A file at the desk. `Desk.save` fetches it."""

    name: str
    media_type: str
    hash: str
    size: int


@dataclass(frozen=True)
class Comment:
    """The human's `words` about the text in `quote`."""

    #: `context`, `action` or an attachment's name.
    on: str
    line: int
    words: str
    quote: str = ""


def _enclosed(raw: Json) -> Json:
    return {
        "comments": [_read(Comment, each) for each in raw.get("comments", [])],
        "attachments": [_read(Attachment, each) for each in raw.get("attachments", [])],
    }


@dataclass(frozen=True)
class Ruling:
    id: str
    choices: list[str]
    #: `operator`, `standing`, `defaulted` or `delegated`.
    authority: str
    by: str
    at: int
    #: How to read this ruling.
    note: str = ""
    words: str | None = None
    #: The human's edit of the call. The grant covers only this.
    action: Action | None = None
    supersedes: str | None = None
    #: For an answer "as before": the earlier decision's id, and what it said.
    cites: str | None = None
    citation: str | None = None
    #: For a question that a Huginn mind owns: its `state`, with a `receipt` or a `reason`.
    delivery: Json | None = None
    #: What the human filled in the form with.
    values: Json | None = None
    comments: list[Comment] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)

    @classmethod
    def read(cls, raw: Json) -> "Ruling":
        return _read(cls, raw, action=_read(Action, raw["action"]) if raw.get("action") else None, **_enclosed(raw))


@dataclass(frozen=True)
class Remark:
    by: str
    human: bool
    words: str
    seq: int
    comments: list[Comment] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)

    @classmethod
    def read(cls, raw: Json) -> "Remark":
        return _read(cls, raw, **_enclosed(raw))


@dataclass(frozen=True)
class Closed:
    #: `withdrawn`, `expired`, `declined`, `duplicate`, `answered_elsewhere`, `settled` or `in_its_mind`.
    how: str
    by: str
    reason: str = ""
    #: The fork to look at instead.
    see: str | None = None
    #: The precedent that answers it.
    settled_by: str | None = None


@dataclass(frozen=True)
class Grant:
    lapses_at: int
    redeemed_at: int | None = None


@dataclass(frozen=True)
class Precedent:
    """An earlier ruling: evidence of what the human wants, which gives no permission."""

    id: str
    title: str
    origin: str
    choices: list[str] = field(default_factory=list)
    words: str | None = None
    authority: str | None = None
    fork: str | None = None
    superseded_by: str | None = None
    in_force: bool = True
    #: Whether it seems to settle the very question that was asked.
    strong: bool = False
    raw: Json = field(default_factory=dict, repr=False)
    values: Json | None = None

    @classmethod
    def read(cls, raw: Json) -> "Precedent":
        return _read(cls, raw, raw=raw)


@dataclass(frozen=True)
class Fork:
    id: str
    kind: str
    #: `open`, `ruled`, `withdrawn` or `expired`.
    status: str
    title: str
    seq: int
    action: Action | None
    ruling: Ruling | None
    grant: Grant | None
    closed: Closed | None
    remarks: list[Remark]
    #: Every field, as the desk sent it.
    raw: Json = field(repr=False)
    key: str | None = None
    #: Related earlier rulings. Only `ask` fills this.
    precedents: list[Precedent] = field(default_factory=list)
    #: Rulings that a Huginn mind refused. They are not in force.
    refused: list[Ruling] = field(default_factory=list)
    #: The retry key that this client raised it with, which its receipt must name. `key` is the desk's word.
    sent_key: str | None = field(default=None, repr=False, compare=False)

    @classmethod
    def read(cls, raw: Json, sent_key: str | None = None) -> "Fork":
        return _read(
            cls,
            raw,
            action=_read(Action, raw["action"]) if raw.get("action") else None,
            ruling=Ruling.read(raw["ruling"]) if raw.get("ruling") else None,
            grant=_read(Grant, raw["grant"]) if raw.get("grant") else None,
            closed=_read(Closed, raw["closed"]) if raw.get("closed") else None,
            remarks=[Remark.read(remark) for remark in raw["remarks"]],
            refused=[Ruling.read(ruling) for ruling in raw.get("refused", [])],
            raw=raw,
            sent_key=sent_key,
        )

    @property
    def is_open(self) -> bool:
        return self.status == "open"

    @property
    def remark(self) -> Remark | None:
        """The human's remark, if it is the last thing that happened to this fork."""
        return next((each for each in self.remarks if each.human and each.seq == self.seq), None)

    @property
    def allowed_action(self) -> Action | None:
        """The call that the ruling allows, with the human's edit if there is one. Redeem it before making it."""
        if self.grant and self.ruling and self.ruling.choices == ["allow"]:
            return self.ruling.action or self.action
        return None


@dataclass(frozen=True)
class News:
    """What others did to your forks. Each item comes with its fork's id."""

    cursor: int
    more: bool
    rulings: list[tuple[str, Ruling]]
    remarks: list[tuple[str, Remark]]
    closed: list[tuple[str, Closed]]
    #: Rulings that a Huginn mind refused, and that are no longer in force.
    refused: list[tuple[str, Ruling]]
    #: The ids of the forks that you withdrew as settled, and that a human wants to rule on after all.
    reopened: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, raw: Json) -> "News":
        return _read(
            cls,
            raw,
            rulings=[(item["fork"], Ruling.read(item)) for item in raw["rulings"]],
            remarks=[(item["fork"], Remark.read(item)) for item in raw["remarks"]],
            closed=[(item["fork"], _read(Closed, item)) for item in raw["closed"]],
            refused=[(item["fork"], Ruling.read(item)) for item in raw.get("refused", [])],
            reopened=[item["fork"] for item in raw.get("reopened", [])],
        )
