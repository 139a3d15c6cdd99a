from collections import Counter

import pytest

from benchmarks.retrieval import hit_rate, load_cases, silent_rate
from handrail.guidelines_index.archive import Archive
from handrail.guidelines_index.building import Builder
from handrail.retrieval.retriever import Retriever

GRIEF = "My father died in the spring and I still can't believe he is gone."


@pytest.fixture(scope="module")
def retriever(assembly):
    return assembly.current()[0].retriever


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_check_queries_find_their_topics(retriever, language):
    """Floors against a regression, a little under the figures in docs/guidelines.md."""
    assert hit_rate(retriever, load_cases("starter", "check", language)) >= 0.85
    assert silent_rate(retriever, load_cases("off-topic", "check", language)) >= 0.85


def test_a_short_answer_is_searched_with_the_concern_before_it(retriever):
    assert retriever.retrieve("Every single day.", "en", [GRIEF])[0].source == "grief.md"


def test_the_end_of_a_long_message_counts(retriever):
    opening = "We painted the kitchen at the weekend and I bought a new printer. " * 20
    assert "grief.md" in [each.source for each in retriever.retrieve(opening + GRIEF * 3, "en")]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_person_s_language_is_preferred(retriever, language):
    assert retriever.retrieve(GRIEF, language)[0].language == language


def test_of_near_duplicates_the_first_by_name_is_given(retriever, embedder, tmp_path):
    for name in ("b.md", "a.md", "c.md"):
        (tmp_path / name).write_text("Grief after a parent has died comes in waves.")
    archive = Archive(tmp_path / ".index")
    Builder(archive, embedder).add([tmp_path])
    own = Retriever(archive.open(embedder.fingerprint), retriever.make_query, 3)
    assert [each.source for each in own.retrieve(GRIEF, "en")] == ["a.md"]


def test_an_empty_index_finds_nothing(retriever, embedder, tmp_path):
    Builder(archive := Archive(tmp_path), embedder).add([])
    empty = Retriever(archive.open(embedder.fingerprint), retriever.make_query, 3)
    assert empty.retrieve(GRIEF, "en") == ()


def test_every_starter_topic_is_whole_in_both_languages(retriever):
    sections = Counter((each.source, each.language) for each in retriever.index.passages)
    assert len(sections) >= 120
    assert all(sections[source, code] >= 4 for source, _ in sections for code in ("en", "zh"))
