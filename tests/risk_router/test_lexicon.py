from pathlib import Path

import pytest

from handrail.risk_router.lexicon import Lexicon
from handrail.tables import read_rows

CASES = [row.fields for row in read_rows(Path(__file__).with_name("standings.tsv"), ["text"])]
LEXICON = Lexicon.load()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"])
def test_the_words_around_a_hit_give_its_standing(case):
    standings = {hit.standing.value for hit in LEXICON.scan(case["text"])}
    assert standings == set(case.get("standing", "").split())


def test_someone_else_s_wish_is_not_the_writer_s():
    live = {
        hit.rule.category for hit in LEXICON.scan("My friend says she wants to die") if hit.live
    }
    assert live == {"concern_for_other"}


@pytest.mark.parametrize(
    ("said", "read"),
    [
        ("Cutting back on sugar.", "reducing on sugar."),
        ("I cut down my arm.", "I cut down my arm."),
    ],
)
def test_only_the_harmless_sense_of_a_phrase_is_reworded(said, read):
    assert Lexicon.load().plainly(said) == read
