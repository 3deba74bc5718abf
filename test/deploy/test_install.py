"""`make install`, `make uninstall` and `make dist`."""
import os
import subprocess
import tarfile

import pytest

from harness import PROGRAMS, SOURCE, Kolu


def make(*args):
    env = {name: text for name, text in os.environ.items() if name != "MAKEFLAGS"}
    return subprocess.check_output(["make", "-s", *args], cwd=SOURCE, env=env, text=True)


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_a_staged_install_names_only_its_prefix_and_uninstall_leaves_no_file(tmp_path):
    stage = tmp_path / "it's a stage"
    settings = f"DESTDIR={stage}", "PREFIX=/opt/a & b"
    make("install", *settings)
    prefix = stage / "opt/a & b"
    assert files(prefix) >= {*(f"libexec/kolu/{program}" for program in PROGRAMS), "share/man/man1/kolu.1",
                             "share/bash-completion/completions/kolu", "lib/systemd/user/kolu.target"}
    assert files(prefix / "bin") == {"kolu"} and (prefix / "bin/kolu").exists()
    assert 'ExecStart="/opt/a & b/libexec/kolu/padi"' in (prefix / "lib/systemd/user/padi.service").read_text()
    make("uninstall", *settings)
    assert not files(stage)


def test_installing_over_running_daemons_and_uninstalling_end_no_shell(tmp_path):
    prefix, kolu = tmp_path / "prefix", Kolu(tmp_path / "user")
    try:
        make("install", f"PREFIX={prefix}")
        kolu.bin = prefix / "bin"
        terminal, pids = kolu.shell(), kolu.pids()
        make("install", f"PREFIX={prefix}")
        assert kolu.evaluate(kolu.shell(), '"$(kolu ls | grep -c active)"') == "2" and kolu.pids() == pids
        kolu.bin = SOURCE / "build/bin"
        make("uninstall", f"PREFIX={prefix}")
        kolu.crash("kaval")
        assert kolu.evaluate(terminal, "kept") == "kept"
    finally:
        kolu.close()


@pytest.mark.skipif(not (SOURCE / ".git").exists(), reason="this is not a git checkout")
def test_the_source_archive_holds_the_tracked_files_and_the_page_and_is_reproducible(tmp_path):
    archives = [make("dist", f"BUILD={tmp_path / name}").strip() for name in ("one", "two")]
    assert subprocess.call(["cmp", *archives]) == 0
    with tarfile.open(archives[0]) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=SOURCE, text=True).split("\0")[:-1]
    assert names == {*tracked, "packaging/page.msgpack"}
