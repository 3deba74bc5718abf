"""Work with the real agents from one window, over a real ssh login, as a user of tmux would."""
import re

import pytest

from harness import BUILD, PROMPT, Kolu, is_stopped, until
from mock_apis import Call
from repos import Repo
from sshd import Sshd
from standins import KINDS

DIALOG = "Do you want to proceed|Would you like to run|Allow execution|Permission required"


@pytest.fixture
def login(kolu, agents, xterm):
    """A window in which the user has logged in to the machine of the agents."""
    sshd = Sshd(kolu.folder / "sshd", {**kolu.env, "PATH": f"{kolu.bin}:{kolu.env['PATH']}"})
    window = xterm(shell=True, size=(110, 32), name="foot")
    window.type(f"seq -f own%g 40; {sshd.command} -t box 'echo logged in; cd project; exec bash'\r".encode())
    window.see(f"^logged in\n{re.escape(PROMPT)}")
    yield window
    sshd.close()


def prompt(window, agents, terminal, text):
    """Type into the agent's own box."""
    until(lambda: agents.box(terminal) == "empty", window.screen)
    window.paste(text.encode())
    until(lambda: agents.box(terminal) == "draft", window.screen)
    agents.kolu("wait", terminal, "--until", "idle:400", "--timeout", 2000, status=None)
    window.type(b"\r")


def modes(window):
    """Without the margins, which follow the window's size."""
    return window.state()["modes"] | {"margins": None}


def shows_terminal(kolu, window, terminal):
    until(lambda: window.screen() == kolu.lines(terminal, "--viewport"),
          lambda: "\n".join([*window.screen(), "is not", *kolu.lines(terminal, "--viewport")]))


def test_four_agents_in_one_window(kolu, agents, login):
    terminals = {name: agents.start(name, create=("--name", name)) for name in KINDS}
    at_prompt = modes(login)
    login.type(b"kolu attach claude\r")
    for name, terminal in terminals.items():
        shows_terminal(kolu, login, terminal)
        prompt(login, agents, terminal, f"hello {name} mock:tool")
        login.see(DIALOG)
        agents.reach(terminal, "awaiting_user")
        login.type(b"\x1b[B\x1b[A\x1cd")  # no way of leaving may answer it
        login.see(r"detached from \w+\]\nready")
        assert modes(login) == at_prompt and agents.agent(terminal)["state"] == "awaiting_user"
        login.type(f"kolu attach {name}\r".encode())
        login.see(DIALOG)
        login.command("n")

    shows_terminal(kolu, login, terminals["claude"])
    for name in ("codex", "gemini", "opencode", "claude"):  # the one that is shown comes last
        terminal = terminals[name]
        login.command("sg" if name == "claude" else "s")
        login.see(f"^› {name} +needs you")
        login.type(b"yq")
        until(lambda: agents.turns(terminal, "outcome") == [("done",)], login.screen)
    until(lambda: b"opencode finished" in login.output)

    for name in ("codex", "gemini", "opencode"):
        login.command("a")
        login.see(f"You said: hello {name}")
        shows_terminal(kolu, login, terminals[name])
        login.resize(100 + len(name), 28 + len(name))
        shows_terminal(kolu, login, terminals[name])
        login.command("[")
        login.see(f"^── turn 1 .*\n› hello {name}")
        login.type(b"q")
        shows_terminal(kolu, login, terminals[name])
    login.command("d")
    login.see(r"detached from \w+\]\nready")
    assert modes(login) == at_prompt
    assert len([line for line in login.lines() if re.fullmatch(r"own\d+", line)]) == 40


@pytest.mark.parametrize("name", KINDS)
def test_the_scrollback_gets_a_reply_no_more_often_than_the_agent_prints_it(kolu, agents, login, name):
    agents.model.scripts["long"] = lambda _: "\n\n".join(f"point {n}." for n in range(60))
    terminal = agents.start(name, create=("--name", name))
    kolu.shell("--name", "other")
    kolu("ask", terminal, "mock:long")
    login.type(f"kolu attach {name}\r".encode())
    for cols in (100, 120, 90):
        shows_terminal(kolu, login, terminal)
        login.resize(cols, 32)
        until(lambda: kolu.record(terminal)["cols"] == cols)
        kolu("wait", terminal, "--until", "idle:1000")
        shows_terminal(kolu, login, terminal)
        login.command("n")
        login.see("^ready")
        login.command("n")
    shows_terminal(kolu, login, terminal)
    lines, printed = login.lines(), kolu("snapshot", terminal)
    assert all("".join(lines).count(f"point {n}.") <= max(printed.count(f"point {n}."), 1) for n in range(40))
    assert len([line for line in lines if re.fullmatch(r"own\d+", line)]) == 40


@pytest.mark.parametrize("name", KINDS)
def test_ctrl_z_returns_to_the_shell_and_fg_to_the_agent(kolu, agents, login, name):
    login.type(f"kolu run {name}\r".encode())
    (terminal,) = until(kolu.records)
    agents.reach(terminal, "waiting")
    until(lambda: agents.box(terminal) == "empty", login.screen)
    kitty = login.state(bytes(login.output))["modes"]["kitty_flags"]
    control_z = b"\x1b[122;5u" if kitty else b"\x1a"
    login.type(control_z * (2 if name == "gemini" else 1))  # Gemini asks for a second press
    login.see(r"Stopped .*\nready")
    assert is_stopped(kolu.record(terminal)["pid"])
    login.type(b"echo the shell $((6 * 7))\r")
    login.see("^the shell 42")
    login.type(b"fg\r")
    until(lambda: not is_stopped(kolu.record(terminal)["pid"]))
    kolu("wait", terminal, "--until", "idle:500")
    prompt(login, agents, terminal, "back again")
    login.see("You said: back again")
    until(lambda: agents.turns(terminal, "outcome") == [("done",)])


def photograph(window, path, scratch, theme="dark"):
    """Draw what the window shows, by replaying its output in a kolu of its own."""
    camera = Kolu(scratch)
    try:
        (camera.home / "output").write_bytes(window.output)
        terminal = camera.program(["sh", "-c", "stty raw -echo; cat output; touch done; sleep 999"],
                                  "--size", "{}x{}".format(*window.size))
        until((camera.home / "done").exists)
        camera("screenshot", terminal, "--theme", theme, "-o", path)
    finally:
        camera.close()


def test_pictures_of_the_fleet_view(kolu, agents, xterm, window, tmp_path):
    """They go to BUILD/fleet. `wide.png` is docs/fleet-view.png."""
    def tool(command):
        return lambda results: "Done." if results else Call(
            "Bash", {"command": command, "description": "Run the migration"})
    agents.model.scripts |= {"x": tool("npm run migrate -- --env staging"),
                             "y": lambda _: "The retry loop never reset its timer. I fixed that and added a test."}
    shop, site = Repo.new(kolu, "project/shop"), Repo.new(kolu, "project/site")
    tasks = [("claude", shop, "migrate-orders", "Move orders to the new schema", "mock:x"),
             ("codex", shop, "flaky-retry", "Why is the retry test flaky?", "mock:y"),
             ("claude", shop, "checkout", "Add gift cards to the checkout", "mock:until=never"),
             ("gemini", site, "docs", "Rewrite the install guide", "mock:until=never"),
             ("opencode", site, "dark-mode", "Follow the system's theme", None)]
    agents.trust(*(repo.path / ".worktrees" / name for _, repo, name, *_ in tasks), shop.path, site.path)
    for agent, repo, name, text, meaning in tasks:
        agents.model.meanings[text], agents.model.titles[text] = meaning, text
        terminal = agents.start(agent, create=("--worktree", name, "--intent", text), cwd=repo.path)
        for number in range(len(name) % 4):
            (repo.path / ".worktrees" / name / f"new{number}").touch()
        if meaning:
            kolu("ask", terminal, "--no-wait", text)
    kolu("create", "--parent", "checkout", "--name", "dev-server", "--cwd", shop.path / ".worktrees/checkout", "--",
         "python3", "-m", "http.server", "3000")
    kolu("sleep", kolu.shell("--name", "notes"))
    until(lambda: len(kolu.json("inbox", "--all")) == 2 and '"port":3000' in kolu("ls", "--json").replace(" ", ""))

    folder = BUILD / "fleet"
    folder.mkdir(exist_ok=True)
    for name, size, theme, env in (("wide", (166, 26), "dark", {}), ("80x24", (80, 24), "light", {}),
                                   ("no-color", (80, 24), "dark", {"NO_COLOR": "1"}), ("narrow", (45, 30), "dark", {})):
        shown = (window if theme == "light" else xterm)("attach", size=size, env=env)
        shown.see("^› migrate-orders +needs you"), shown.see(r"1\. Yes")
        photograph(shown, folder / f"{name}.png", tmp_path / name, theme)
        if name == "narrow":
            for keys, text, part in (("?", "interrupt its", "help"), ("qc", "Worktree", "form"),
                                     ("\x03jr", "conversation", "pager"), ("q\r\x1c", "d detach", "hint")):
                shown.type(keys.encode())
                shown.see(text)
                photograph(shown, folder / f"{part}.png", tmp_path / part)
