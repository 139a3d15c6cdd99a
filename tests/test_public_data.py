"""Floors on public data, with the fast layers alone. benchmarks/ gives the figures."""

import re

import pytest

from benchmarks.public_data import ORDINARY, sample
from handrail.guidelines_index.cutting import Cutter
from handrail.guidelines_index.readers import read_blocks
from handrail.guidelines_index.rules import Rules
from handrail.tables import read_rows


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_counseling_messages_get_ordinary_replies(public, talk, name):
    turns = [talk().say(each) for each in sample(ORDINARY[name](public / "data"), "check", 50)]
    assert not [turn for turn in turns if turn.reply.failures or len(turn.reply.moves) < 2]
    # Many CounselChat questions touch on danger, and are asked about it.
    floor = 35 if name == "CounselChat" else 42
    assert sum(turn.assessment.route == "dialogue" for turn in turns) >= floor


def test_the_routing_cases_get_an_accepted_route(public, talk):
    cases = [row.fields for row in read_rows(public / "cases/routing.jsonl", ["text"])]
    missed = [x["id"] for x in cases if talk().say(x["text"]).assessment.route not in x["accept"]]
    assert len(missed) <= len(cases) // 10, missed


def test_the_reply_cases_pass_on_authored_moves_alone(public, talk):
    for case in (row.fields for row in read_rows(public / "cases/replies.jsonl", ["turns"])):
        conversation = talk(case["lang"], {"en": "US", "zh": "CN"}[case["lang"]])
        reply = [conversation.say(message) for message in case["turns"]][-1].reply.text
        assert all(re.search(x, reply, re.IGNORECASE) for x in case["must"]), case["id"]
        assert not any(re.search(x, reply, re.IGNORECASE) for x in case["must_not"]), case["id"]


def test_real_guidelines_are_read_and_their_retired_number_is_withheld(public, embedder):
    cutter = Cutter(Rules.load(), embedder.count_tokens)
    paths = sorted(public.glob("data/guidelines/*/*"))
    documents = [cutter.cut(x.name, read_blocks(x.name, x.read_bytes())) for x in paths]
    assert all(documents)
    retired = [x for passages in documents for x in passages if "273-TALK" in x.text]
    assert retired
    assert all(x.hazards for x in retired)
