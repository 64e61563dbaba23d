"""Reads files to attach, and keeps those that a human attached where an agent can open them."""

import base64
import hashlib
import mimetypes
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from .errors import Refused
from .model import Attachment, Json
from .steps import Steps, call

#: A path, or an attachment as the API has it.
File = str | os.PathLike[str] | Mapping[str, object]

FILE_BYTES = 20 * 1024 * 1024


def read_all(files: Iterable[File] | None, taken: set[str]) -> Steps[list[Json] | None]:
    """`taken` has the names that the fork's other files have."""
    if files is None:
        return None
    read = []
    for file in [files] if isinstance(files, str | os.PathLike) else files:
        if isinstance(file, Mapping):
            read.append(dict(file))
        else:
            read.append((yield from _read(Path(file).expanduser().absolute(), taken)))
    return read


def _read(path: Path, taken: set[str]) -> Steps[Json]:
    yield from _check_risks(path)
    if not path.is_file():
        raise FileNotFoundError(f"{path} is not a file, so it cannot be attached.")
    if path.stat().st_size > FILE_BYTES:
        raise Refused("too_large", f"{path} is over the limit of {FILE_BYTES} bytes for one attachment.")
    plain = Path("".join(letter if letter.isprintable() else " " for letter in path.name))
    name, number = plain.name, 1
    while name in taken:
        number += 1
        name = f"{plain.stem}-{number}{plain.suffix}"
    taken.add(name)
    media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return {"name": name, "media_type": media_type, "data": _encode(path.read_bytes())}


def _check_risks(path: Path) -> Steps[None]:
    """Attaching needs no approval, so the desk says first whether reading the file would be a marked risk."""
    here = Path.cwd()
    project = next((folder for folder in [here, *here.parents] if (folder / ".git").exists()), here)
    source = {"directory": str(here), "disk": {"project": [str(project)], "home": str(Path.home().resolve())}}
    for spelling in {path, path.resolve()}:
        reading = {"tool": "Read", "input": {"file_path": str(spelling)}}
        preview = yield from call("fork.preview", title="Read a file", action=reading, source=source)
        for risk in preview.get("risks", []):
            raise Refused("not_allowed", f"{path} is not attached, since reading it is a marked risk: {risk['reason']}")


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def save(attachment: Attachment, folder: str | os.PathLike[str] | None = None) -> Steps[Path]:
    """Fetches an attachment into `folder`, or a new private one, and returns its path. It replaces no file."""
    reply = yield from call("attachment.get", hash=attachment.hash)
    data = base64.urlsafe_b64decode(reply["attachment"]["data"] + "==")
    if _encode(hashlib.sha256(data).digest()) != attachment.hash:
        raise Refused("internal", "The desk sent other bytes than the attachment's hash names.")
    name = re.sub(r"[^\w.-]", "_", attachment.name, flags=re.ASCII)[-80:].strip(".-") or "file"
    path = Path(folder or tempfile.mkdtemp(prefix="forkdesk-")) / name
    with path.open("xb") as file:
        file.write(data)
    return path
