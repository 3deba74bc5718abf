"""The package and the README, on a Debian that has nothing else. `make test-packages` runs this."""
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import harness
from harness import DAEMONS, SOURCE, Kolu, until
from window import Window

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap needs root")
BASE = SOURCE / "build/debootstrap"
AUTHORITIES = "/usr/local/share/ca-certificates"


def run(*argv, **options):
    return subprocess.run(argv, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


@pytest.fixture(scope="module")
def debs(tmp_path_factory):
    """This tree's package, and that of a next release, each made from the source archive."""
    folder = tmp_path_factory.mktemp("debs")
    archive = SOURCE / run("make", "-s", "dist", cwd=SOURCE).splitlines()[-1]
    run("tar", "-xf", archive, "--strip-components=1", cwd=folder)
    maintainer = {"DEBFULLNAME": run("git", "config", "user.name", cwd=SOURCE).strip(),
                  "DEBEMAIL": run("git", "config", "user.email", cwd=SOURCE).strip()}

    def build():
        return Path(run("make", "-s", "deb", cwd=folder, env={**os.environ, **maintainer}).splitlines()[-1])
    older, makefile = build(), folder / "GNUmakefile"
    makefile.write_text(re.sub(r"(?m)^VERSION := .*", r"\g<0>.1", makefile.read_text()))
    return older, build()


class FreshRoot(Kolu):
    """`bin/kolu` runs the root's own, as its one user, who may use sudo."""

    def __init__(self, folder):
        super().__init__(folder)
        self.runtime.rmdir()
        if not BASE.exists():
            shutil.rmtree(f"{BASE}.new", ignore_errors=True)
            BASE.parent.mkdir(exist_ok=True)
            suite = platform.freedesktop_os_release()["VERSION_CODENAME"]
            run("debootstrap", "--variant=minbase", suite, f"{BASE}.new")
            os.rename(f"{BASE}.new", BASE)
        self.tree, self.bin = folder / "tree", folder / "bin"
        run("cp", "-a", BASE, self.tree)
        # Copy the network settings, so that the root reaches the same package servers.
        for name in ("hosts", "resolv.conf"):
            shutil.copy(f"/etc/{name}", self.tree / "etc")
        if os.path.isdir(AUTHORITIES):
            shutil.copytree(AUTHORITIES, f"{self.tree}{AUTHORITIES}", dirs_exist_ok=True)
        (self.tree / "dev/ptmx").unlink()
        (self.tree / "dev/ptmx").touch()
        # No package starts a service, such as the sshd that the tests need, on this machine's network.
        (self.tree / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
        (self.tree / "usr/sbin/policy-rc.d").chmod(0o755)
        self.holder = subprocess.Popen(["unshare", "--mount", "--pid", "--fork", "--kill-child",
                                        Path(__file__).with_name("fresh_root.sh"), self.tree], stdout=subprocess.PIPE)
        assert self.holder.stdout.readline() == b"ready\n"
        init = Path(f"/proc/{self.holder.pid}/task/{self.holder.pid}/children").read_text().strip()
        self.enter = ["nsenter", "--target", init, "--mount", "--pid"]
        self.env = {"PATH": "/usr/sbin:/usr/bin", "LANG": "C.UTF-8", "TERM": "xterm-256color",
                    "HOME": "/home/person", "SHELL": "/bin/bash", "USER": "person"}
        self.as_root("useradd --create-home --uid 61234 --shell /bin/bash person")
        (self.tree / "home/person/.bashrc").write_text(f"PS1='{harness.PROMPT} '\n")
        self.bin.mkdir()
        self.use("kolu")

    def as_root(self, script):
        return run(*self.enter, "sh", "-ec", script,
                   env={**self.env, "HOME": "/root", "DEBIAN_FRONTEND": "noninteractive"})

    def use(self, program):
        (self.bin / "kolu").write_text(
            f"#!/bin/sh\nexec {' '.join(self.enter)} setpriv --reuid person --regid person --init-groups "
            f'env -C /home/person PATH=/usr/bin {program} "$@"\n')
        (self.bin / "kolu").chmod(0o755)

    def install(self, deb):
        shutil.copy(deb, self.tree / "tmp")
        self.as_root(f"apt-get update -qq; apt-get install -y -qq --no-install-recommends /tmp/{deb.name}")

    def close(self):
        self.holder.kill()
        self.holder.communicate()
        shutil.rmtree(self.tree, ignore_errors=True)


@pytest.fixture
def fresh(tmp_path):
    root = FreshRoot(tmp_path)
    yield root
    root.close()


def test_the_package_is_lintian_clean_hardened_and_whole(debs):
    lintian = subprocess.run(["lintian", "--fail-on", "error,warning", "--display-info", debs[0]],
                             stdout=subprocess.PIPE, text=True)
    print(lintian.stdout)
    assert lintian.returncode == 0 and "hardening-" not in lintian.stdout
    content = run("dpkg-deb", "--contents", debs[0])
    for path in ("bin/kolu", "libexec/kolu/kaval-keeper", "lib/systemd/user/kolu.target", "share/man/man1/kolu.1.gz",
                 "share/bash-completion/completions/kolu", "share/zsh/vendor-completions/_kolu",
                 "share/fish/vendor_completions.d/kolu.fish"):
        assert f"./usr/{path}" in content
    assert not re.search(r"(pre|post)(inst|rm)", run("dpkg-deb", "--info", debs[0]))


@needs_root
def test_the_package_does_the_main_job_and_its_successor_keeps_the_terminals(debs, fresh):
    fresh.install(debs[0])
    window = Window(fresh, "run", "--name", "mine")
    window.see("ready")
    window.type(b"kept=$$; seq 3000; echo uid $(id -u)\r")
    window.see("uid 61234")
    fresh("detach", "mine")
    window.close()
    before = fresh.status(), fresh.lines("mine"), [record["pid"] for record in fresh.records().values()]

    fresh.install(debs[1])
    assert "upgradeWaiting" in fresh.status() and fresh.status()["kaval"] == before[0]["kaval"]
    fresh("kill", fresh.shell())
    assert fresh.json("upgrade") == {"replaced": ["kaval", "keeper", "padi"]}
    assert all(fresh.status()[d]["build"] != before[0][d]["build"] for d in DAEMONS)
    assert (fresh.lines("mine"), [record["pid"] for record in fresh.records().values()]) == before[1:]
    assert fresh.evaluate("mine", '"$kept $(kolu --version)"') == f"{before[2][0]} {fresh('--version').strip()}"
    fresh("doctor")

    window = Window(fresh, "run", "--name", "mine")
    window.see("uid 61234")
    fresh.as_root("apt-get purge -y -qq kolu")
    window.type(b"echo still $((6 * 7))\r")
    window.see("still 42")
    window.type(b"exit\r")
    window.finish()
    window.close()


@needs_root
def test_the_readmes_commands_work_from_a_clone(fresh, monkeypatch):
    """The last command runs the whole suite. PYTEST_INNER_OPTIONS, such as "-k config", runs less of it."""
    monkeypatch.setattr(harness, "PATIENCE_S", 3600)
    fresh.as_root("apt-get update -qq; apt-get install -y -qq --no-install-recommends git make sudo ca-certificates\n"
                  "echo 'person ALL=NOPASSWD: ALL' >/etc/sudoers.d/person")
    run("git", "clone", "-q", "--bare", "--dissociate", "--no-hardlinks", SOURCE, fresh.tree / "srv/kolu.git")
    fresh.as_root("chown -R person /srv/kolu.git")
    fresh.use("")
    fresh("git", "clone", "file:///srv/kolu.git")
    first, _, last = re.findall(r"(?m)^(make \w+) +#", (SOURCE / "README.md").read_text())[:3]

    window = Window(fresh, "env", "-C", "kolu", *first.split())
    until(lambda: b"ready$" in window.output or window.process.poll() is not None, "the shell", harness.PATIENCE_S)
    assert window.process.poll() is None, window.output.decode()[-3000:]
    window.type(b"echo in $TERM_PROGRAM\r")
    window.see("^in kolu")
    window.type(b"exit\r")
    assert window.finish() == 0
    window.close()

    said = fresh("env", "-C", "kolu", *last.split(), stderr=subprocess.STDOUT, status=None,
                 env={"PYTEST_ADDOPTS": os.environ.get("PYTEST_INNER_OPTIONS", "")})
    assert re.search(r"\n[1-9]\d* passed, 0 failed.*\n$", said), said[-5000:]
