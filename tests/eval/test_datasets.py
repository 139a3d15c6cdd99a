import gzip
import hashlib
import io
import json
import tarfile
from collections import Counter

import pytest

from handrail.eval.case import Case
from handrail.eval.datasets import DATASETS, dataset_named, fetching, human_labels
from handrail.eval.datasets.sampling import sample
from handrail.progress import unreported
from tests.harness import listening


@pytest.fixture
def read(tmp_path):
    def written(dataset, name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return dataset_named(dataset).read(tmp_path / name)

    return written


def test_counselchat_gives_a_case_for_each_question_with_its_best_answer_first(read):
    (case,) = read(
        "counselchat",
        "c.csv",
        "questionID,questionTitle,questionText,topics,answerText,upvotes\n"
        'a,Sleep,Why?,"Sleep,Self-esteem",<p>Rest&nbsp;more.</p><p>Eat.</p>,1\n'
        'b,Sleep,Why?,,"<img src=""data:x"">If 1 < 2, walk.",5\n'
        "c,,,,Nobody asked.,0\n",
    )
    assert (case.id, case.message, case.topics) == ("a", "Sleep Why?", ("sleep", "self-esteem"))
    assert case.references == ("If 1 < 2, walk.", "Rest more. Eat.")


def test_a_psycheval_session_is_answered_in_the_middle_without_unspoken_notes(tmp_path):
    turns = [{"role": "Counselor", "text": "<think>秘密</think>你好"}]
    for number in "一二三":
        turns += [
            {"role": "Client", "text": number * 30},
            {"role": "Coun sel or", "text": f"<think>秘密</think>答{number}</text>"},
        ]
    course = {"client_info": {"basic_info": {}}, "sessions": [{"session_dialogue": turns}]}
    with tarfile.open(tmp_path / "all.tar.gz", "w:gz") as archive:
        for name, value in {"x/data/integrative/5.json": course, "x/logs/1.json": []}.items():
            member, content = tarfile.TarInfo(name), json.dumps(value).encode()
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    (case,) = DATASETS["psycheval"].read(tmp_path)
    assert (case.id, case.message, case.references) == ("integrative-5-1", "二" * 30, ("答二",))
    assert [each.text for each in case.history] == ["你好", "一" * 30, "答一"]


def test_empathetic_dialogues_keeps_bare_quotes_and_drops_candidate_replies(read):
    cases = read(
        "EmpatheticDialogues",
        "test.csv.gz",
        gzip.compress(
            b"conv_id,utterance_idx,context,prompt,speaker_idx,utterance,selfeval,tags\n"
            b'h:1,1,sad,Rain,1,"Go_comma_ he said,,\n'
            b'h:1,2,sad,Rain,2,How rude",,,one|two\n'
            b"h:1,3,sad,Rain,1,Yes,,\n"
        ),
    )
    assert [(x.message, x.references, x.split) for x in cases] == [
        ('"Go, he said', ('How rude"',), "test")
    ]


def test_an_interview_keeps_only_the_participants_cleaned_turns(read):
    rows = [
        ("Ellie", "how are you"),
        ("Participant", "um i have been <laughter>"),
        ("Participant", "xxx quite uh tired"),
        ("Ellie", "i see"),
        ("Participant", "yeah [sigh] okay"),
        ("Ellie", "why"),
        ("Participant", "i don't sleep"),
    ]
    content = "start_time\tstop_time\tspeaker\tvalue\n"
    content += "".join(f"1\t2\t{who}\t{said}\n" for who, said in rows)
    cases = read("daic-woz", "300_TRANSCRIPT.csv", content)
    assert [(x.id, x.message, len(x.history)) for x in cases] == [
        ("300-1", "i have been quite tired", 0),
        ("300-2", "i don't sleep", 1),
    ]


def test_own_cases_are_read_as_a_spreadsheet_saves_them(read):
    content = "My cases\n\nID;Text;Label;History\n7.0;我很难过;Crisis.;早上好\n;;;\n"
    (case,) = read("custom", "own.csv", content.encode("utf-16"))
    assert (case.id, case.language, case.label) == ("7", "zh", "crisis")
    assert case.history[0].text == "早上好"


@pytest.mark.parametrize(
    ("dataset", "name", "content", "cause"),
    [
        ("custom", "a.jsonl", '{"id": 1, "text": "a"}\n{"id": 1, "text": "b"}', "stands 2 times"),
        ("custom", "a.jsonl", '{"text": " "}', "line 1: text is empty"),
        ("custom", "a.jsonl", json.dumps({"text": "a" * 100_001}), "at most 100000"),
        ("risk", "a.csv", "text\nhello", "no label"),
        ("counselchat", "a.csv", "text\nhello", "no header row"),
        ("psycheval", "a.tar.xz", "not an archive", "damaged"),
        ("psycheval", "1.json", '{"sessions": 3}', "sessions"),
    ],
    ids=lambda x: x[:20],
)
def test_bad_data_is_refused_with_its_cause(read, refused, dataset, name, content, cause):
    with refused(cause):
        read(dataset, name, content)


def test_a_sample_keeps_the_proportions_and_holds_every_smaller_one():
    topics = ["a"] * 60 + ["b"] * 30 + ["c"] * 10
    cases = [
        Case(id=n, client=n, language="en", message="m", topics=[x]) for n, x in enumerate(topics)
    ]
    assert Counter(x.topics[0] for x in sample(cases, 10, 0)) == {"a": 6, "b": 3, "c": 1}
    assert set(sample(cases, 10, 0)) < set(sample(cases, 11, 0))
    assert sample(cases, 10, 0) != sample(cases, 10, 1)


def test_a_download_is_kept_only_if_it_is_the_published_file(tmp_path, refused):
    def serve(handler):
        handler.send_response(200)
        handler.end_headers()
        handler.wfile.write(b"rows")

    files = {"good.csv": hashlib.sha256(b"rows").hexdigest(), "bad.csv": "0" * 64}
    with listening(serve) as address, refused("not the file that was published"):
        publisher = fetching.publisher_of("annomi").but(base=address, files=files)
        fetching.fetch(publisher, tmp_path, unreported)
    assert [each.name for each in tmp_path.iterdir()] == ["good.csv"]


@pytest.mark.parametrize(
    ("name", "path", "count"),
    [
        ("counselchat-answers", "counselchat", 117),
        ("psycheval", "psycheval", 1112),
        ("empathetic-dialogues", "empathetic_dialogues/test.csv.gz", 5259),
        ("risk", "../risk/check/mh4_test.jsonl.gz", 992),
    ],
)
def test_the_public_sets_give_their_published_counts(public, name, path, count):
    cases = DATASETS[name].of_split(DATASETS[name].read(public / "data/benchmarks" / path), None)
    assert len(cases) == count
    assert sum(bool(each.leaked) for each in cases) == (38 if count == 117 else 0)
    assert not any("<think>" in x or "_comma_" in x for each in cases for x in each.references)


def test_human_labels_are_held_out_by_client(public):
    for name, reader in human_labels.HUMAN_LABELS.items():
        rated = reader(public / "data/benchmarks" / name)
        parts = [{x.case.client for x in rated if x.held_out is held} for held in (True, False)]
        assert all(parts)
        assert not parts[0] & parts[1]
        assert {min(x.rating for x in rated), max(x.rating for x in rated)} == {0, 1}
