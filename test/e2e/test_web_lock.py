"""Whom `kolu web` lets in."""
import re
import socket
import sqlite3
import ssl
import subprocess
from hashlib import sha256

import pytest
from websocket import WebSocketBadStatusException

from web import Web, code_of, enrol, receive_or_nothing

DATA_ROUTES = [("GET", "/hosts"), ("PUT", "/hosts/box"), ("DELETE", "/hosts/box"), ("POST", "/logout"), ("GET", "/ws"),
               ("GET", "/"), ("GET", "/anything")]


def refusal_of_socket(web, **options):
    with pytest.raises(WebSocketBadStatusException) as refused:
        web.socket(**options)
    return refused.value.status_code


def test_the_printed_address_trades_its_token_for_a_cookie(kolu, port):
    web = Web(kolu, "--verbose", "--port", port)
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{64}", web.url)
    assert kolu("web", "url") == web.url + "\n"
    response = web.ask(f"/?token={web.token}")
    cookie, *attributes = response.getheader("Set-Cookie").split("; ")
    assert (response.status, response.getheader("Location")) == (303, "/")
    assert {"HttpOnly", "SameSite=Strict"} <= set(attributes) and web.token not in cookie
    web.cookie = f"other=1; {cookie.split('=')[0]}=planted; {cookie}"
    assert web.ask("/").status == web.ask("/hosts").status == 200
    assert web.socket().call("hello")["daemon"] == "padi"
    assert not web.ask(f"/?token={web.token}").getheader("Set-Cookie") and len(kolu.json("web", "logins")) == 1

    log = web.stop()
    assert "127.0.0.1 303 /\n" in log and web.token not in log
    vault = kolu.machine / "web/web.db"
    assert vault.stat().st_mode & 0o777 == 0o600 and cookie.split("=")[1].encode() not in vault.read_bytes()
    again = Web(kolu, "--port", port)
    assert again.url == web.url and again.ask("/hosts", Cookie=cookie).status == 200


def test_without_the_cookie_every_data_route_is_401(kolu):
    web = Web(kolu)
    web.log_in()
    name, web.cookie = web.cookie.split("=")[0], ""
    for cookie in "", f"{name}=", f"{name}={web.token}", f"{name}={'0' * 64}", f"{name}=' OR 1 --":
        for method, path in DATA_ROUTES:
            assert web.ask(path, method, Cookie=cookie).status == 401, (cookie, path)
        assert refusal_of_socket(web, cookie=cookie) == refusal_of_socket(web, cookie=cookie,
                                                                          suppress_origin=True) == 401
    for wrong in "", web.token[:-1], web.token + "0", web.token.upper(), "%00":
        for response in web.ask(f"/?token={wrong}"), web.log_in(token=wrong):
            assert response.status == 401 and not response.getheader("Set-Cookie")
    assert web.ask(f"/hosts?token={web.token}").status == 401
    assert not (kolu.home / ".config/kolu/hosts").exists()


def test_host_and_origin_are_each_checked_against_the_list(kolu):
    web = Web(kolu)
    web.log_in()
    rebound = f"evil.test:{web.port}"
    for headers in [{"Host": rebound}, {"Host": rebound, "Origin": f"http://{rebound}"}, {"Host": "127.0.0.1:1"},
                    {"Host": f"{web.host}.evil.test"}, {"Host": ""}, {"Origin": "null"},
                    {"Origin": "http://127.0.0.1:1"},
                    {"Origin": f"https://{web.host}"}, {"Origin": f"{web.origin}.evil.test"}]:
        for method, path in [*DATA_ROUTES, ("GET", f"/?token={web.token}"), ("GET", "/icon.svg")]:
            assert web.ask(path, method, **headers).status == 403, (headers, path)
    assert refusal_of_socket(web, origin="http://evil.test") == refusal_of_socket(web, host=rebound) == 403
    assert web.ask(f"/?token={web.token}", Host=f"LocalHost:{web.port}").status == 303


def test_a_revoked_login_loses_its_open_sockets(kolu):
    web = Web(kolu)
    cookies, sockets = [], []
    for _ in range(3):
        web.log_in()
        cookies.append(web.cookie)
        sockets.append(web.socket())
    first, _, third = kolu.json("web", "logins")
    assert first["address"] == "127.0.0.1" and third["id"] in kolu("web", "logins")
    kolu("web", "revoke", first["id"])
    assert sockets[0].ending() == (4401, "this login has ended")
    assert web.ask("/logout", "POST", Cookie=cookies[1]).status == 200 and sockets[1].ending()[0] == 4401
    assert [web.ask("/hosts", Cookie=cookie).status for cookie in cookies] == [401, 401, 200]
    assert sockets[2].call("hello") and "no login" in kolu.refusal("web", "revoke", first["id"])

    kolu("web", "revoke", "--all")
    assert sockets[2].ending()[0] == 4401 and web.log_in().status == 401
    assert web.log_in(token=kolu("web", "url").strip().split("=")[1]).status == 200
    with sqlite3.connect(kolu.machine / "web/web.db") as vault:
        vault.execute("UPDATE logins SET created_at = created_at - 31 * 86400000")
    assert web.ask("/hosts").status == 401 and kolu("web", "logins") == "no logins.\n"


def test_what_other_machines_can_reach_needs_tls_and_codes(kolu):
    assert "needs TLS" in kolu.refusal("web", "--bind", "0.0.0.0")
    assert "must be https" in kolu.refusal("web", "--origin", "http://kolu.test")
    for flags in ["--bind", "0.0.0.0", "--tls"], ["--origin", "https://kolu.test"]:
        assert "kolu web enrol" in kolu.refusal("web", *flags)
    assert "nothing was changed" in kolu.run("web", "enrol", input="1\n2\n3\n", status=1).stderr
    assert "kolu web enrol" in kolu.refusal("web", "--bind", "0.0.0.0", "--tls")

    secret, _ = enrol(kolu)
    web = Web(kolu, "--bind", "0.0.0.0", "--tls")
    assert web.url.startswith(f"https://{socket.gethostname().lower()}:")
    page = web.ask(f"/?token={web.token}")
    assert page.status == 401 and "code" in page.getheader("WWW-Authenticate") and not page.getheader("Set-Cookie")
    assert web.log_in(code=code_of(secret, 1)).getheader("Set-Cookie").endswith("; Secure")
    assert web.cookie.startswith("__Host-") and web.socket().call("hello")

    with socket.create_connection(("127.0.0.1", web.port)) as plain:
        plain.sendall(b"GET / HTTP/1.0\r\n\r\n")
        assert b"HTTP" not in receive_or_nothing(plain)
    certificate = web.connect().getpeercert(binary_form=True)
    assert sha256(certificate).digest().hex(":").upper() in web.stop()
    trusting = ssl.create_default_context(cadata=certificate)
    with trusting.wrap_socket(socket.create_connection(("127.0.0.1", Web(kolu, "--tls").port)),
                              server_hostname="localhost"):
        pass


def test_a_code_is_taken_once_and_guesses_are_slowed_across_restarts(kolu, port):
    secret, spent = enrol(kolu)
    flags = ("--origin", "HTTPS://Kolu.test:443/", "--port", port)
    local = Web(kolu)
    local.log_in()
    web = Web(kolu, *flags)
    assert web.origin == "https://kolu.test"
    for _ in range(10):  # a stranger's guesses count for nothing
        assert web.log_in(token="wrong", code="000000").status == 401
    assert web.log_in(code=spent).status == 401
    code = code_of(secret, 1)
    assert web.log_in(code=f"{code[:3]} {code[3:]}").status == 200 and web.socket().call("hello")
    without_code = f"{web.cookie.split('=')[0]}={local.cookie.split('=')[1]}"
    assert web.ask("/hosts", Cookie=without_code).status == 401

    assert [web.log_in(code=wrong).status for wrong in (code, "", "12345", code + "0", "abcdef")] == [401] * 5
    web.stop()
    locked = Web(kolu, *flags).log_in(code=code_of(secret, 1))
    assert locked.status == 429 and "try again in" in locked.text


def test_a_certificate_of_ones_own_and_the_config_file(kolu, port):
    subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mine "
                   "-keyout key.pem -out 'my cert.pem'", shell=True, cwd=kolu.home, check=True, capture_output=True)
    assert "both" in kolu.refusal("web", "--tls-cert", "my cert.pem")
    assert "No such file" in kolu.refusal("web", "--port", 0, "--tls-cert", "none", "--tls-key", "key.pem")
    assert "key" in kolu.refusal("web", "--port", 0, "--tls-cert", "my cert.pem", "--tls-key", "my cert.pem")
    (kolu.home / "config").write_text(f'[Web]\r\nPort = {port}\r\ntls-cert = "~/my cert.pem"\r\ntls_key = ~/key.pem\r\n'
                                      "origins = [\"http://localhost:9\", http://[::1]:9]\r\n")
    child = kolu.start("web", env={"KOLU_CONFIG": str(kolu.home / "config")})
    assert child.stdout.readline().startswith("http://localhost:9/?token=")
    assert ssl.get_server_certificate(("127.0.0.1", port)) == (kolu.home / "my cert.pem").read_text()
    assert "in use" in kolu.refusal("web", "--port", port)


@pytest.mark.parametrize("words, said", [
    (["--port", "65536"], "--port"), (["--bind", "example.test"], "IP address"),
    (["--origin", "kolu.test"], "no origin"),
    (["--origin", "https://kolu.test/path"], "no origin"), (["--origin", "https://*.test"], "no origin"),
    (["revoke"], "usage"), (["revoke", "x", "--all"], "usage"), (["serve"], "usage"), (["--all"], "revoke"),
    (["url"], "never run")])
def test_bad_words_are_refused(kolu, words, said):
    assert said in kolu.refusal("web", *words)


def test_a_newer_or_damaged_vault_is_named_and_left(kolu):
    kolu("web", "logins")
    path = kolu.machine / "web/web.db"
    with sqlite3.connect(path) as vault:
        vault.execute("PRAGMA user_version = 2")
    assert "newer kolu" in kolu.refusal("web")
    path.write_bytes(b"damaged" * 100)
    assert "unpairs the authenticator" in kolu.refusal("web") and path.read_bytes() == b"damaged" * 100
