"""Whom `kolu web` lets in."""
import json
import re
import socket
import sqlite3
import ssl
import subprocess
import time
from hashlib import sha256

import pytest
from websocket import WebSocketBadStatusException

from web import Web, bearer, code_of, enrol, receive_or_nothing, sign

DATA_ROUTES = [("GET", "/hosts"), ("PUT", "/hosts/box"), ("DELETE", "/hosts/box"), ("POST", "/logout"), ("GET", "/ws"),
               ("GET", "/anything")]


def refusal_of_socket(web, **options):
    with pytest.raises(WebSocketBadStatusException) as refused:
        web.socket(**options)
    return refused.value.status_code


def test_the_token_is_traded_for_a_secret_and_no_cookie_is_set(kolu, port):
    web = Web(kolu, "--verbose", "--port", port)
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{64}", web.url)
    assert kolu("web", "url") == web.url + "\n"
    opened = web.ask(f"/?token={web.token}")
    path, ticket = opened.getheader("Location").split("#ticket=")
    assert (opened.status, path) == (303, "/") and web.token not in ticket
    logged_in = web.log_in(token="", ticket=ticket)
    assert logged_in.status == 200 and web.log_in(token="", ticket=ticket).status == 401
    assert not opened.getheader("Set-Cookie") and not logged_in.getheader("Set-Cookie")
    assert web.ask("/").status == web.ask("/hosts").status == 200 and web.socket().call("hello")["daemon"] == "padi"
    assert len(kolu.json("web", "logins")) == 1
    elsewhere = Web(kolu)  # a second server, with the same web.db
    assert elsewhere.ask("/hosts", **bearer(web.secret)).status == 401

    log = web.stop()
    assert "127.0.0.1 303 /\n" in log and web.token not in log and web.secret not in log
    file = kolu.machine / "web/web.db"
    assert file.stat().st_mode & 0o777 == 0o600 and web.secret.encode() not in file.read_bytes()
    again = Web(kolu, "--port", port)
    assert again.url == web.url and again.ask("/hosts", **bearer(web.secret)).status == 200


@pytest.mark.core
def test_without_a_login_every_data_route_is_401(kolu):
    web = Web(kolu)
    web.log_in()
    secret, web.secret, login = web.secret, "", kolu.json("web", "logins")[0]["id"]
    wrong_secrets = "", web.token, "0" * 64, "' OR 1 --", login, sha256(secret.encode()).hexdigest()
    for headers in [*map(bearer, wrong_secrets), {"Cookie": f"kolu={secret}"}, {"Kolu-Ticket": login}]:
        for method, path in [*DATA_ROUTES, ("GET", "/")]:
            assert web.ask(path, method, **headers).status == 401, (headers, path)
        assert refusal_of_socket(web, header=headers) == 401
        assert refusal_of_socket(web, header=headers, suppress_origin=True) == 401
    for wrong in "", web.token[:-1], web.token + "0", web.token.upper(), "%00":
        assert web.ask(f"/?token={wrong}").status == web.log_in(token=wrong).status == 401
    assert web.ask(f"/hosts?token={web.token}").status == 401
    assert not (kolu.home / ".config/kolu/hosts").exists()


def test_a_ticket_is_taken_once_and_only_by_the_process_that_gave_its_challenge(kolu, port):
    def status(ticket):
        return web.ask("/hosts", Authorization="Basic for-a-proxy", Kolu_Ticket=ticket).status

    web = Web(kolu, "--port", port)
    web.log_in()
    first, second, kept = web.ticket(), web.ticket(), web.ticket()
    key = sha256(web.secret.encode()).hexdigest()
    login, challenge, signature = first.split(".")
    proof = sign(key, f"server {web.origin} n {challenge}")
    invented = "1" + challenge
    for wrong in ("", ".", f"{login}.", first[:-1], first + "0", f"{login}.{challenge}.{proof}",
                  f"{login}.0{challenge}.{signature}", f"{login}.{invented}.{sign(key, f'page {invented}')}",
                  f"{login}.-{'9' * 30}-.{signature}", f"00000000.{challenge}.{signature}"):
        assert status(wrong) == 401, wrong
    as_the_page = {"header": {}, "subprotocols": ["kolu", f"kolu-ticket.{second}"]}
    assert web.socket(**as_the_page).call("hello") and refusal_of_socket(web, **as_the_page) == 401
    assert [status(first), status(first), status(second)] == [200, 401, 401]

    answer = json.loads(web.ask("/challenge", "POST", "nonce=n").text)
    assert answer["proof"] == sign(web.token, f"server {web.origin} n {answer['challenge']}")
    for wrong in kept, f".{answer['challenge']}.{answer['proof']}":
        assert web.log_in(token="", ticket=wrong).status == 401
    for form in "", f"login={login}", "login=&nonce=n", "login=00000000&nonce=n":
        assert web.ask("/challenge", "POST", form).status == 401
    web.stop()
    web = Web(kolu, "--port", port)
    assert status(kept) == 401


@pytest.mark.parametrize("flags", [[], ["--tls"]])
def test_any_amount_of_other_servers_cookies_locks_nobody_out(kolu, flags):
    web = Web(kolu, *flags)
    web.log_in()
    for count in 1, 2, 8, 180:  # a browser keeps up to 180 for a host
        cookies = "; ".join(f"c{n}={'x' * 4090}" for n in range(count))
        assert web.ask("/hosts", Cookie=cookies, X_After="1").status == 200
        assert web.ask("/login", "POST", f"token={web.token}", cookie=cookies).status == 200
        assert web.socket(cookie=cookies).call("hello")


def test_a_port_that_another_program_holds_is_not_offered_the_token(kolu, port):
    web = Web(kolu, "--port", port)
    assert "in use by `kolu web`" in kolu.refusal("web", "--port", port)
    web.stop()
    assert kolu("web", "url") == web.url + "\n"
    with socket.create_server(("127.0.0.1", port)):
        for words in ["url"], ["--port", port]:
            said = kolu.refusal("web", *words)
            assert "in use by another program" in said and "web url" not in said and web.token not in said


def test_no_other_server_can_be_localhost_on_its_port(kolu, port):
    def serve_on_ipv6():
        return socket.create_server(("::1", port), family=socket.AF_INET6)

    try:
        other = serve_on_ipv6()
    except OSError:
        pytest.skip("there is no IPv6 loopback address")
    with other:
        assert "in use by another program" in kolu.refusal("web", "--port", port)
    Web(kolu, "--port", port)
    with pytest.raises(OSError, match="in use"):
        serve_on_ipv6()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("::1", port))


def test_a_proxy_that_was_not_named_is_refused(kolu, port):
    web, told = Web(kolu), Web(kolu, "--origin", "http://kolu.localhost", "--port", port)
    for name in "Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP":
        response = web.ask("/login", "POST", f"token={web.token}", **{name: "192.0.2.1"})
        assert response.status == 403 and "--origin" in response.text
    assert kolu.json("web", "logins") == []
    assert told.ask("/login", "POST", f"token={web.token}", X_Forwarded_For="127.0.0.1").status == 200


def test_a_web_db_of_version_1_keeps_its_token_and_authenticator_and_ends_its_cookies(kolu, port):
    token, authenticator, cookie = "7" * 64, "A" * 32, "c" * 64
    key = sha256(cookie.encode()).hexdigest()
    old_login = "INSERT INTO logins VALUES (?, ?, ?, '127.0.0.1', 'Firefox', 1)", (key[:8], key, time.time() * 1000)
    kolu("ls")
    (kolu.machine / "web").mkdir(mode=0o700)
    db = sqlite3.connect(kolu.machine / "web/web.db", isolation_level=None)
    db.executescript(f"""
        CREATE TABLE settings (name TEXT PRIMARY KEY, text TEXT NOT NULL);
        CREATE TABLE logins (id TEXT PRIMARY KEY, hash TEXT UNIQUE NOT NULL, created_at INTEGER NOT NULL,
                             address TEXT, browser TEXT, with_code INTEGER NOT NULL);
        INSERT INTO settings VALUES ('token', '{token}'), ('code_secret', '{authenticator}'),
                                    ('origin', 'https://kolu.test');
        PRAGMA user_version = 1""")
    db.execute(*old_login)

    first = kolu.run("web", "url")
    assert first.stdout == f"https://kolu.test/?token={token}\n" and "has ended 1 login," in first.stderr
    assert kolu.run("web", "url").stderr == "" and kolu.json("web", "logins") == []
    with pytest.raises(sqlite3.OperationalError):  # as an old server would, if it still ran
        db.execute(*old_login)
    web = Web(kolu, "--origin", "https://kolu.test", "--port", port)
    assert web.ask("/hosts", **bearer(cookie)).status == web.log_in(token=cookie).status == 401
    assert web.ask("/challenge", "POST", f"login={key[:8]}&nonce=n").status == 401
    assert web.log_in(code=code_of(authenticator)).status == 200 and web.socket().call("hello")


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
    secrets, sockets = [], []
    for _ in range(3):
        web.log_in()
        secrets.append(web.secret)
        sockets.append(web.socket())
    first, _, third = kolu.json("web", "logins")
    assert first["address"] == "127.0.0.1" and third["id"] in kolu("web", "logins")
    kolu("web", "revoke", first["id"])
    assert sockets[0].ending() == (4401, "this login has ended")
    assert web.ask("/logout", "POST", **bearer(secrets[1])).status == 200 and sockets[1].ending()[0] == 4401
    assert [web.ask("/hosts", **bearer(secret)).status for secret in secrets] == [401, 401, 200]
    assert sockets[2].call("hello") and "no login" in kolu.refusal("web", "revoke", first["id"])

    kolu("web", "revoke", "--all")
    assert sockets[2].ending()[0] == 4401 and web.log_in().status == 401
    assert web.log_in(token=kolu("web", "url").strip().split("=")[1]).status == 200
    with sqlite3.connect(kolu.machine / "web/web.db") as db:
        db.execute("UPDATE logins SET created_at = created_at - 31 * 86400000")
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
    assert not web.ask(f"/?token={web.token}").getheader("Location")
    refused = web.log_in()
    assert refused.status == 401 and "code" in refused.getheader("WWW-Authenticate")
    assert web.log_in(code=code_of(secret, 1)).status == 200 and web.socket().call("hello")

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
    local = Web(kolu, "--port", port)
    local.log_in()
    local.stop()
    web = Web(kolu, *flags)
    assert web.origin == "https://kolu.test"
    for _ in range(10):  # guesses without the token do not count towards the lockout
        assert web.log_in(token="wrong", code="000000").status == 401
    assert web.log_in(code=spent).status == 401
    code = code_of(secret, 1)
    assert web.log_in(code=f"{code[:3]} {code[3:]}").status == 200 and web.socket().call("hello")
    # This login was made without a code.
    assert web.ask("/hosts", Host=local.host, **bearer(local.secret)).status == 401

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
                                      "origins = \"http://localhost:9\", http://[::1]:9\r\n")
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


def test_a_newer_or_damaged_web_db_is_named_and_left(kolu):
    kolu("web", "logins")
    path = kolu.machine / "web/web.db"
    with sqlite3.connect(path) as db:
        db.execute("PRAGMA user_version = 3")
    assert "newer kolu" in kolu.refusal("web")
    path.write_bytes(b"damaged" * 100)
    assert "unpairs the authenticator" in kolu.refusal("web") and path.read_bytes() == b"damaged" * 100
