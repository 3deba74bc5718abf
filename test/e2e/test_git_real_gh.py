"""The real gh, which is told to send everything to a mock of GitHub on a socket of the test's own."""
import json
import shutil
import socketserver
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from harness import until
from repos import Repo

HOST = "github.localhost"
REFUSAL = {"type": "FORBIDDEN", "message": "Resource not accessible by personal access token",
           "path": ["repository", "pullRequests", "nodes", 0, "statusCheckRollup", "nodes", 0, "commit"]}


def run(number, event, conclusion, name="test"):
    """Return a job of the workflow run `number`. The number is also the minute at which the job started."""
    return {"__typename": "CheckRun", "name": name, "status": "COMPLETED", "conclusion": conclusion,
            "startedAt": f"2025-01-01T10:{number:02}:00Z", "completedAt": "2025-01-01T11:00:00Z",
            "detailsUrl": f"http://{HOST}/o/r/actions/runs/{number}/job/{name}",
            "checkSuite": {"workflowRun": {"event": event, "workflow": {"name": "CI"}}}}


MANY = [run(1, "push", "SUCCESS", f"job{i}") for i in range(220)]
# For each branch, its owner and its checks. None means that the token may not read the checks.
PULLS = {
    "two-events": ("o", [run(1, "pull_request", "FAILURE"), run(2, "push", "SUCCESS")]),
    "run-again": ("o", [run(1, "pull_request", "CANCELLED"), run(2, "pull_request", "SUCCESS")]),
    "many-failing": ("o", [*MANY, run(2, "push", "FAILURE")]),
    "many-passing": ("o", [*MANY, run(2, "push", "FAILURE"), run(3, "push", "SUCCESS")]),
    "no-checks": ("o", None),
    "forked": ("me", []),
}


def commits(checks, cursor):
    start = int(cursor or 0)
    page = {"nodes": checks[start:start + 100],
            "pageInfo": {"hasNextPage": start + 100 < len(checks), "endCursor": str(start + 100)}}
    return {"nodes": [{"commit": {"statusCheckRollup": {"contexts": page}}}]}


def answer(query, variables):
    names, cursor = list(PULLS), variables.get("endCursor")
    if "resource(" in query:
        return {"data": {"resource": {"commits": commits(PULLS[names[int(variables["url"][-1]) - 1]][1], cursor)}}}
    if "node(" in query:
        return {"data": {"node": {"statusCheckRollup": commits(PULLS[variables["id"]][1], cursor)}}}
    branch = variables.get("headRefName") or names[variables["pr_number"] - 1]
    if variables["owner"] != "o" or branch not in PULLS:
        return {"data": {"repository": {"pullRequests": {"nodes": []}}}}
    (owner, checks), number = PULLS[branch], names.index(branch) + 1
    pull = {"id": branch, "number": number, "title": branch, "url": f"http://{HOST}/o/r/pull/{number}", "state": "OPEN",
            "headRefName": branch, "isCrossRepository": owner != "o", "headRepositoryOwner": {"login": owner}}
    if "statusCheckRollup" in query:
        if checks is None:
            return {"errors": [REFUSAL]}
        pull["statusCheckRollup"] = commits(checks, None)
    return {"data": {"repository": {"pullRequest": pull, "pullRequests": {"nodes": [pull]}}}}


class GitHub(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps(answer(request["query"], request["variables"])).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def repo(kolu):
    if not shutil.which("gh", path=kolu.env["PATH"]):
        pytest.skip("needs gh")
    socket = kolu.runtime / "github"
    (kolu.home / ".config/gh").mkdir(parents=True)
    (kolu.home / ".config/gh/config.yml").write_text(f'version: "1"\nhttp_unix_socket: {socket}\n')
    kolu.env.update(GH_HOST=HOST, GH_TOKEN="made-up", GH_ENTERPRISE_TOKEN="made-up", DO_NOT_TRACK="1")
    with socketserver.UnixStreamServer(str(socket), GitHub) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield Repo.new(kolu)
        server.shutdown()


def test_the_pull_request_is_found_and_its_checks_add_up_as_on_github(kolu, repo):
    repo.sh(f"git remote add origin http://me:secret@{HOST}/o/r.git")
    terminal = repo.open_terminal()

    def after(branch, script=":"):
        repo.sh(f"{script}; git checkout -qb {branch}")
        terminal.shows(branch=branch)
        pr = until(lambda: (pr := terminal.record()["pr"])["kind"] != "pending" and pr)
        assert pr["kind"] == "ok", (branch, pr)
        return pr["value"]

    def track(branch, remote, ref):
        return f"git config branch.{branch}.remote {remote}; git config branch.{branch}.merge {ref}"

    assert [run["outcome"] for run in after("two-events")["checkRuns"]] == ["fail", "pass"]
    assert "#1 open ✗" in kolu("ls")
    assert after("run-again")["checkRuns"] == [{"name": "test", "outcome": "pass"}]
    many = after("many-failing")
    assert many["checks"] == many["checkRuns"][-1]["outcome"] == "fail" and len(many["checkRuns"]) == 200
    assert after("many-passing")["checks"] == "pass"
    assert after("no-checks") == {"number": 5, "title": "no-checks", "url": f"http://{HOST}/o/r/pull/5",
                                  "state": "open", "checks": None, "checkRuns": []}

    assert after("checked-out", track("checked-out", "origin", "refs/pull/2/head"))["number"] == 2
    assert after("renamed", f"""git config url.http://{HOST}/.insteadOf hub:; git config push.default upstream
                                git remote add upstream hub:o/r; git remote set-url origin hub:me/r
                                {track("renamed", "origin", "refs/heads/forked")}""")["title"] == "forked"
    assert after("chosen", f"""git remote rename upstream theirs; git config remote.theirs.gh-resolved base
                               {track("chosen", "origin", "refs/heads/forked")}""")["title"] == "forked"
