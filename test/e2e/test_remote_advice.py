"""What kolu says about a host, and leaves on it, stays true of that host."""
import json
import re
import subprocess

from harness import kill_and_wait, until
from remote import box  # noqa: F401


def test_a_suggested_command_acts_on_the_host(kolu):
    terminal = kolu.shell("--name", "nap")
    until(lambda: "`kolu --host box send " in kolu.run("exec", "nap", "--timeout", 500, "--", "cat", status=124).stderr)
    assert "`kolu --host box stop --kill-terminals`" in kolu.refusal("stop")
    kolu("sleep", "nap")
    assert f"`kolu wake {terminal[:8]}`" in kolu.remote.refusal("send", "nap", "x")
    refusal = json.loads(kolu.run("surface", "lifecycle_sendInput", "nap", "--text", "x", status=1).stderr)
    assert "`kolu --host box wake " in refusal["message"]
    kolu(*re.findall("`kolu (.*)`", kolu.refusal("send", "nap", "x"))[0].split(), host=None)
    assert kolu.remote.record(terminal)["state"] == "active"

    assert "→ kolu --host box setup --shell-init" in kolu("doctor", status=None)
    assert "kolu --host box setup --shell-init" in [f["remedy"] for f in kolu.json("doctor", status=None)["findings"]]

    # A refusal repeats the id that it was given, so this has padi suggest every verb.
    verbs = re.findall(r"^  ([a-z][-a-z]+)  ", kolu("--help"), re.MULTILINE)
    said = "".join(kolu.refusal("snapshot", " ".join(f"`kolu {verb}`" for verb in verbs[i:i + 10]))
                   for i in range(0, len(verbs), 10))
    assert re.findall(r"`kolu --host box ([-a-z]+)`", said) == verbs
    assert "'(kolu ls) kolu ls'" in kolu.refusal("snapshot", "(kolu ls) kolu ls")
    assert "'(kolu --host box kill a)'" in kolu.refusal("snapshot", "(kolu kill a)"), "as the released padi writes it"
    assert "does not run `kolu shell-init`" in kolu("doctor", status=None)


def test_host_ls_reports_parked_terminals_with_no_daemon_running_and_an_upgrade(kolu):
    kolu("host", "add", "box", host=None)
    terminal = kolu.shell()
    kill_and_wait(kolu.record(terminal)["pid"])
    until(lambda: kolu.remote.record(terminal)["state"] == "parked")
    kolu.remote("stop")
    assert kolu("host", "ls", host=None).endswith("  1 parked: `kolu --host box restore`\n")
    (row,) = kolu.json("host", "ls", host=None)
    assert row["parked"] == 1 and "upgradeWaiting" not in row

    kolu("restore")
    kolu.bin = kolu.other_build()
    assert re.search(r"up +1 +0 +0 +another build: `kolu --host box upgrade`\n", kolu("host", "ls", host=None))
    assert kolu.json("host", "ls", host=None)[0]["upgradeWaiting"] in kolu("--version")


def test_the_start_up_line_on_a_host_follows_an_upgrade(kolu):
    kolu.set_remote_env(KOLU_PADI_STATE_DIR=str(kolu.remote.home / ".local/state/kolu"))
    new = kolu.bin
    kolu.bin = kolu.other_build("old")
    assert "added a line" in kolu("setup", "--shell-init", status=None)
    kolu.bin = new
    kolu("upgrade")
    assert len(kolu.bundle_names()) == 1 and "makes agents durable" in kolu("doctor", status=None)
    launcher = subprocess.check_output(["bash", "-c", ". ~/.bashrc; declare -f __kolu_launch"], env=kolu.remote.env,
                                       text=True)
    (path,) = set(re.findall("'(/.*?)'", launcher))
    assert "bundles" not in path and subprocess.check_output([path, "--version"], text=True) == kolu("--version")
