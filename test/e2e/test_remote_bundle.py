"""How kolu gets onto a host that has never seen it."""
import os
import platform
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import msgpack
import pytest

from harness import PATIENCE_S, until
from remote import box  # noqa: F401

MACHINE = platform.machine()


def in_own_mounts(script, *args):
    """For Sshd.log_in_with: run a script in a mount namespace, then the session. $@ is the session."""
    unshare = ("unshare", "--mount", *(() if os.geteuid() == 0 else ("--map-root-user",)))
    if subprocess.run([*unshare, "true"], stderr=subprocess.DEVNULL).returncode:
        pytest.skip("this user may not make a mount namespace")
    return (*unshare, "sh", "-ec", script, "sh", *args)


def pack(kolu):
    return Path(kolu("relay", "pack", kolu.folder, host=None).strip())


def with_tool(kolu, name, script):
    """Put a script first on the host's PATH."""
    tools = kolu.remote.folder / "tools"
    tools.mkdir(exist_ok=True)
    (tools / name).write_text(f"#!/bin/sh\n{script}\n")
    (tools / name).chmod(0o755)
    kolu.sshd.log_in_with({**kolu.remote.env, "PATH": f"{tools}:{kolu.remote.env['PATH']}"})
    return tools / name


@pytest.mark.also_plain  # ASan adds libraries to the bundle
def test_a_host_with_none_of_our_libraries(kolu):
    """The host's root holds a static busybox and nothing else: no libc, no loader, no /etc."""
    root, busybox = kolu.remote.folder / "bare", shutil.which("busybox")
    for folder in ("bin", "dev", "proc", "tmp", kolu.remote.folder, kolu.remote.runtime):
        (root / str(folder).lstrip("/")).mkdir(parents=True, exist_ok=True)
    shutil.copy(busybox, root / "bin")
    for tool in ("sh", "env", "tar", "uname", "mkdir", "rm", "sed", "tr", "ls"):
        (root / "bin" / tool).symlink_to("busybox")
    kolu.sshd.log_in_with({**kolu.remote.env, "SHELL": "/bin/sh", "PATH": "/bin"}, in_own_mounts(
        f'for d in /dev /proc {kolu.remote.folder} {kolu.remote.runtime}; do mount --rbind $d {root}$d; done\n'
        f'exec {busybox} chroot {root} "$@"'))

    terminal = kolu.create()
    assert kolu.evaluate(terminal, '"$(ls -m / 2>/dev/null || echo /*)"').count("lib") == 0
    shell = kolu.evaluate(terminal, "$$")
    assert kolu.json("upgrade", "--force") == {"replaced": ["kaval", "keeper", "padi"]}
    for daemon in ("kaval", "keeper", "padi"):
        kolu.crash(daemon)
        assert kolu.evaluate(terminal, "$$") == shell
    assert terminal in kolu.evaluate(terminal, '"$(kolu surface keys terminals)"')
    kolu("stop", "--kill-terminals")


@pytest.mark.also_plain  # ASan adds libraries to the bundle
def test_the_hosts_own_libraries_are_never_used(kolu):
    decoys = kolu.remote.folder / "decoys"
    decoys.mkdir()
    (decoys / "libsqlite3.so.0").write_text("not a library")
    kolu.sshd.log_in_with({**kolu.remote.env, "LD_LIBRARY_PATH": str(decoys)})
    kolu.shell()
    for pid in kolu.pids().values():
        mapped = set(re.findall(r"/\S*(?:\.so\S*|loader)$", Path(f"/proc/{pid}/maps").read_text(), re.MULTILINE))
        assert mapped and all(path.startswith(str(kolu.bundles)) for path in mapped), mapped


@pytest.mark.also_plain  # ASan adds libraries to the bundle
def test_a_bundle_runs_wherever_it_is_unpacked_or_moved(kolu):
    subprocess.run(["tar", "-xf", pack(kolu), "-C", kolu.remote.home], check=True)
    (place,) = kolu.remote.home.glob(f"*-{MACHINE}")
    for name in ("first place", "a place with a longer name"):
        place = kolu.remote.bin = place.rename(kolu.remote.home / name)
        kolu.remote.shell()
        assert f"{place}/lib/loader" in Path(f"/proc/{kolu.remote.pids()['padi']}/maps").read_text()
        kolu.remote("stop", "--kill-terminals")


def test_progress_is_shown_to_a_person_and_wiped(kolu, window):
    first = window("--host", "box", "ls")
    assert first.finish() == 0
    assert re.search(rb"copying kolu to box \[#{20}\] (\d+)/\1 MiB", first.output)
    assert first.screen() == ["no terminals."]
    second = window("--host", "box", "ls")
    assert second.finish() == 0 and b"copying" not in second.output


def test_first_contacts_at_once_make_one_copy(kolu):
    commands = [kolu.start("create", "--toplevel") for _ in range(4)]
    assert [(command.communicate(timeout=PATIENCE_S)[1][:9]) for command in commands] == ["— created"] * 4
    assert len(kolu.records()) == 4
    until(lambda: len(kolu.bundle_names()) == 1, kolu.bundle_names)


@pytest.mark.parametrize("damage, cause", [
    ('head -c 2000000 | /bin/tar "$@"', "cannot copy kolu"),
    ('/bin/tar "$@" && printf x | dd of="$(echo */bin/padi)" bs=1 seek=9 conv=notrunc', "bin/padi is damaged"),
    ('/bin/tar "$@" && rm */manifest', "manifest is missing")])
def test_a_bad_copy_leaves_nothing(kolu, damage, cause):
    tar = with_tool(kolu, "tar", damage)
    assert cause in kolu.refusal("ls")
    until(lambda: not kolu.bundle_names())
    tar.unlink()
    kolu("ls")


def test_a_copy_that_is_interrupted_does_no_harm(kolu):
    tar = with_tool(kolu, "tar", f'head -c 3000000 | /bin/tar "$@"; touch {kolu.remote.home}/halfway\n'
                                 f'until [ -e {kolu.remote.home}/gone ]; do sleep 0.02; done; exit 2')
    first = kolu.start("ls")
    until((kolu.remote.home / "halfway").exists)
    first.kill()
    assert all(name.startswith(".incoming") for name in kolu.bundle_names())
    tar.rename(tar.with_name("running"))
    kolu("ls")
    (kolu.remote.home / "gone").touch()
    until(lambda: len(kolu.bundle_names()) == 1, kolu.bundle_names)


def test_a_damaged_bundle_or_a_moved_home_is_repaired(kolu):
    kolu("status")
    (name,) = kolu.bundle_names()
    (kolu.bundles / name / "lib/libc.so.6").write_text("")
    kolu("status")
    os.truncate(kolu.bundles / name / "lib/libc.so.6", 8192)
    kolu("status")
    moved = (kolu.remote.home / ".local/share").rename(kolu.remote.home / "moved")
    kolu.set_remote_env(XDG_DATA_HOME=str(moved))
    kolu.shell()


@pytest.mark.parametrize("options, cause", [
    ("size=2m", "No space left on device"), ("ro", "Read-only file system"), ("noexec", "Permission denied")])
def test_a_home_that_cannot_take_it(kolu, options, cause):
    kolu.sshd.log_in_with(kolu.remote.env,
                          in_own_mounts(f'mount -t tmpfs -o {options} home {kolu.remote.home}; exec "$@"'))
    assert re.search(f"box: .*{cause}.*XDG_DATA_HOME", kolu.refusal("ls"))


def test_another_kind_of_machine(kolu):
    with_tool(kolu, "uname", '[ "$1" = -s ] && echo Darwin || echo arm64')
    assert "box runs Darwin, and kolu needs Linux" in kolu.refusal("ls")

    with_tool(kolu, "uname", '[ "$1" = -s ] && echo Linux || echo sparc')
    supplied = kolu.home / ".local/share/kolu" / pack(kolu).name.replace(MACHINE, "sparc")
    message = kolu.refusal("ls")
    assert "make bundle" in message and supplied.name in message and str(supplied.parent) in message

    installed = kolu.remote.home / ".local/bin/kolu"
    installed.parent.mkdir(parents=True)
    installed.symlink_to(kolu.other_build() / "kolu")
    assert kolu.status()["padi"] is None and not kolu.bundles.exists()
    kolu.shell()
    assert kolu.status()["padi"]["build"].startswith(b"other".hex())


def test_the_suggestions_of_a_released_kolu_on_the_host_get_its_name(kolu):
    said = """`{0} upgrade` keeps every terminal\n→ {0} ls, which starts it\n"remedy": "{0} setup"\nor: {0} setup --undo
left alone: kolu works without, `kolu web url` and `kolu shell-init`\n"""
    messages = [[2, "stdout", [{"data": said.format("kolu").encode()}]], [2, "exit", [{"status": 0}]]]
    (kolu.remote.home / "answer").write_bytes(b"\n@kolu-1 open\n" + b"".join(map(msgpack.packb, messages)))
    with_tool(kolu, "uname", '[ "$1" = -s ] && echo Linux || echo sparc')
    with_tool(kolu, "kolu", "cat ~/answer")
    assert kolu("doctor") == said.format("kolu --host box")


def test_a_supplied_bundle_is_the_one_that_is_copied(kolu):
    archive = pack(kolu)
    (kolu.home / "mark").touch()
    with tarfile.open(archive, "a") as adding:
        adding.add(kolu.home / "mark", f"{archive.stem.removeprefix('kolu-')}/mark")
    (kolu.home / ".local/share/kolu").mkdir(parents=True)
    archive.rename(kolu.home / ".local/share/kolu" / archive.name)
    kolu("status")
    assert list(kolu.bundles.glob("*/mark"))


def test_the_tmux_stand_in_works_on_the_host(kolu):
    leader = kolu.shell("--tmux")
    assert kolu("exec", leader, "--", "tmux", "new-session", "-d", "-P", "-F", "#D", "cat").split() == ["%0"]
    assert [record["tmux"] for record in kolu.records().values() if record.get("parentId") == leader] == ["pane"]
