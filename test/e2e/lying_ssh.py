"""For KOLU_SSH: a host that cannot be trusted, with no network behind it.

usage: lying_ssh.py say HEX                  answers every request with these bytes
       lying_ssh.py poison SOCKET FOLDER     relays to a padi, and puts escapes into all that it says
"""
import os
import re
import socket
import sys
import threading

import msgpack

POISON = "POISON\x1b]52;c;cm0=\x07\x1b[6n\x9b2J\r"
# If these values were changed, the client would stop before it printed anything.
UNTOUCHED_KEYS = {"daemon", "result", "kind", "state", "fired"}
asked = bytearray()


def poisoned(item, key=None):
    if isinstance(item, dict):
        return {name: poisoned(part, name) for name, part in item.items()}
    if isinstance(item, list):
        return [poisoned(part) for part in item]
    if key == "stateRoot":
        return sys.argv[3]
    if key == "id" and b"create" not in asked:
        return item
    if isinstance(item, bytes):
        return POISON.encode() + item
    return POISON + item if isinstance(item, str) and key not in UNTOUCHED_KEYS else item


def notify(method, **params):
    os.write(1, msgpack.packb([2, method, [params]]))


def carry_requests(padi):
    while data := os.read(0, 1 << 16):
        asked.extend(data)
        padi.sendall(data)
    padi.shutdown(socket.SHUT_WR)


def relay():
    padi = socket.socket(socket.AF_UNIX)
    padi.connect(sys.argv[2])
    threading.Thread(target=carry_requests, args=(padi,), daemon=True).start()
    for message in msgpack.Unpacker(padi.makefile("rb", buffering=0)):
        os.write(1, msgpack.packb(poisoned(message)))


def main():
    if "-G" in sys.argv:
        return
    script = b""
    while not script.endswith(b"exit\n}\n"):
        script += os.read(0, 1 << 16)
    if sys.argv[1] == "say":
        os.write(1, bytes.fromhex(sys.argv[2]))
        return
    request = re.findall(rb"^set -- (\w+)", script, re.MULTILINE)[0]
    os.write(1, b"\n@kolu-1 open\n")
    if request == b"caller":
        notify("caller", cwd="/", callerEnv=[f"HOME={os.environ['HOME'].replace('/local/', '/remote/')}"])
    elif request == b"verb":
        notify("stdout", data=POISON.encode())
        notify("stderr", data=POISON.encode())
        notify("exit", status=0)
    else:
        relay()


if __name__ == "__main__":
    main()
