"""What `kolu web` carries, and its limits."""
import json
import os
import random
import re
from contextlib import ExitStack, suppress
from pathlib import Path

import msgpack
import pytest
from websocket import ABNF, WebSocketBadStatusException

from harness import process_fields, python, until
from web import Web, receive_or_nothing


@pytest.fixture
def web(kolu):
    server = Web(kolu)
    server.log_in()
    return server


def descriptors(web):
    return len(os.listdir(f"/proc/{web.child.pid}/fd"))


def test_the_page_is_served_whole_from_here_under_a_strict_policy(web):
    page = web.ask("/")
    policy = page.getheader("Content-Security-Policy")
    assert "default-src 'none'; script-src 'self';" in policy and "frame-ancestors 'none'" in policy
    assert page.getheader("X-Content-Type-Options") == "nosniff"
    addresses = re.findall(r'(?:src|href)="([^"]*)"', page.text)
    assert len(addresses) > 4
    for address in addresses:
        assert web.ask(address).status == 200, address
    script = next(address for address in addresses if address.endswith(".js"))
    zipped = web.ask(script, Accept_Encoding="gzip")
    assert zipped.getheader("Content-Encoding") == "gzip" and "immutable" in zipped.getheader("Cache-Control")
    preview = web.ask("/preview.html").getheader("Content-Security-Policy")
    assert preview.startswith("sandbox allow-scripts; default-src 'none'")
    for path in "/../../etc/passwd", "/assets/", "/assets/%2e%2e/index.html", "/web.db":
        assert web.ask(path).status == 404
    assert [web.ask("/hosts", "POST", "").status, web.ask("/login").status, web.ask("/ws").status] == [405, 405, 426]


@pytest.mark.core
def test_the_wire_passes_however_it_is_cut(kolu, web):
    terminal = kolu.shell()
    padi = web.socket()
    request = msgpack.packb([0, 7, "terminals_get", [{"id": terminal, "padding": b"x" * 3_000_000}]])
    padi.frames.send_frame(ABNF.create_frame(request[:1], ABNF.OPCODE_BINARY, fin=0))
    padi.frames.ping()
    padi.frames.send_frame(ABNF.create_frame(request[1:9], ABNF.OPCODE_CONT))
    for at in range(9, len(request), 1 << 20):
        padi.frames.send_binary(request[at:at + (1 << 20)])
    assert padi.receive()[3]["id"] == terminal
    assert web.socket("daemon=kaval").call("hello")["daemon"] == "kaval"

    kolu.crash("padi")
    assert padi.ending() == (1001, "the connection was lost")
    assert web.socket("again=1").call("terminals_get", id=terminal)["state"] == "active"
    kolu("stop", "--kill-terminals")
    assert web.socket("again=1").ending() == (1011, "padi is not running")
    assert web.socket().call("hello")


def test_hosts_are_listed_and_only_those_are_dialled(kolu, web):
    def listed():
        return json.loads(web.ask("/hosts").text)["hosts"]
    assert web.ask("/hosts/me%40box", "PUT").status == 200 and listed() == ["me@box"]
    for bad in "-oProxyCommand=x", "a%20b", "a%0Ab", "a%00b", "%24(x)", "":
        assert web.ask(f"/hosts/{bad}", "PUT").status == 400, bad
    for query in "host=other", "host=", "daemon=keeper", "window=0":
        with pytest.raises(WebSocketBadStatusException, match="400"):
            web.socket(query)
    assert web.ask("/hosts/me%40box", "DELETE").status == 200 and listed() == []
    (kolu.home / ".config/kolu/hosts").write_text("# kolu-hosts 2\n")
    assert "newer kolu" in json.loads(web.ask("/hosts").text)["warning"]


def test_a_window_holds_a_flood_back_and_so_does_not_reading(kolu, web):
    def resident_kib():
        return int(re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{web.child.pid}/status").read_text())[0])

    terminal = kolu.program(python("input(); os.system('yes 0123456789 | head -c 40000000'); print('over'); input()"))
    counting, unread = web.socket("daemon=kaval&window=100000"), web.socket("daemon=kaval")
    for viewer in counting, unread:
        viewer.call("view_attach", id=terminal, cols=80, rows=24)
    before = resident_kib()
    kolu.type(terminal, "")
    until(lambda: "over" in kolu("snapshot", terminal, "--viewport"))
    counting.frames.ping()
    while (frame := counting.frames.recv_frame()).opcode != ABNF.OPCODE_PONG:
        counting.received += len(frame.data)
    assert 100_000 <= counting.received <= 100_000 + (64 << 10)
    assert resident_kib() - before < 25_000
    until(lambda: all(process_fields(web.child.pid)[0] == "S" for _ in range(1000)), "the server to rest")

    seen = b""
    while b"over" not in seen:
        counting.frames.send(str(counting.received))
        seen = seen[-4:] + counting.frames.recv()


def test_sizes_and_malformed_frames_end_only_their_connection(kolu, web):
    bystander = web.socket()
    for request in (f"GET /{'a' * 40000} HTTP/1.1\r\n\r\n", f"GET / HTTP/1.1\r\nX: {'a' * 40000}\r\n\r\n",
                    "\0\xff nonsense\r\n\r\n",
                    f"POST /login HTTP/1.1\r\nHost: {web.host}\r\nContent-Length: 5000\r\n\r\n{'a' * 5000}"):
        with web.connect() as connection:
            connection.sendall(request.encode())
            assert re.match(rb"HTTP/1\.\d 4\d\d|$", receive_or_nothing(connection)), request[:30]
    oversized, unmasked, garbled = web.socket(), web.socket(), web.socket()
    oversized.frames.sock.sendall(b"\x82\xff" + (1 << 40).to_bytes(8, "big") + b"mask" + b"data")
    unmasked.frames.sock.sendall(b"\x82\x01x")
    garbled.frames.send_binary(b"\xc1" * 100)
    assert [each.ending()[0] for each in (oversized, unmasked, garbled)] == [1009, 1002, 1001]
    assert bystander.call("hello") and web.ask("/hosts").status == 200


def test_unauthenticated_clients_cannot_starve_a_login(web):
    before = descriptors(web)
    with ExitStack() as stack:
        idle = [stack.enter_context(web.connect()) for _ in range(400)]
        assert receive_or_nothing(idle[0]) == b""
        assert web.ask("/hosts").status == 200 and descriptors(web) <= before + 257
    until(lambda: any(web.ask("/hosts", Authorization="").status == 429 for _ in range(500)), "the rate's limit")
    for _ in range(20):  # the page's files must still load, and a browser sends no login for them
        for path in "/", "/icon.svg":
            assert web.ask(path, Authorization="", Accept="text/html,*/*;q=0.8").status == 200
        assert web.ask("/hosts", Authorization="", Kolu_Ticket=web.ticket()).status == 200
    until(lambda: descriptors(web) <= before, "the connections to be closed")


def test_sockets_are_bounded_and_give_back_what_they_held(web):
    before, sockets = descriptors(web), []
    while len(sockets) < 256:
        sockets.append(web.socket())
    with pytest.raises(WebSocketBadStatusException, match="503"):
        web.socket()
    assert sockets[-1].call("hello")
    for number, each in enumerate(sockets):
        each.frames.close() if number % 2 else each.frames.shutdown()
    until(lambda: descriptors(web) <= before, "the sockets to be closed")


def test_an_idle_socket_is_pinged_and_outlasts_the_limit_on_requests(kolu):
    kolu.env.update(KOLU_TEST_WEB_PING_MS="1500", KOLU_TEST_WEB_REQUEST_MS="6000", KOLU_TEST_WEB_TICKET_MS="6000")
    web = Web(kolu)
    web.log_in()
    ticket, idle, slow = web.ticket(), web.socket(), web.connect()
    slow.sendall(b"GET / HTTP/1.1\r\nX: ")
    slow.setblocking(False)
    for _ in range(4):
        assert idle.frames.recv_data_frame(control_frame=True)[0] == ABNF.OPCODE_PING
        with suppress(OSError):
            slow.send(b"x")
    slow.settimeout(4.5)  # less than the limit, so this fails if the last byte restarted the timer
    assert idle.call("hello") and receive_or_nothing(slow) == b""
    assert web.ask("/hosts", Kolu_Ticket=ticket).status == 401  # it has expired meanwhile


def test_it_serves_with_its_output_closed(kolu):
    server = kolu.start("web", "--port", 0, preexec_fn=lambda: os.close(1))
    assert "serving" in server.stderr.readline()
    assert Web(kolu, url=kolu("web", "url").strip()).log_in().status == 200


def test_the_default_port_is_7681(kolu):
    address = "127.{}.{}.1".format(*random.SystemRandom().sample(range(1, 255), 2))  # where no other kolu listens
    web = kolu.start("web", "--bind", address)
    assert re.search(r"\b7681\b", web.stdout.readline() or web.stderr.read())
