"""Live terminals stay reachable when the state root is read-only, deleted, or under another host name."""
import shutil
import subprocess

import pytest

from harness import DAEMONS, kill_and_wait, kill_together, stopped, until


def each_pair_comes_back(kolu, terminal):
    for spared in DAEMONS:
        kill_together(*(pid for daemon, pid in kolu.pids().items() if daemon != spared))
        assert kolu.evaluate(terminal, spared) == spared


def test_a_read_only_state_folder(kolu, window):
    kolu.drop_privileges()
    terminal = kolu.shell("--name", "kept")
    subprocess.run(["chmod", "-R", "a-w", kolu.root], check=True)
    try:
        kill_and_wait(kolu.pids()["padi"])
        viewer = window("attach", terminal)
        viewer.type(b"echo $((6 * 7))\r")
        viewer.see("^42")
        each_pair_comes_back(kolu, terminal)
        assert kolu.status()["terminals"] == 1 and kolu.record(terminal)["name"] == "kept"
        kolu.cut_power()
        assert "cannot use the state root" in kolu.refusal("ls")
    finally:
        subprocess.run(["chmod", "-R", "u+w", kolu.root], check=True)


@pytest.mark.parametrize("runtime", ["its own", "none"])
def test_a_deleted_state_root(kolu, runtime):
    if runtime == "none":
        del kolu.env["XDG_RUNTIME_DIR"]
    terminal, before = kolu.shell(), kolu.status()
    with stopped(*kolu.pids().values()):
        shutil.rmtree(kolu.root)
    assert kolu.status() == before
    until(lambda: list(kolu.root.glob("*/lock")))
    assert kolu.status(env={"XDG_RUNTIME_DIR": str(kolu.home)}) == before
    assert "all three daemons answer" in kolu("doctor", status=None)
    each_pair_comes_back(kolu, terminal)
    kolu("upgrade", "--force")
    assert kolu.evaluate(terminal, "kept") == "kept"
    until(lambda: kolu.run("create", "--toplevel", status=None).returncode == 0)
    assert len(kolu.records()) == kolu.status()["terminals"] == 2


def test_a_new_host_name_on_a_machine_with_no_id(kolu):
    unshare = ["unshare", "--mount", "--uts", "sh", "-c",
               'mount --bind /dev/null /etc/machine-id && hostname -F "$0" && exec "$@"', kolu.folder / "name"]
    (kolu.folder / "name").write_text("before\n")
    if subprocess.call([*unshare, "true"], stderr=subprocess.DEVNULL):
        pytest.skip("needs namespaces")
    kolu.wrap(*unshare)
    terminal, before = kolu.shell("--name", "kept"), kolu.status()
    (kolu.folder / "name").write_text("after\n")
    assert kolu.status() == before
    each_pair_comes_back(kolu, "kept")
    kolu("upgrade", "--force")
    assert kolu.machine.name == "host-before"

    kolu("stop", "--park")
    for verb in ("status", "ls", "doctor"):
        said = kolu.run(verb, status=None)
        assert f"{kolu.root}/host-before has saved terminals" in said.stdout + said.stderr
    kolu("stop")
    shutil.rmtree(kolu.root / "host-after")
    (kolu.root / "host-before").rename(kolu.root / "host-after")
    kolu("restore")
    assert kolu.evaluate(terminal, "back") == "back"
    kolu("stop", "--kill-terminals")
