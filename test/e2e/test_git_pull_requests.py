"""Pull requests, through a stand-in for gh. Its complaints are those of gh 2.23."""
import json
import shutil

from harness import until
from repos import Repo, stand_in

URL = "https://github.com/o/r/pull/12"


def check(name, status, conclusion=""):
    return {"__typename": "CheckRun", "name": name, "status": status, "conclusion": conclusion}


class Gh:
    def __init__(self, kolu, interval_ms=600000):
        self.script, self.log = kolu.folder / "gh-answer", kolu.folder / "gh-log"
        self.log.touch()
        kolu.env["KOLU_GH_INTERVAL_MS"] = str(interval_ms)
        stand_in(kolu, "gh", f'echo "$(git branch --show-current) $*" >>{self.log}; . {self.script}')
        self.fails('no pull requests found for branch "main"')
        self.repo = Repo.new(kolu)
        self.repo.sh("git init -q --bare ../hub; git remote add origin git@github.com:o/r.git")
        self.repo.sh("git remote set-url --push origin ~/hub")

    def does(self, script):
        self.script.with_suffix(".new").write_text(script)
        self.script.with_suffix(".new").rename(self.script)

    def fails(self, words, status=1):
        self.does(f"cat >&2 <<'END'\n{words}\nEND\nexit {status}")

    def finds(self, *checks, state="OPEN"):
        answer = {"number": 12, "title": "Fix \x1b it", "url": URL, "state": state, "statusCheckRollup": checks}
        self.does(f"cat <<'END'\n{json.dumps(answer)}\nEND")

    def calls(self):
        return self.log.read_text().splitlines()


def shows(terminal, wanted):
    until(lambda: terminal.record()["pr"] == wanted, lambda: f"{wanted}, not {terminal.record()['pr']}")


def unavailable(code):
    return {"kind": "unavailable", "source": {"provider": "gh", "code": code}}


def test_gh_is_asked_once_for_all_terminals_and_again_after_a_checkout_or_a_push(kolu):
    gh = Gh(kolu)
    terminals = [gh.repo.open_terminal(), gh.repo.open_terminal("src")]
    until(gh.calls)
    shows(terminals[0], {"kind": "absent"})
    gh.repo.sh("echo x >a; git commit -qam x")
    terminals[1].agrees_with(gh.repo)
    kolu("ls")
    assert gh.calls() == ["main pr view --json number,title,url,state,statusCheckRollup"]

    gh.finds(check("build", "COMPLETED", "SUCCESS"),
             {"__typename": "StatusContext", "context": "lint", "state": "ERROR"})
    gh.repo.sh("git checkout -qb topic")
    value = {"number": 12, "title": "Fix \x1b it", "url": URL, "state": "open", "checks": "fail",
             "checkRuns": [{"name": "build", "outcome": "pass"}, {"name": "lint", "outcome": "fail"}]}
    shows(terminals[1], {"kind": "ok", "value": value})
    assert "#12 open ✗" in kolu("ls")

    gh.finds(state="MERGED")
    gh.repo.sh("git push -q origin topic")
    shows(terminals[0], {"kind": "ok", "value": {**value, "state": "merged", "checks": None, "checkRuns": []}})
    assert len(gh.calls()) == 3


def test_running_checks_are_polled_until_they_end(kolu):
    gh = Gh(kolu, interval_ms=100)
    gh.finds(check("build", "IN_PROGRESS"))
    terminal = gh.repo.open_terminal()
    until(lambda: len(gh.calls()) >= 4, "polls that nobody has asked for")
    assert terminal.record()["pr"]["value"]["checks"] == "pending"
    gh.finds(check("build", "COMPLETED", "SUCCESS"))
    until(lambda: terminal.record()["pr"]["value"]["checks"] == "pass")


def test_each_failure_has_its_own_code_and_a_later_poll_tries_again(kolu):
    gh = Gh(kolu, interval_ms=10)
    terminal = gh.repo.open_terminal()
    for words, status, wanted in (
            ("To get started with GitHub CLI, please run:  gh auth login", 4, unavailable("not-authenticated")),
            ("error connecting to api.github.com\ncheck your internet connection", 1, unavailable("offline")),
            ("none of the git remotes configured for this repository point to a known GitHub host. "
             "To tell gh about a new GitHub host, please use `gh auth login`", 1, {"kind": "unsupported"}),
            ("", 0, unavailable("unknown")), ('no pull requests found for branch "main"', 1, {"kind": "absent"})):
        gh.fails(words, status)
        shows(terminal, wanted)
    assert "gh" not in (kolu.machine / "padi.log").read_text().split()
    assert kolu.run("ls").stderr == ""


def test_failures_are_retried_ever_more_rarely(kolu):
    gh = Gh(kolu, interval_ms=100)
    gh.does("date +%s%3N >>~/times; exit 1")
    terminal = gh.repo.open_terminal()
    until(lambda: terminal.record() and len(gh.calls()) > 5)
    times = list(map(int, (kolu.home / "times").read_text().split()))
    assert all(times[i + 1] - times[i] >= 99 << i for i in range(4)), times


def test_without_gh(kolu):
    programs = kolu.folder / "programs"
    programs.mkdir()
    for name in ("bash", "cat", "git", "mkdir"):
        (programs / name).symlink_to(shutil.which(name))
    kolu.env["PATH"] = str(programs)
    repo = Repo.new(kolu)
    terminal = repo.open_terminal()
    repo.sh("git remote add upstream /some/folder")
    shows(terminal, {"kind": "unsupported"})
    repo.sh("git remote add origin https://github.com/o/r")
    shows(terminal, unavailable("not-installed"))


def test_a_slow_answer_is_not_shown_for_the_next_branch(kolu):
    gh = Gh(kolu)
    gh.finds()
    gh.does("mkdir ~/first || exec sleep 60; until [ -e ~/go ]; do sleep 0.02; done\n" + gh.script.read_text())
    terminal = gh.repo.open_terminal()
    until((kolu.home / "first").exists)
    gh.repo.sh("git checkout -qb other; touch new")
    terminal.shows(branch="other", dirty=1)
    (kolu.home / "go").touch()
    until(lambda: len(gh.calls()) == 2)
    assert terminal.record()["pr"] == {"kind": "pending"}


def test_the_marks_of_a_pull_request_in_the_listing(kolu):
    gh = Gh(kolu, interval_ms=100)
    gh.repo.open_terminal()
    for conclusion, state, cell in ("", "OPEN", "#12 open ·"), ("SUCCESS", "CLOSED", "#12 closed ✓"):
        gh.finds(check("build", "COMPLETED" if conclusion else "IN_PROGRESS", conclusion), state=state)
        until(lambda: cell in kolu("ls"), cell)
