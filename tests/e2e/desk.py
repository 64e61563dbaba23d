"""A throwaway desk on loopback, run from the real binary, and the callers that use it."""

import base64
import hashlib
import json
import os
import re
import socket
import subprocess
import time
import urllib.error
import urllib.request
import uuid
from pathlib import Path

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

ROOT = Path(__file__).parents[2]
BINARY = os.environ.get("FORKDESK_BINARY") or str(ROOT / "target/debug/forkdesk")
OPTIONS = [{"label": "keep", "text": "Keep it"}, {"label": "drop", "text": "Drop it"}]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def b64(raw):
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def new_database(cluster):
    name = f"desk_{uuid.uuid4().hex}"
    subprocess.run(["psql", "-Xq", "-c", f"CREATE DATABASE {name}", f"{cluster}/postgres"], check=True)
    return f"{cluster}/{name}"


def eventually(check, seconds=20):
    """Returns the first truthy result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


class Refused(Exception):
    def __init__(self, error):
        super().__init__(f"{error['code']}: {error['message']}")
        self.code = error["code"]


class Desk:
    def __init__(self, folder, config="", database_url=None, binary=BINARY):
        self.folder, self.binary = Path(folder), binary
        self.data = self.folder / "data"
        self.port = free_port()
        self.url = f"http://localhost:{self.port}"
        # A desk that is claimed in a browser fetches the model. It looks for it here, where a test may serve it.
        self.mirror_port = free_port()
        mirror = f"http://127.0.0.1:{self.mirror_port}"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "HF_ENDPOINT": mirror}
        if not database_url and "FORKDESK_TEST_POSTGRES" in os.environ:
            database_url = new_database(os.environ["FORKDESK_TEST_POSTGRES"])
        if database_url:
            self.env["FORKDESK_DATABASE_URL"] = database_url
        (self.folder / "config.toml").write_text(config)
        self.start()
        self.id = self.request("/v1")["desk"]

    @property
    def claim_link(self):
        return re.search(r"http\S+/join#\S+", (self.folder / "log").read_text())[0]

    def start(self):
        command = [self.binary, "serve", "--data", self.data, "--listen", f"127.0.0.1:{self.port}"]
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                [*command, "--config", self.folder / "config.toml"], env=self.env, stdout=log, stderr=log
            )
        eventually(self._is_up)

    def _is_up(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            return DIRECT.open(self.url + "/healthz", timeout=5).read()
        except OSError:
            return False

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        """Every test desk must end with a ledger that verifies."""
        self.kill()
        store = [] if "FORKDESK_DATABASE_URL" in self.env else ["--data", self.data]
        verified = subprocess.run([self.binary, "verify", *store], env=self.env, capture_output=True, text=True)
        assert verified.returncode == 0, verified.stderr

    def request(self, path, body=None, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        raw = None if body is None else json.dumps(body).encode()
        try:
            with DIRECT.open(urllib.request.Request(self.url + path, raw, headers), timeout=60) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            raise Refused(json.load(error)["error"]) from None

    def claim(self, name="ada"):
        self.human = Human(self)
        self.human("human.join", invite=self.claim_link.split("#")[1], name=name, public_key=self.human.public_key)
        return self.human

    def agent(self, name):
        return Agent(self, self.human("agent.add", name=name)["token"])


class Human:
    def __init__(self, desk):
        self.desk = desk
        self.key = ec.generate_private_key(ec.SECP256R1())
        spki = self.key.public_key().public_bytes(
            serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
        )
        self.public_key, self.id = b64(spki), b64(hashlib.sha256(spki).digest())

    def __call__(self, op, /, **fields):
        return self.desk.request(f"/v1/{op}", self.sign(op, **fields))

    def sign(self, op, /, **fields):
        statement = json.dumps(
            {"desk": self.desk.id, "op": op, "input": fields, "nonce": uuid.uuid4().hex, "at": int(time.time())}
        )
        return {"statement": statement, "key": self.id, "signature": self.sign_text(statement)}

    def sign_text(self, text):
        r, s = utils.decode_dss_signature(self.key.sign(text.encode(), ec.ECDSA(hashes.SHA256())))
        return b64(r.to_bytes(32, "big") + s.to_bytes(32, "big"))

    def colleague(self, name):
        """Lets in another human, who can rule."""
        invite, human = Human(self.desk), Human(self.desk)
        self("key.invite", public_key=invite.public_key, guest={"name": name, "capabilities": ["read", "rule"]})
        vouch = invite.sign_text(f"forkdesk vouch {self.desk.id} {human.id}")
        human("human.join", invite=invite.id, vouch=vouch, public_key=human.public_key)
        return human

    def rule(self, fork, *choices, **fields):
        return self("fork.rule", id=fork["id"], shown=fork["shown"], choices=choices, **fields)["fork"]

    def open_forks(self):
        return self("fork.list", status="open")["forks"]

    def sessions(self):
        return self("session.list")["sessions"]

    def tell(self, session, words):
        return self("session.tell", agent=session["agent"], session=session["id"], words=words)["instruction"]

    def device_link(self):
        """A link that adds a browser as one more device of this human."""
        invite = Human(self.desk)
        self("key.invite", public_key=invite.public_key)
        secret = invite.key.private_bytes(
            serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        return f"{self.desk.url}/join#device.{b64(secret)}"


class Agent:
    def __init__(self, desk, token):
        self.desk, self.token = desk, token
        self.env = {**desk.env, "FORKDESK_URL": desk.url, "FORKDESK_TOKEN": token}

    def __call__(self, op, /, **fields):
        return self.desk.request(f"/v1/{op}", fields, self.token)

    def ask(self, title, **fields):
        if "action" not in fields:
            fields.setdefault("options", OPTIONS)
        return self("fork.raise", title=title, **fields)["fork"]

    def get(self, fork):
        return self("fork.get", id=fork["id"])["fork"]

    def ruling(self, fork):
        return self("fork.wait", id=fork["id"], timeout=20)["fork"]["ruling"]
