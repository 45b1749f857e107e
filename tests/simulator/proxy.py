"""What the simulator cannot do: a server in front of it that spoils replies, and an HTTPS proxy. Both on loopback."""

import re
import select
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import trustme

from tests.simulator.launch import Simulator


@dataclass
class Reply:
    body: bytes
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut: bool = False  # the connection drops halfway through the body


@dataclass
class Call:
    verb: str
    path: str
    headers: dict
    body: bytes
    behind: Simulator

    @property
    def name(self):
        """The SOAP method, or else the verb and the path."""
        method = re.search(rb"Body><(\w+)", self.body)
        return method[1].decode() if method else f"{self.verb} {self.path}"

    def asks_for(self, path):
        return f"<pathSet>{path}</pathSet>".encode() in self.body

    def forward(self):
        context = ssl.create_default_context(cafile=self.behind.ca_file)
        connection = HTTPSConnection(urlsplit(self.behind.url).netloc, context=context, timeout=120)
        try:
            connection.request(self.verb, self.path, self.body, self.headers | {"Content-Length": len(self.body)})
            response = connection.getresponse()
            cookie = response.getheader("Set-Cookie")
            return Reply(response.read(), response.status, {"Set-Cookie": cookie} if cookie else {})
        finally:
            connection.close()


def fault(kind, detail=""):
    """As vCenter writes one."""
    body = (
        '<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/" '
        'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><e:Body><e:Fault><faultcode>ServerFaultCode</faultcode>'
        f'<faultstring/><detail><{kind}Fault xmlns="urn:vim25" xsi:type="{kind}">{detail}</{kind}Fault></detail>'
        "</e:Fault></e:Body></e:Envelope>"
    )
    return Reply(body.encode(), 500)


class _Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        """Tests break connections on purpose."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass


@contextmanager
def listening(handler, certificate=None):
    """The server; with a trustme certificate it speaks TLS."""
    with _Server(("127.0.0.1", 0), handler) as server:
        if certificate:
            server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(server.tls)
            server.socket = server.tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def in_front_of(simulator, folder, tamper=Call.forward):
    """The address to use in its place, and the calls so far. `tamper` answers a call; None drops the connection."""
    calls = []

    class Tampering(Handler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            calls.append(call := Call(self.command, self.path, dict(self.headers), body, simulator))
            reply = tamper(call)
            self.close_connection = reply is None or reply.cut
            if reply:
                self.send_response(reply.status)
                for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.body[: len(reply.body) // 2] if reply.cut else reply.body)

        do_GET = do_POST = do_DELETE = answer

    authority = trustme.CA()
    with listening(Tampering, authority.issue_cert("127.0.0.1")) as server:
        ca_file = folder / f"front-{server.server_port}.pem"
        authority.cert_pem.write_to_path(ca_file)
        yield Simulator(f"https://127.0.0.1:{server.server_port}", ca_file), calls


@contextmanager
def https_proxy(port):
    """Its URL, and the addresses asked for. It tunnels to this port of loopback, and nowhere else."""
    asked = []

    class Tunnel(Handler):
        def do_CONNECT(self):
            asked.append(self.path)
            self.close_connection = True
            if self.path != f"127.0.0.1:{port}":
                return self.send_error(403)
            with socket.create_connection(("127.0.0.1", port)) as far, suppress(OSError):
                self.send_response(200)
                self.end_headers()
                other = {far: self.connection, self.connection: far}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(2**16):
                    other[ready].sendall(data)
            return None

    with listening(Tunnel) as server:
        yield f"http://127.0.0.1:{server.server_port}", asked
