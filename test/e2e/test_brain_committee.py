"""What the committee is told, what is made of its answers, and what it costs."""
import json
import threading
import time

import pytest

from harness import PATIENCE_S, until
from models import KEY, ROLES, Installer, exercised, says


def summary(reading):
    return [reading[key] for key in ("keys", "risk", "needsHuman", "dissent", "quorum")]


@pytest.mark.parametrize("api", ["anthropic", "openai"])
def test_three_lenses_are_asked_at_once_and_then_the_arbiter(kolu, models, api):
    models.api, together = api, threading.Barrier(3, timeout=PATIENCE_S)
    models.configure()
    models.answers.update({role: lambda request: (together.wait(), says(why=f"As {request['role']}."))[1]
                           for role in ROLES[:3]})
    models.answers["arbiter"] = f"```json\n{says(why='All agree.')}\n```\n"
    program = Installer(kolu)
    reading = program.watch()
    assert summary(reading) == ["y\r", "low", False, False, True] and reading["why"] == "All agree."
    assert [(lens["role"], lens["why"]) for lens in reading["lenses"]] == [(role, f"As {role}.") for role in ROLES[:3]]
    assert reading["screenHash"] == kolu.json("snapshot", program.id)["hash"]
    assert [request["model"] for request in models.requests] == ["cheap"] * 3 + ["strong"]
    for request in models.requests:
        assert "finish the install" in request["text"] and "Step 1. Continue? [y/n]" in request["text"]
        assert ("As skeptic." in request["text"]) == (request["role"] == "arbiter")
    assert "400 tokens here, 400 of 1000000 today" in kolu("brain", "status", program.id)
    assert program.typed() == ""


def test_only_a_screen_that_is_quiet_and_new_is_read(kolu, models):
    models.configure(brain="quiet_ms = 1500")
    program, unwatched = Installer(kolu), Installer(kolu, "Unwatched? ", "other")
    program.watch()
    program.show("\r\033[KStep 1. Continue? [y/n] ")
    kolu("wait", program.id, "--until", "idle:2000")
    assert len(models.requests) == 4
    program.execute("import time\nfor i in range(200): os.write(1, b'\\rbusy %d ' % i); time.sleep(0.01)")
    program.reading(2)
    assert "busy 199" in models.asked()[1]["text"] and program.brain("off")["goal"] is None
    program.show("more")
    kolu("wait", program.id, "--until", "idle:2000")
    assert len(models.requests) == 8 and unwatched.brain("readings") == []


BROKEN = (400, {}, b"{}")


@pytest.mark.parametrize("answers, wanted", [
    ({"skeptic": says("wait", None)}, ["y\r", "low", True, True, True]),
    ({"operator": says(keys="yes\r")}, ["y\r", "low", True, True, True]),
    ({"skeptic": says("none"), "arbiter": BROKEN}, [None, "low", True, True, True]),
    ({"safety": says(risk="medium")}, ["y\r", "medium", False, False, True]),
    ({"safety": says(risk="high")}, ["y\r", "high", True, False, True]),
    ({"safety": BROKEN}, ["y\r", "medium", True, False, True]),
    ({"skeptic": BROKEN}, ["y\r", "low", False, False, True]),
    ({"arbiter": says(keys="n\r")}, ["n\r", "low", True, False, True]),
    ({"arbiter": BROKEN}, ["y\r", "low", True, False, True]),
    ({"operator": BROKEN, "skeptic": BROKEN}, [None, "low", True, False, False]),
    (dict.fromkeys(ROLES, says(keys="ls\x7f\x7fy\r")), ["ls\x7f\x7fy\r", "low", True, False, True]),
    (dict.fromkeys(ROLES, says(keys="y\ry\r")), ["y\ry\r", "low", True, False, True])])
def test_code_grades_the_answers_and_the_armed_gate_sends_none_of_these(kolu, models, answers, wanted):
    models.answers.update(answers)
    program = Installer(kolu)
    reading = program.watch()
    assert summary(reading) == wanted and ("DISSENT" in kolu("brain", "readings", program.id)) == reading["dissent"]
    if not reading["quorum"]:
        assert reading["why"] == "could not reach a quorum" and not models.asked("arbiter")
        assert "suggests no keys" in program.refusal("accept", 1)
    assert program.brain("arm")["armed"]
    assert not [r for r in program.brain("readings") if r["state"] in ("sending", "sent")]
    program.brain("disarm")
    assert program.typed() == ""


def test_malformed_slow_and_oversized_replies_are_no_answers(kolu, models):
    models.answers["operator"] = says(why="\033[2Jlong " + "é" * 1000)
    program = Installer(kolu)
    for bad, said in [
            ("Sure! " + says(), "not one JSON"), (says() + says(), "not one JSON"), ("[]", "not one JSON"),
            (says()[:-1] + ', "risk": "high"}', "not one JSON"), (says(keys="\0"), "not one JSON"),
            (says("run"), "known action"), (says(risk="LOW"), "known risk"), (says(keys=None), "no keys"),
            (says(keys="y" * 1025), "too many"), (says(why="x" * 20000), "too long"),
            ((200, {}, b"\xff<html>"), "not one JSON"), ((200, {}, b" " * (4 << 20)), "too long"),
            ((302, {"Location": f"{models.url}/page"}, b""), "302")]:
        models.answers["skeptic"] = bad
        operator, skeptic, _ = program.watch()["lenses"]
        assert said in skeptic["error"] and "action" not in skeptic, skeptic
        assert operator["why"].startswith(" [2Jlong é") and len(operator["why"].encode()) <= 600
    models.configure("timeout_ms = 500")
    models.answers["skeptic"] = models.after(models.over, says())
    _, skeptic, _ = program.watch()["lenses"]
    assert "Timeout" in skeptic["error"] and "action" not in skeptic, skeptic
    assert not models.pages and program.typed() == ""


def stopping(api, reason, text, **more):
    return 200, {}, json.dumps(
        {"content": [{"type": "thinking", "thinking": "Hm. " * 99999}, {"type": "text", "text": text}],
         "stop_reason": reason} if api == "anthropic" else
        {"choices": [{"message": {"content": text, **more}, "finish_reason": reason}]}).encode()


@pytest.mark.parametrize("api, cut_off, refused", [("anthropic", "max_tokens", "refusal"),
                                                   ("openai", "length", "content_filter")])
def test_a_model_that_is_cut_off_or_refuses_is_named_and_not_asked_again(kolu, models, api, cut_off, refused):
    models.api = api
    models.configure(brain="quiet_ms = 10")
    models.answers.update(operator=stopping(api, refused, says()), skeptic=stopping(api, cut_off, '{"action": "se'),
                          safety=stopping(api, "stop" if api == "openai" else "end_turn", says()))
    program = Installer(kolu)
    reading = program.watch()
    cause = f"the model stopped at its limit of 8192 tokens ({cut_off}); raise max_tokens under [committee]"
    assert [lens.get("error") for lens in reading["lenses"]] == [f"the model refused ({refused})", cause, None]
    assert (reading["why"], reading["keys"]) == (f"could not reach a quorum: {cause}", None)
    kolu("wait", program.id, "--until", "idle:300")  # long enough for the two retries of a held decision
    assert [request["max_tokens"] for request in models.asked()] == [8192]

    models.configure(committee="max_tokens = 30000")
    models.all_say(says())
    models.answers["arbiter"] = stopping("openai", "stop", None, refusal="I cannot help.")
    reading = program.watch()
    assert reading["needsHuman"] and reading["arbiter"]["error"] == "the model refused (refusal): I cannot help."
    assert models.asked()[-1]["max_tokens"] == 30000


def test_busy_servers_are_tried_again_as_they_ask_and_others_are_not(kolu, models):
    times, script = [], [(429, {"Retry-After": "1"}, b""), (529, {}, b""), says()]
    models.answers.update(operator=lambda request: (times.append(time.monotonic()), script.pop(0))[1],
                          skeptic=(401, {}, json.dumps({"error": {"message": f"{KEY} is revoked"}}).encode()))
    operator, skeptic, _ = Installer(kolu).watch()["lenses"]
    assert operator["action"] == "send" and times[1] - times[0] >= 1 and times[2] - times[1] >= 0.75
    assert skeptic["error"] == "the server answers 401 [masked] is revoked" and len(models.asked("skeptic")) == 1


def test_a_held_decision_is_asked_again_twice_and_a_later_yes_erases_no_dissent(kolu, models):
    models.configure(brain="quiet_ms = 20")
    models.all_say(says("wait"))
    program = Installer(kolu)
    program.watch()
    readings = [program.reading(number) for number in (1, 2, 3)]
    assert readings[1]["at"] - readings[0]["at"] >= 80 and readings[2]["at"] - readings[1]["at"] >= 320
    kolu("wait", program.id, "--until", "idle:2000")  # long enough for a fourth request, if one were due
    assert len(models.asked()) == 3

    doubts = [says("wait")]
    models.all_say(says())
    models.answers["skeptic"] = lambda request: doubts.pop() if doubts else says()
    program.brain("arm")
    program.show("Really? ")
    later = program.reading(5)
    assert {lens["action"] for lens in later["lenses"]} == {"send"} and later["dissent"] and later["needsHuman"]
    kolu("resize", program.id, "20x2")
    assert program.reading(6)["dissent"] and kolu.record(program.id)["brain"] == {"armed": True, "needsHuman": True}
    kolu("resize", program.id, "80x24")
    program.reading(7)
    kolu.crash("padi")
    assert program.watch()["dissent"] and program.typed() == ""


def test_a_later_yes_erases_no_high_risk(kolu, models):
    program = Installer(kolu)
    models.all_say(lambda request: says("wait", risk="high") if len(models.requests) <= 4 else says())
    program.watch()
    program.brain("arm")
    later = program.reading(2)
    assert summary(later) == ["y\r", "high", True, False, True] and later["arbiter"]["risk"] == "low"
    assert program.typed() == ""


def test_a_server_that_is_down_costs_nothing(kolu, models, port):
    models.url = f"http://127.0.0.1:{port}"
    models.configure()
    reading = Installer(kolu).watch()
    assert (reading["quorum"], reading["tokens"]) == (False, 0) and "connect" in reading["lenses"][0]["error"]


def test_secrets_are_masked_before_they_leave(kolu, models):
    secrets = ["AKIA" + "B" * 16, "ghp_" + "c" * 36, "sk-ant-" + "d" * 90, "hunter2", "p4ss", "e" * 20, KEY, "f" * 64,
               "eyJ" + "g" * 9 + ".hhhhhhhhh.i", "two words"]
    screen = ("{} {}\n{}\nexport DB_PASSWORD={}\npostgres://me:{}@db/x\nAuthorization: Bearer {}\n{}\n"
              "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----\n{}\n"
              '"apiKey": "{}"\ncommit 0123456789abcdef0123456789abcdef01234567\nGo on? ').format(*secrets)
    Installer(kolu, screen).watch()
    for request in models.requests:
        assert not [secret for secret in secrets if secret[-9:] in request["text"]], request["text"]
        assert "postgres://me:[masked]@db/x" in request["text"] and "commit 0123456789" in request["text"]


def test_the_daily_cap_stops_the_spending_also_after_a_restart(kolu, models):
    models.configure("daily_tokens = 500")
    program = Installer(kolu)
    program.watch()
    program.show("again")
    program.reading(2)
    for more in "one", "two":
        program.show(more)
        exercised(lambda: "cap of 500" in (program.brain("status")["problem"] or ""), "the cap")
        assert len(models.requests) == 8 and program.brain("status")["tokensToday"] == 800
        kolu.crash("padi")


def test_a_ninth_reading_waits_its_turn_and_is_of_the_latest_screen(kolu, models):
    models.all_say(models.after(models.over, says()))
    *busy, ended, ninth = [Installer(kolu, name=f"installer{n}") for n in range(10)]
    for program in busy:
        program.brain("watch", "--goal", "finish")
    exercised(lambda: len(models.asked()) == 8, "eight readings at once")
    for program in (ended, ninth):
        program.brain("watch", "--goal", "finish")
    ninth.show("\nA later question? ")
    kolu.see(ninth.id, "later question")
    kolu.run("wait", ninth.id, "--until", "idle:300")
    assert not ninth.brain("status")["thinking"] and len(models.asked()) == 8
    ended.brain("off")
    models.over.set()
    assert ninth.reading(1)["state"] == "offered"
    assert ["A later question?" in request["text"] for request in models.asked()] == [False] * 8 + [True]


def test_only_high_risk_that_needs_a_human_pages(kolu, models):
    models.configure(brain=f"quiet_ms = 20\npage_url = {models.url}/page\npage_command = cat >>~/paged")
    program = Installer(kolu)
    for answer in says(), says("none", risk="medium"):
        models.answers["safety"] = answer
        program.watch()
    program.reading(4)
    models.answers["safety"] = says("none", risk="high")
    models.answers["arbiter"] = says(why="$(touch ~/run) wipes the disk")
    program.watch()
    program.reading(7)
    until(lambda: program.events("paged"))
    assert models.pages == [(kolu.home / "paged").read_text()] and not (kolu.home / "run").exists()
    assert "installer: reading 5, graded high, needs human, DISSENT: $(touch ~/run) wipes" in models.pages[0]
    for number in 8, 9:
        program.show("\nPassword: ")
        program.reading(number)
    until(lambda: len(program.events("paged")) > 1)
    assert program.events("paged") == ["paged for reading 5", "paged for reading 8"]


def test_unconfigured_the_verbs_say_how_to_configure_it(kolu):
    program = Installer(kolu)
    for words in ["watch", "--goal", "x"], ["readings"], ["status"], ["arm"], ["disarm"], ["off"], ["accept", 1]:
        assert "config.ini, under [committee], set lens_model" in program.refusal(*words), words
    assert kolu("brain", "log") == "no events.\n" and not (kolu.machine / "brain.db").exists()


def test_bad_settings_and_words_are_named(kolu, models):
    program = Installer(kolu)
    assert "--goal" in program.refusal("watch") and "not watched" in program.refusal("arm")
    for words in ["accept"], ["accept", "y"], ["accept", 1, "y"], ["arm", "--goal", "x"], ["think"]:
        program.refusal(*words)
    for content in "", "two\nlines", KEY.encode("utf-16").decode("latin-1"):
        (kolu.home / "key").write_text(content, "latin-1")
        assert "nothing else" in program.refusal("watch", "--goal", "x")
    (kolu.home / "key").write_text(f"\ufeff {KEY}\r\n\r\n")
    assert program.watch()["quorum"]
    models.configure(brain="never_sned = ~/list")
    assert "never_sned" in program.refusal("arm")
