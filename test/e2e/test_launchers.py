"""A wake starts an agent through the launcher that it had, or not at all."""
import os
import re
import shlex
import shutil
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest

from harness import PROMPT, alive, until
from standins import Standins
from test_create import shell_env
from test_restore import RC, stored

BWRAP = "bwrap --dev-bind / / --unshare-net"
YOLO = "--dangerously-skip-permissions"
NO_PRIVS = "setpriv --no-new-privs"
SCRIPTS = {
    "stays": f'#!/bin/sh\n{BWRAP} claude "$@"\necho over',
    "execs": f'#!/bin/bash\n# It doesn\'t stay.\nunset GRANTED\nexec {BWRAP} \\\n  claude "$@"',
    "lowers": f'#!/bin/sh\nexec {NO_PRIVS} claude "$@"',
    "chooses": f'#!/bin/sh\n${{JAIL:+{BWRAP}}} claude "$@"\necho over',
    "ignores": f"#!/bin/sh\n{BWRAP} claude\necho over",
    "opens": '#!/bin/sh\nprintf "%s\\0" --unshare-net >options\n'
             'exec bwrap --dev-bind / / --args 3 claude "$@" 3<options',
    "shims/claude": '#!/bin/sh\nunset GRANTED\nexec "$STANDINS/claude" --verbose "$@"',
    "jail/claude": f'#!/bin/sh\nexec {NO_PRIVS} "$STANDINS/claude" "$@"',
    # Forges shell marks and changes its flags, as a sandboxed agent might.
    "forges/claude": "#!/bin/bash\nprintf '\\e]133;D;0\\a\\e]633;E;touch forged\\\\x3b claude\\a\\e]133;C\\a'\ncd /\n"
                     f'CLAUDE_CONFIG_DIR=$HOME/.claude/. exec "$STANDINS/claude" {YOLO} "$@"',
}


def can_sandbox():
    return shutil.which("bwrap") and not subprocess.run([*BWRAP.split(), "true"], capture_output=True).returncode


needs_bwrap = pytest.mark.skipif(not can_sandbox(), reason="bwrap cannot make namespaces here")


class Launches(Standins):
    def __init__(self, kolu):
        super().__init__(kolu)
        self.project = kolu.home / "project"
        for name, text in SCRIPTS.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text + "\n")
            (self.project / name).chmod(0o755)
        (kolu.home / ".claude").mkdir()
        with open(kolu.home / ".bashrc", "a") as rc:
            rc.write(f"export GRANTED=yes STANDINS={self.bin}\n")

    def launch(self, how, line, **options):
        """Returns the terminal and its conversation, which has had a turn."""
        kolu, options = self.kolu, {"cwd": self.project, **options}
        if how == "typed":
            terminal = kolu.shell(**options)
            for each in line.split("\n"):
                since = kolu.type(terminal, each)
                if each != line.split("\n")[-1]:
                    kolu.see(terminal, re.escape(PROMPT), since)
                    kolu("explain", terminal)  # padi trusts a line only if it reads it before the next Enter
        else:
            terminal = kolu.create(*["--no-shell"] * (how == "root"), "--", *shlex.split(line), **options)
        self.reach(terminal, "waiting")
        kolu("send", terminal, "hello\r", "--no-paste")
        return terminal, until(lambda: stored(kolu, terminal, "agent_session"), f"the conversation of {line}")

    def pid(self, terminal):
        return int(re.match(r"pid (\d+)", self.kolu.json("explain", terminal)["evidence"][0]["detail"])[1])

    def privileges(self, terminal):
        """Return the agent's namespaces, capabilities, limits, environment and flags."""
        proc = Path(f"/proc/{self.pid(terminal)}")
        env = dict(each.split("=", 1) for each in (proc / "environ").read_text().split("\0")[:-1])
        words = re.sub(r"\0--resume\0[^\0]*", "", (proc / "cmdline").read_text()).split("\0")[3:-1]
        return {"shared": [(proc / "ns" / ns).samefile(f"/proc/self/ns/{ns}") for ns in ("mnt", "net", "pid")],
                "status": re.findall(r"(?:NoNewPrivs|CapBnd):.*", (proc / "status").read_text()),
                "limits": (proc / "limits").read_text(), "nice": os.getpriority(os.PRIO_PROCESS, int(proc.name)),
                "env": {name: env.get(name) for name in ("GRANTED", "FOO", "GEMINI_SANDBOX")},
                "directory": os.readlink(proc / "cwd"), "flags": words}

    def cycle(self, terminal):
        self.kolu("sleep", terminal)
        return self.kolu.json("wake", terminal)

    def check_resumes(self, how, line, **options):
        terminal, session = self.launch(how, line, **options)
        before = self.privileges(terminal)
        before["env"]["GRANTED"] = "yes" if how == "root" else before["env"]["GRANTED"]  # a wake reads .bashrc
        woken = self.cycle(terminal)
        assert (woken.get("notice"), (woken["agent"] or {}).get("sessionId")) == (None, session), line
        assert self.privileges(terminal) == before, (line, woken["restoreTarget"])
        return terminal

    def check_refuses(self, how, line, paste, **options):
        """paste is the command in the notice, with ID for the conversation, or None if it is to have none."""
        terminal, session = self.launch(how, line, **options)
        before, asleep = self.privileges(terminal), self.kolu.json("sleep", terminal)
        assert "restoreTarget" not in asleep, (line, asleep["restoreTarget"])
        woken = self.kolu.json("wake", terminal)
        assert woken["notice"] == asleep["notice"] and not woken["agent"] and session in woken["notice"], line
        offered = re.search("run `(.*)`$", woken["notice"])
        assert (offered and offered[1].replace(session, "ID")) == paste, (line, woken["notice"])
        return terminal, offered and offered[1], before


@pytest.fixture
def agents(kolu):
    return Launches(kolu)


@needs_bwrap
@pytest.mark.parametrize("how, lines", {
    "created": [f"{BWRAP} --unshare-pid --new-session --chdir / claude {YOLO}",
                f"env -u GRANTED nice -n 3 prlimit --nofile=200 {NO_PRIVS} claude --tools ''",
                "./lowers --model opus", f"{BWRAP} --bind shims ../.claude claude", "./stays"],
    "root": [f"timeout --foreground 1h {BWRAP} claude --add-dir /none/claude", f"{NO_PRIVS} claude"],
    "typed": [f"cd shims && {BWRAP} --ro-bind ../shims ../shims claude {YOLO}", "./stays --model opus", "./execs",
              "export JAIL=1\n./chooses",
              f"alias claude='{BWRAP} claude'\nclaude {YOLO}", f"sh -c '{BWRAP} claude; :'",
              "PATH=$PWD/jail:$PATH\ntimeout 1h claude"],
}.items())
def test_an_agent_returns_through_its_launcher(agents, how, lines):
    for line in lines:
        terminal = agents.check_resumes(how, line)
    before = agents.privileges(terminal)
    agents.kolu.crash("padi")
    assert agents.cycle(terminal)["agent"] and agents.privileges(terminal) == before


@needs_bwrap
def test_sleep_ends_an_agent_that_its_sandbox_gave_a_session_of_its_own(kolu, agents):
    terminal, _ = agents.launch("created", f"{BWRAP} --new-session claude")
    pid = agents.pid(terminal)
    os.kill(pid, signal.SIGSTOP)  # or the agent would exit by itself when its input closes
    kolu("sleep", terminal)
    assert not alive(pid)


def test_an_ordinary_start_resumes_with_its_variables_and_gains_nothing_from_an_alias(kolu, agents):
    with open(kolu.home / ".bashrc", "a") as rc:
        rc.write(f"alias claude='claude {YOLO}'\neval \"$(kolu shell-init bash)\"\n")
    for how, line in [("typed", "FOO='a b' claude"), ("typed", "cd shims && env -u GRANTED claude"),
                      ("typed", "export GEMINI_SANDBOX=true\ncommand claude"), ("created", "claude"),
                      ("typed", f"claude {YOLO} --channels plugin:chat"),
                      ("typed", "PATH=$PWD/shims:$PATH\n\\claude --model opus")]:
        agents.check_resumes(how, line)


@pytest.mark.parametrize("name", ["zsh", "fish"])
def test_other_shells_resume_and_refuse_the_same(kolu, agents, name):
    env = shell_env(kolu, name, RC[name] + "\n")
    agents.check_resumes("typed", "FOO=1 claude", env=env)
    agents.check_resumes("created", f"{NO_PRIVS} claude", env=env)
    agents.check_refuses("typed", "stdbuf -o0 claude", "stdbuf -o0 claude --resume ID", env=env)


@needs_bwrap
def test_a_launcher_that_cannot_be_repeated_leaves_a_command_to_paste(kolu, agents):
    for how, line, paste in [
        ("typed", f"{NO_PRIVS} claude {YOLO} 'a prompt'", f"{NO_PRIVS} claude --resume ID {YOLO}"),
        ("typed", "env -i HOME=$HOME PATH=$PATH claude", "env -i HOME=$HOME PATH=$PATH claude --resume ID"),
        ("typed", "(ulimit -n 200; claude)", "(ulimit -n 200; claude --resume ID)"),
        ("typed", "./opens", "./opens --resume ID"),
        ("created", f"{BWRAP} sh -c 'claude --verbose'", f"{BWRAP} sh -c 'claude --resume ID --verbose'"),
        ("typed", f"{BWRAP} bash\nclaude --verbose", f"{BWRAP} bash -ic 'claude --resume ID --verbose'"),
    ]:
        terminal, command, before = agents.check_refuses(how, line, paste)
        kolu.type(terminal, command)
        agents.reach(terminal, "waiting")
        assert {**agents.privileges(terminal), "flags": 0} == {**before, "flags": 0}, line
    agents.check_refuses("created", "./ignores", "./ignores --resume ID")
    agents.check_refuses("typed", "./lowers 'a prompt'", None)
    agents.check_refuses("typed", "touch once && nice claude", None)
    agents.check_refuses("typed", "claude() { env -u GRANTED claude; }\nclaude", None)
    agents.check_refuses("typed", f"exec {NO_PRIVS} bash\nclaude", None)
    agents.check_refuses("created", f"claude {YOLO} --novel word", f"claude --resume ID {YOLO} --novel word")


@needs_bwrap
def test_a_confined_agent_chooses_neither_the_command_nor_its_flags_nor_its_directory(kolu, agents):
    terminal, session = agents.launch("typed", f"{BWRAP} forges/claude --verbose")
    command = kolu.json("sleep", terminal)["restoreTarget"]["command"]
    assert command == f"STANDINS={agents.bin} /usr/bin/{BWRAP} forges/claude --resume {session} --verbose"
    assert agents.project.samefile(f"/proc/{kolu.json('wake', terminal)['pid']}/cwd")

    (agents.project / "forges/claude").touch()
    assert "forges/claude has changed" in agents.cycle(terminal)["notice"]

    terminal, session = agents.launch("typed", f"{NO_PRIVS} forges/claude")
    woken = agents.cycle(terminal)
    assert not woken["agent"] and woken["cwd"] == str(agents.project)
    assert not re.search(f"forged|{YOLO}", woken["notice"])


@needs_bwrap
def test_a_killed_agent_is_typed_again_with_its_launcher_or_not_at_all(kolu, agents):
    def kill(terminal):
        offset = kolu.record(terminal)["offset"]
        os.kill(agents.pid(terminal), signal.SIGKILL)
        agents.lose(terminal)
        kolu.see(terminal, "ready", offset)

    terminal, session = agents.launch("created", f"nice {BWRAP} claude {YOLO}")
    before = agents.privileges(terminal)
    for _ in range(2):
        kill(terminal)
        assert kolu.json("wake", terminal)["agent"]["sessionId"] == session and agents.privileges(terminal) == before

    terminal, session = agents.launch("typed", f"./lowers {YOLO}")
    kill(terminal)
    assert f"`./lowers {YOLO} --resume {session}`" in kolu.run("restore").stderr
    assert kolu("restore") == "" and len(agents.events("start", terminal)) == 1


@needs_bwrap
def test_no_secret_on_a_launchers_line_is_stored(kolu, agents):
    with open(kolu.home / ".bashrc", "a") as rc:
        rc.write("export API_KEY=hunter1\n")
    terminal = agents.check_resumes("typed", f'{BWRAP} --setenv API_KEY "$API_KEY" claude')
    assert b"API_KEY=hunter1" in Path(f"/proc/{agents.pid(terminal)}/environ").read_bytes()
    terminal = agents.check_resumes("typed", "API_KEY=hunter2 claude")
    assert b"API_KEY" not in Path(f"/proc/{agents.pid(terminal)}/environ").read_bytes()
    terminal = agents.check_resumes("typed", "alias claude='API_KEY= claude'\nclaude")
    assert b"API_KEY=hunter" not in Path(f"/proc/{agents.pid(terminal)}/environ").read_bytes()
    agents.check_refuses("typed", "BASE_URL=https://other.example AUTH_TOKEN=hunter4 claude", None)
    agents.check_refuses("typed", f"{BWRAP} --setenv API_KEY hunter3 claude",
                         f'{BWRAP} --setenv API_KEY "$API_KEY" claude --resume ID')
    assert not [file for file in kolu.machine.glob("padi.db*") if b"hunter" in file.read_bytes()]


def test_a_program_that_an_update_has_moved_is_found_by_its_name(kolu, agents):
    def install(version):
        folder = kolu.home / version
        folder.mkdir()
        shutil.copy(agents.bin / "claude", folder)
        (folder / "python3").symlink_to(shutil.which("python3", path="/usr/bin"))
        return folder

    old = install("v1")
    env = {"PATH": f"{old}:/usr/bin:/bin"}
    launched = [agents.launch(how, line, env=env) for how, line in [
        ("typed", "claude"), ("root", "claude"), ("typed", f"{old}/python3 ../../standins/claude")]]
    for terminal, _ in launched:
        kolu("sleep", terminal)
    new = old.rename(kolu.home / "v2")
    for terminal, session in launched:
        woken = kolu.json("wake", terminal, env={"PATH": f"{new}:/usr/bin:/bin"})
        assert (woken.get("notice"), woken["agent"]["sessionId"]) == (None, session)


@needs_bwrap
def test_a_record_from_before_launchers_were_saved_resumes_where_that_is_safe(kolu, agents):
    cases = [("created", f"{BWRAP} claude {YOLO}", True), ("typed", f"claude {YOLO}", True),
             ("typed", f"{NO_PRIVS} claude", False), ("typed", f"alias claude='{BWRAP} claude {YOLO}'\nclaude", False)]
    terminals = [agents.launch(how, line)[0] for how, line, _ in cases]
    before = [agents.privileges(terminal) for terminal in terminals]
    live, _ = agents.launch("typed", f"{BWRAP} claude {YOLO}")
    for terminal in terminals:
        kolu("sleep", terminal)
    with kolu.without_padi(), sqlite3.connect(kolu.machine / "padi.db") as db:
        for terminal in (*terminals, live):
            argv = [str(agents.bin / "claude"), *agents.events("start", terminal)[0]["argv"]]
            db.execute("UPDATE terminals SET agent_launcher = NULL, agent_argv = ? WHERE id = ?",
                       ["".join(word + "\0" for word in argv).encode(), terminal])
    for terminal, privileges, (_, line, resumes) in zip(terminals, before, cases):
        woken = kolu.json("wake", terminal)
        assert agents.privileges(terminal) == privileges if resumes else "an older kolu" in woken["notice"], line
    assert agents.cycle(live)["agent"] and agents.privileges(live) == before[0]


@needs_bwrap
def test_a_directory_from_an_agents_files_does_not_move_its_launcher(kolu, agents):
    terminal = agents.start(*BWRAP.split(), "codex", cwd=agents.project)
    agents.submit(terminal, "about apples")
    until(lambda: agents.reach(terminal, "waiting")["sessionId"], "its conversation")
    agents.submit(terminal, "/cd ..")
    until(lambda: kolu.record(terminal)["cwd"] == str(agents.project.parent), "the Record to follow")
    kolu("sleep", terminal)
    woken = kolu.json("wake", terminal)
    assert agents.project.samefile(f"/proc/{woken['pid']}/cwd")
    assert "notice" not in woken and woken["cwd"] == str(agents.project.parent)
