import base64
import json
import shutil
import subprocess
import time

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa

from handrail.digests import digest_file
from handrail.eval.runs.folder import Run
from tests.eval.runs import completion, lines, means, remote, results
from tests.harness import HANDRAIL, environment

MANIFEST = "manifest.dsse.json"


def endpoint(url):
    return "--counselor", "endpoint", "--url", url, "--remote-model", "m"


def test_every_changed_missing_or_added_file_is_named(evaluate, command, tmp_path):
    run = evaluate()
    assert command("eval", "verify", run).exit_code == 0
    faults = {
        "changed": lambda path: path.write_bytes(path.read_bytes() + b"x"),
        "missing": lambda path: path.unlink(),
    }
    trials = [(x.name, fault, spoil) for x in run.iterdir() for fault, spoil in faults.items()]
    trials += [(".hidden", "added", lambda x: x.touch()), ("more", "added", lambda x: x.mkdir())]
    for number, (name, fault, spoil) in enumerate(trials):
        spoil((copy := shutil.copytree(run, tmp_path / str(number))) / name)
        done = command("eval", "verify", copy)
        assert done.exit_code == 1
        assert (name if name == MANIFEST else f"{fault}: {name}") in done.output


def test_a_manifest_that_was_mended_to_fit_does_not_verify(evaluate, command):
    run = evaluate()
    before = digest_file(run / "results.json").encode()
    (run / "results.json").write_text("{}")
    envelope = json.loads((run / MANIFEST).read_text())
    payload = base64.b64decode(envelope["payload"])
    payload = payload.replace(before, digest_file(run / "results.json").encode())
    (run / MANIFEST).write_text(
        json.dumps(envelope | {"payload": base64.b64encode(payload).decode()})
    )
    assert "not signed with this key" in command("eval", "verify", run).output


def test_the_manifest_can_be_checked_from_the_specifications_alone(evaluate, command, cases_file):
    envelope = json.loads((evaluate() / MANIFEST).read_text())
    payload, kind = base64.b64decode(envelope["payload"]), envelope["payloadType"].encode()
    raw = base64.b64decode(command("audit", "key").output.strip().split("+", 2)[2])[1:]
    ed25519.Ed25519PublicKey.from_public_bytes(raw).verify(
        base64.b64decode(envelope["signatures"][0]["sig"]),
        b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload),
    )
    stages = json.loads(payload)["predicate"]["stages"]
    assert stages[0]["inputs"] == {"cases.jsonl": digest_file(cases_file)}


def test_a_run_outlives_a_rotation_of_the_homes_key(evaluate, command, tmp_path):
    run = evaluate()
    (tmp_path / "old").write_text(command("audit", "key").output)
    (tmp_path / "new").write_text(command("audit", "key", "--rotate").output)
    keys = ([], ["--key", tmp_path / "old"], ["--key", tmp_path / "new"])
    assert [command("eval", "verify", run, *x).exit_code for x in keys] == [0, 0, 1]


@pytest.mark.parametrize(
    "make", [ed25519.Ed25519PrivateKey.generate, lambda: rsa.generate_private_key(65537, 2048)]
)
def test_a_key_in_pem_signs_and_verifies(evaluate, command, tmp_path, make):
    key, pem = make(), serialization.Encoding.PEM
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (tmp_path / "key").write_bytes(key.private_bytes(pem, *plain))
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    (tmp_path / "key.pub").write_bytes(public)
    run = evaluate("--signing-key", tmp_path / "key")
    keys = (["--key", tmp_path / "key.pub"], [])
    assert [command("eval", "verify", run, *x).exit_code for x in keys] == [0, 1]


def test_the_stages_run_alone_and_in_order(command, cases_file, tmp_path, refused):
    run = tmp_path / "run"
    command("eval", "export", "custom", "--data", cases_file, "--out", run)
    with refused("run `handrail eval infer` first"):
        command("eval", "aggregate", run)
    stages = [("infer", "--counselor", "human"), ("judge", "--judge", "none"), ("aggregate",)]
    for name, *words in [*stages, ("infer",), ("sign",), ("verify",)]:
        assert command("eval", name, run, *words).exit_code == 0
    assert means(run)["rouge_l"] == 1


def test_an_edited_response_is_not_signed_again(evaluate, command, refused):
    path = evaluate() / "responses.jsonl"
    path.write_text(path.read_text().replace("regular", "better"))
    for stage in ("sign", "aggregate", "infer"):
        with refused("not as the infer stage wrote it"):
            command("eval", stage, path.parent)


def test_earlier_responses_are_not_thrown_away_unasked(evaluate, command, refused):
    run = evaluate()
    for change in (("--limit", "2"), ("--counselor", "global-tfidf")):
        with refused("--fresh"):
            evaluate(*change)
    assert command("eval", "verify", run).exit_code == 0
    assert len(lines(evaluate("--limit", "2", "--fresh") / "responses.jsonl")) == 2


def test_a_folder_in_other_use_is_refused(evaluate, tmp_path, refused):
    with refused("holds other files"):
        evaluate(name=".")
    with Run(tmp_path / "run").claimed(), refused("Another command"):
        evaluate()


def test_a_killed_run_goes_on_where_it_stopped(home, evaluate, command, cases_file, tmp_path):
    def answer(request):
        if len(requests) == 4:
            process.kill()
        return completion(f"You said: {request['messages'][-1]['content']}")

    run = tmp_path / "run"
    with remote(answer) as (url, requests):
        words = ["eval", "run", "custom", "--data", cases_file, "--out", run, "--judge", "none"]
        process = subprocess.Popen([*HANDRAIL, *words, *endpoint(url)], env=environment(home))
        assert process.wait() != 0
        with (run / "responses.jsonl").open("a") as torn:
            torn.write('{"id": "c3", "rep')
        evaluate(*endpoint(url))
        assert len(requests) == 7
        whole = evaluate(*endpoint(url), name="whole")
    assert (run / "responses.jsonl").read_bytes() == (whole / "responses.jsonl").read_bytes()
    assert command("eval", "verify", run).exit_code == 0


def test_a_case_that_the_server_failed_is_counted_and_later_tried_again(evaluate, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    broken = {"boss"}

    def answer(request):
        fails = broken & set(request["messages"][-1]["content"].split())
        return (500, {}, {}) if fails else completion("That sounds hard.")

    with remote(answer) as (url, requests):
        counts = results(evaluate(*endpoint(url)))["counts"]
        assert counts["Cases that got no reply"] == {"unavailable": 1}
        broken.clear(), requests.clear()
        assert (means(evaluate(*endpoint(url)))["non_answer"], len(requests)) == (0, 1)


def test_a_server_that_is_down_stops_the_run(evaluate, monkeypatch, refused):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with remote(lambda _: (503, {}, {})) as (url, _), refused("503. Run the command again"):
        evaluate(*endpoint(url))


def test_so_does_handrail_s_own_model_server(evaluate, monkeypatch, refused, cases_file, tmp_path):
    english = tmp_path / "english.jsonl"
    english.write_text("\n".join(cases_file.read_text().splitlines()[:3]))
    with remote(lambda _: (503, {}, {})) as (url, _), refused("model_url` failed. Run the command"):
        monkeypatch.setenv("HANDRAIL_MODEL_URL", url)
        evaluate("--counselor", "handrail", data=english)
