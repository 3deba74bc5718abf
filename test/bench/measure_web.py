"""The page in Chromium, beside ttyd running tmux."""
from __future__ import annotations

import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

from hosts import BUILD, Host, wait_for
from report import table

KOLU = BUILD / "bin/kolu"
TERMINALS = 50
ECHO = [sys.executable, "-ISc", "import os, tty\ntty.setraw(0)\nkey = b'.'\n"
        "while key: os.write(1, b'\\r[' + key + b']'); key = os.read(0, 1)"]


def in_browser(url: str, selector: str) -> dict[str, Any]:
    return json.loads(subprocess.check_output(["node", Path(__file__).with_name("in_browser.js"), url, selector]))


def with_kolu(in_view: bool) -> dict[str, Any]:
    with Host() as host:
        programs = [ECHO, *[["cat"]] * (TERMINALS - 2)]
        programs.insert(1 if in_view else len(programs), ["yes"])
        ids = [host.run(KOLU, "create", "--toplevel", "--no-shell", "--", *argv) for argv in programs]
        try:
            host.serve(KOLU, "web", "--port", 0)
            wait_for(lambda: not subprocess.call([KOLU, "web", "url"], env=host.env, stdout=subprocess.DEVNULL,
                                                 stderr=subprocess.DEVNULL))
            return in_browser(host.run(KOLU, "web", "url"), f'[data-terminal="{ids[0]}"] .pane-screen')
        finally:
            host.run(KOLU, "stop", "--kill-terminals")


def with_ttyd(in_view: bool) -> dict[str, Any]:
    with Host() as host, socket.create_server(("127.0.0.1", 0)) as finder:
        tmux = ["tmux", "-f", "/dev/null", "-S", host.folder / "tmux"]
        port = finder.getsockname()[1]
        finder.close()
        host.run(*tmux, "new-session", "-d", *ECHO)
        try:
            host.run(*tmux, *(["split-window", "-h"] if in_view else ["new-window"]), "-d", "yes")
            for _ in range(TERMINALS - 2):
                host.run(*tmux, "new-window", "-d", "cat")
            # Without a GPU, this renderer is its fastest.
            host.serve("ttyd", "-d", 0, "-W", "-i", "127.0.0.1", "-p", port, "-t", "rendererType=dom", *tmux, "attach")
            wait_for(lambda: not socket.socket().connect_ex(("127.0.0.1", port)))
            return in_browser(f"http://127.0.0.1:{port}/", "#terminal-container")
        finally:
            host.run(*tmux, "kill-server")


def web() -> None:
    peers = {"kolu": with_kolu, **({"ttyd and tmux": with_ttyd} if shutil.which("ttyd") else {})}
    figures = {name: [measure(False), measure(True)] for name, measure in peers.items()}
    if len(figures) > 1:
        figures["kolu ÷ ttyd"] = [{key: ours[key] / theirs[key] for key in ours} for ours,
                                  theirs in zip(*figures.values())]
    table(f"{TERMINALS} terminals, one running `yes`, ms",
          ["key echo, p50 / p99, the flood out of view", "the flood in view", "first paint, out of view / in view"],
          {name: [*(f"{run['p50']:.2f} / {run['p99']:.2f}" for run in runs),
                  " / ".join(f"{run['paint']:.2f}" for run in runs)]
           for name, runs in figures.items()})


MEASURES = (web,)
