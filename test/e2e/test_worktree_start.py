"""Where create --worktree starts, and what it says of that."""
import json

from repos import Repo, call, stand_in

COMMIT = "git commit -q --allow-empty -m"


def create(repo, name, *args, status=0):
    return repo.kolu.run("create", "--toplevel", "--worktree", name, "--repo", repo.path, *args, "--no-shell", "--",
                         "true", status=status)


def start(repo, name, *args):
    """Create a worktree. Return its base ref, the subject of its commit, and the whole result."""
    made = json.loads(create(repo, name, "--json", *args).stdout)
    commit, subject = repo.sh(f"git -C {made['worktree']['path']} log -1 --format='%H %s'").split(" ", 1)
    assert made["base"]["sha"] == commit
    return made["base"]["ref"], subject, made


def compared_with(repo, name):
    return call(repo.kolu, "git_getStatus", repoPath=f"{repo.path}/.worktrees/{name}", mode="branch")["base"]["ref"]


def upstream(repo, name):
    return repo.sh(f"git for-each-ref --format='%(upstream:short)' refs/heads/{name}")


def test_it_starts_at_the_present_default_branch(kolu):
    origin = Repo.new(kolu, options="-b master")
    clones = [origin.clone("plain"), origin.clone("shallow", "--depth 1"), origin.clone("bare.git", "--bare"),
              origin.clone("named", "-o hub"), origin.clone("mirror.git", "--mirror")]
    kept, chosen = origin.clone("kept"), origin.clone("chosen")
    origin.sh(f"git branch -m trunk; {COMMIT} renamed")
    for clone in clones:
        ref, subject, made = start(clone, "x")
        assert (ref, subject) == ("hub/trunk" if clone.path.name == "named" else "origin/trunk", "renamed"), clone.path
        assert compared_with(clone, "x") == ref and not upstream(clone, "x")
        assert "not fetched" not in made.get("warning", "")

    origin.sh("git branch master HEAD~")
    ref, subject, made = start(kept, "x")
    assert subject == "renamed" and made["warning"] == "the default branch of origin is trunk, not master"
    chosen.sh("git config remote.origin.followRemoteHEAD never")
    assert start(chosen, "x")[:2] == ("origin/master", "one")


def test_it_starts_well_with_odd_remotes_or_none(kolu):
    repo = Repo.new(kolu)
    repo.sh(f"git init -q --bare -b unborn ~/server; git init -q ~/new; git tag main; {COMMIT} two")
    repo.sh("git config --global remote.origin.prune true")
    ref, subject, made = start(repo, "none")
    assert (ref, subject) == ("main", "two") and "warning" not in made and compared_with(repo, "none") == "main"
    assert "refs/tags/main or refs/heads/main" in create(repo, "x", "--base", "main", status=1).stderr
    repo.sh("git remote add origin ~/server")
    ref, subject, made = start(repo, "empty")
    assert (ref, subject) == ("main", "two") and "warning" not in made
    repo.sh(f"git push -q origin refs/heads/main; {COMMIT} three; git tag tagged HEAD~2")
    assert start(repo, "tagged")[:2] == ("origin/main", "two")
    repo.sh("git remote rename origin backup; git remote set-head backup -d")
    assert start(repo, "unfollowed")[:2] == ("main", "three")
    new = Repo(kolu, "new")
    new.sh("git remote add hub ~/server")
    assert start(new, "x")[:2] == ("hub/main", "two")


def test_a_fork_starts_where_its_main_branch_pulls_from(kolu):
    project = Repo.new(kolu)
    clone = project.clone("fork", "--bare").clone()
    project.sh(f"{COMMIT} newer; git branch topic")
    clone.sh("git remote add upstream ~/repo")
    ref, subject, made = start(clone, "x")
    assert (ref, subject) == ("origin/main", "one")
    assert made["base"]["commitsLeftOut"] == [{"ref": "upstream/main", "count": 1}]
    clone.sh("git branch -qu upstream/main")
    project.sh(f"{COMMIT} newest")
    assert start(clone, "y")[:2] == ("upstream/main", "newest") and compared_with(clone, "y") == "upstream/main"
    assert start(clone, "topic")[:2] == ("upstream/topic", "newer")


def test_a_name_that_a_remote_has_is_that_branch(kolu):
    origin = Repo.new(kolu)
    origin.sh("git branch gone; git branch fix")
    clone, single = origin.clone(), origin.clone("single", "--single-branch")
    origin.sh(f"git branch -qD gone fix; git checkout -qb feature; {COMMIT} theirs;"
              "for b in other based fix/it offline; do git branch $b; done; git checkout -q main")
    assert "— checked out origin/feature" in create(clone, "feature").stderr
    assert (clone.sh("git log -1 --format=%s feature"), upstream(clone, "feature")) == ("theirs", "origin/feature")
    assert start(clone, "fix/it")[:2] == ("origin/fix/it", "theirs")
    ref, _, made = start(clone, "gone")
    assert ref == "origin/main" and "no longer has the branch gone" in made["warning"] and not upstream(clone, "gone")
    ref, _, made = start(clone, "other", "--base", "main")
    assert ref == "main" and "origin has another branch called other" in made["warning"]
    assert not upstream(clone, "other")

    assert start(single, "feature")[2]["base"]["isUpstream"] and upstream(single, "feature") == "origin/feature"
    assert start(single, "mine", "--base", "based")[:2] == ("origin/based", "theirs") and not upstream(single, "mine")
    origin.sh("git branch -qD feature")
    single.sh("git fetch -q")

    origin.sh("for r in a b; do git clone -q --bare . ~/$r; done; git -C ~/a branch both; git -C ~/b branch both based")
    clone.sh("git remote add a ~/a; git remote add b ~/b")
    assert "a/both and b/both differ" in create(clone, "both", status=1).stderr
    assert start(clone, "both", "--base", "b/both")[1] == "theirs" and upstream(clone, "both") == "b/both"
    assert start(clone, "based")[0] == "origin/based"
    clone.sh("mv ~/repo ~/away")
    ref, _, made = start(clone, "offline")
    assert ref == "origin/offline" and "origin was not fetched" in made["warning"]


def test_it_says_what_it_leaves_out(kolu):
    clone = Repo.new(kolu).clone()
    commit = clone.sh(f"git rev-parse HEAD; {COMMIT} a; git checkout -qb mine; {COMMIT} b; echo edit >a; touch new")
    summary = (f"started at origin/main ({commit[:8]}); that leaves out 2 commits in mine, 1 commit in main, "
               f"2 uncommitted files in {clone.path}")
    assert f"— {summary}\n" in create(clone, "x").stderr
    made = kolu.json("surface", "lifecycle_create", "--placement", '{"kind":"toplevel"}', "--repo", clone.path,
                     "--worktree", "y")
    assert made["base"] == {"ref": "origin/main", "sha": commit, "isUpstream": False, "filesLeftOut": 2,
                            "commitsLeftOut": [{"ref": "mine", "count": 2}, {"ref": "main", "count": 1}],
                            "summary": summary}


def test_submodules_are_filled(kolu):
    kolu.env["KOLU_FETCH_TIMEOUT_MS"] = "500"
    stand_in(kolu, "ssh", "exec sleep 600")
    local = "git -c protocol.file.allow=always"
    Repo.new(kolu, "deep")
    Repo.new(kolu, "lib").sh(f"{local} submodule -q add ~/deep; git commit -qm deep")
    repo = Repo.new(kolu)
    repo.sh(f"""{local} submodule -q add --name the/lib ~/lib 'my lib'; {local} submodule -q update --init --recursive
                (cd 'my lib'; git checkout -q main; {COMMIT} unpushed); git commit -qam lib; mv ~/lib ~/away""")
    assert "warning" not in start(repo, "offline")[2]
    lib = Repo(kolu, repo.path / ".worktrees/offline/my lib")
    assert (lib.path / "deep/a").exists() and Repo(kolu, lib.path.parent).status() == []
    assert lib.sh("git remote get-url origin; git log --format=%s origin/main -1; git log --format=%s -1").split() == [
        str(kolu.home / "lib"), "deep", "unpushed"]
    assert lib.sh("git symbolic-ref refs/remotes/origin/HEAD; git for-each-ref refs/heads") == (
        "refs/remotes/origin/main")

    repo.sh(f"""mv ~/away ~/lib; git -C ~/lib {COMMIT[4:]} newer
                git update-index --cacheinfo 160000 $(git -C ~/lib rev-parse HEAD) 'my lib'
                for s in fresh optional; do git config -f .gitmodules submodule.$s.path $s
                    git config -f .gitmodules submodule.$s.url ~/deep
                    git update-index --add --cacheinfo 160000 $(git -C ~/deep rev-parse HEAD) $s; done
                git config -f .gitmodules submodule.optional.update none; git add .gitmodules; git commit -qm more""")
    warning = start(repo, "refused")[2]["warning"]
    assert "submodule fresh was not checked out" in warning and "submodule my lib was not" in warning
    assert "optional" not in warning and Repo(kolu, repo.path / ".worktrees/refused").status() == []

    repo.sh("git config --global protocol.file.allow always")
    repo.sh("cd .worktrees/refused; git submodule -q update --init --recursive; test -e my*/deep/a")
    assert "warning" not in start(repo, "online")[2]
    assert repo.sh("cd .worktrees/online; ls fresh/a my*/deep/a optional; git status -s").split("\n")[:2] == [
        "fresh/a", "my lib/deep/a"]
    repo.sh("git config submodule.fresh.url ssh://host.invalid/r; git config --global ssh.variant ssh")
    assert "did not finish" in start(repo, "hanging")[2]["warning"]
    repo.sh("git config --unset submodule.fresh.active; git config submodule.active 'my*'")
    assert "warning" not in start(repo, "inactive")[2]
