"""Old shells reach the ssh agent and the display of the newest login."""
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from harness import until


@pytest.fixture
def login(kolu):
    """A function that starts a real ssh agent with one key of the given name, and returns the agent and its
    environment."""
    agents = []

    def log_in(name):
        key, env = kolu.folder / name, {"SSH_AUTH_SOCK": f"{kolu.runtime}/{name}"}
        agents.append(subprocess.Popen(["ssh-agent", "-D", "-a", env["SSH_AUTH_SOCK"]], stdout=subprocess.PIPE))
        agents[-1].stdout.readline()
        until(lambda: subprocess.run(["ssh-add", "-l"], env=env, capture_output=True).returncode == 1)
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-C", name, "-f", key], check=True)
        subprocess.run(["ssh-add", "-q", key], env=env, check=True)
        return agents[-1], env
    yield log_in
    for agent in agents:
        agent.terminate()
        agent.communicate()


def key_seen(kolu, terminal):
    return kolu.evaluate(terminal, '"$(ssh-add -L | cut -d" " -f3)"')


def visit(window, *args, **options):
    opened = window(*args, **options)
    opened.see("ready")
    opened.close()


def test_old_shells_reach_the_agent_of_the_login_that_attached_last(kolu, window, login):
    first, env = login("first")
    kolu.pids()
    visit(window, "run", "--name", "ran", env=env)
    created = kolu.shell(env=env)
    pinned = kolu.shell("--env", "SSH_AUTH_SOCK", env=login("pinned")[1])
    visit(window, "attach", "ran", env=env)
    assert key_seen(kolu, "ran") == key_seen(kolu, created) == "first"

    first.terminate()
    visit(window, "attach", "ran", env=login("second")[1])
    assert key_seen(kolu, "ran") == key_seen(kolu, created) == "second"
    kolu("upgrade", "--force")
    visit(window, "run", "--name", "ran", env=login("third")[1])
    assert (key_seen(kolu, "ran"), key_seen(kolu, pinned)) == ("third", "pinned")


def test_only_a_living_agent_that_is_not_the_link_itself_replaces_it(kolu, window, login):
    visit(window, "run", "--name", "ran", env=login("first")[1])
    link = kolu.evaluate("ran", "$SSH_AUTH_SOCK")
    (kolu.home / "roundabout").symlink_to(link)
    for offered in (link, f"{kolu.home}/roundabout", "/gone", f"{kolu.home}/.bashrc", ""):
        visit(window, "attach", "ran", env={"SSH_AUTH_SOCK": offered})
    visit(window, "attach", "--read-only", "ran", env=login("watcher")[1])
    assert key_seen(kolu, "ran") == "first"
    kolu("stop", "--kill-terminals")
    assert not os.path.lexists(Path(link).parent)


def test_a_shell_can_fetch_the_display_of_the_latest_attach(kolu, window):
    terminal = kolu.shell(env={"DISPLAY": "localhost:10", "WAYLAND_DISPLAY": "old"})
    odd = "/tmp/it's \\ $(odd)"
    visit(window, "attach", terminal, env={"DISPLAY": "localhost:11", "XAUTHORITY": odd})
    kolu.type(terminal, 'eval "$(kolu shell-init bash --display)"')
    assert kolu.evaluate(terminal, '"$DISPLAY ${WAYLAND_DISPLAY-unset} $XAUTHORITY"') == f"localhost:11 unset {odd}"
    script = f"{shlex.quote(str(kolu.bin))}/kolu shell-init fish --display | source; printenv XAUTHORITY"
    assert subprocess.check_output(["fish", "-Nc", script], env=kolu.env, text=True) == f"{odd}\n"
