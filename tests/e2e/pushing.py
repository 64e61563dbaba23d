"""A push service on loopback, and a browser's subscription to it. Independent libraries check what it is sent."""

import base64
import json
import os
import queue
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import http_ece
import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from desk import b64

# A test browser can reach no real push service, and a headless one refuses permission to notify.
SUBSCRIPTION = """
    const given = %s;
    const kept = () => JSON.parse(localStorage.subscription ?? "null");
    const subscription = ({ key }) => ({
        endpoint: given.endpoint,
        options: { applicationServerKey: Uint8Array.from(key).buffer },
        toJSON: () => given,
        unsubscribe: async () => localStorage.removeItem("subscription"),
    });
    PushManager.prototype.getSubscription = async () => kept() && subscription(kept());
    PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
        localStorage.subscription = JSON.stringify({ key: [...applicationServerKey] });
        return subscription(kept());
    };
    Object.defineProperty(Notification, "permission", { get: () => localStorage.permission ?? "default" });
    Notification.requestPermission = async () => (localStorage.permission ??= "granted");
"""


class PushService:
    def __init__(self):
        self.key, self.auth, self.received = ec.generate_private_key(ec.SECP256R1()), os.urandom(16), queue.Queue()
        self.status = 201
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                service.received.put((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
                self.send_response(service.status)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def subscription(self):
        point = self.key.public_key().public_bytes(
            serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
        )
        return {"endpoint": f"{self.origin}/push/1", "keys": {"p256dh": b64(point), "auth": b64(self.auth)}}

    def serve(self, page):
        page.context.add_init_script(SUBSCRIPTION % json.dumps(self.subscription()))

    def next(self, seconds=45):
        """The next message, decrypted. `signer` is then the key that signed its request."""
        headers, body = self.received.get(timeout=seconds)
        token, self.signer = re.fullmatch(r"vapid t=(\S+), k=(\S+)", headers["Authorization"]).groups()
        point = base64.urlsafe_b64decode(self.signer + "==")
        key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
        jwt.decode(token, key, ["ES256"], audience=self.origin, options={"require": ["exp", "sub"]})
        assert headers["Content-Encoding"] == "aes128gcm" and int(headers["TTL"]) > 0 and len(body) <= 4096
        return json.loads(http_ece.decrypt(body, private_key=self.key, auth_secret=self.auth))

    def close(self):
        self.server.shutdown()
        self.server.server_close()
