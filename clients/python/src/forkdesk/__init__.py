"""Bring an agent's decisions and tool calls to a human at a forkdesk desk."""

from .client import AsyncDesk, Desk
from .errors import ForkdeskError, Garbled, NotConnected, Refused, Unproved, Unreachable
from .gate import Call, Gate, Verdict
from .model import Action, Attachment, Closed, Comment, Fork, Grant, News, Precedent, Remark, Ruling

__all__ = [
    "Action",
    "AsyncDesk",
    "Attachment",
    "Call",
    "Closed",
    "Comment",
    "Desk",
    "Fork",
    "ForkdeskError",
    "Garbled",
    "Gate",
    "Grant",
    "News",
    "NotConnected",
    "Precedent",
    "Refused",
    "Remark",
    "Ruling",
    "Unproved",
    "Unreachable",
    "Verdict",
]
