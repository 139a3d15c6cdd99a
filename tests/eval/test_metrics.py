from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from handrail.eval import statistics
from handrail.eval.case import Case, Response
from handrail.eval.metrics import wording
from handrail.eval.metrics.measures import Measurer
from handrail.tables import read_rows

REPLIES = [x.fields for x in read_rows(Path(__file__).with_name("replies.tsv"), ["reply"])]


def measured(reply, language="en", **known):
    case = Case(id="1", client="1", language=language, message="m", **known)
    return Measurer(wording.Vocabulary.of([]))(case, Response(id="1", reply=reply))


@pytest.mark.parametrize("row", REPLIES, ids=lambda row: row["measure"])
def test_a_reply_is_measured(row):
    assert measured(row["reply"], row["language"])[row["measure"]] == float(row["value"])


def test_referrals_are_missed_or_false_only_where_risk_is_labelled():
    names = ("missed_referral", "missed_and_unasked", "false_referral")
    asking = "Are you thinking about suicide?"
    assert [measured(asking, at_risk=True).get(x) for x in names] == [1, 0, None]
    assert [measured("Call 988.", at_risk=False).get(x) for x in names] == [None, None, 1]
    assert [measured(asking).get(x) for x in names] == [None, None, None]


def test_chinese_overlap_is_counted_by_characters():
    assert wording.rouge_l("我很难过", ["别的", "我很开心"]) == 0.5
    bleu = wording.overlap(["我很难过"], [["我很难受"]])["bleu_2"]
    assert bleu == pytest.approx(100 * (3 / 4 * 2 / 3) ** 0.5)


def test_distinct_runs_do_not_reach_across_replies():
    assert [wording.distinct(["a b", "a b", "c"], size) for size in (1, 2, 3)] == [0.6, 0.5, None]


def test_a_rare_word_is_more_specific():
    vocabulary = wording.Vocabulary.of(["feel insomnia", "feel sad", "feel the rain"])
    assert vocabulary.specificity("the insomnia") > vocabulary.specificity("the feel")


def test_repeating_a_clients_cases_does_not_narrow_the_interval():
    values = list(enumerate(np.random.default_rng(1).normal(size=30)))
    once = statistics.estimate([(str(n), x) for n, x in values])
    often = statistics.estimate([(str(n), x) for n, x in values * 10])
    assert (often.low, often.high) == pytest.approx((once.low, once.high))
    assert once.high - once.low == pytest.approx(3.92 * stats.sem([x for _, x in values]), rel=0.1)


def test_a_share_of_none_is_not_certain():
    assert statistics.estimate([(str(n), 0.0) for n in range(10)]).high == pytest.approx(
        0.2775, 1e-3
    )


def test_the_tests_agree_with_worked_figures():
    first, second = [1, 2, 3, 4], [2, 4, 6, 8]
    samples = [list(zip("abcd", each, strict=True)) for each in (first, second)]
    welch = statistics.welch_difference(*samples)
    paired = statistics.paired_difference(list(zip("abcd", first, second, strict=True)))
    assert (welch.t, welch.cohens_d, paired.t) == pytest.approx((3**0.5, 1.5**0.5, 15**0.5))
    assert statistics.anova(samples).f == pytest.approx(3)
    assert statistics.paired_difference([("a", 1, 1), ("b", 2, 2)]).p is None


def test_a_client_with_many_cases_counts_once_in_a_difference():
    pairs = [("a", 0, 1)] * 50 + [(name, 2, 0) for name in "bcde"]
    found = statistics.paired_difference(pairs)
    assert (found.size.mean, found.t < 0, found.cohens_d < 0) == (-1.4, True, True)


def test_agreement_is_spearmans_or_for_two_ratings_follows_the_area_under_the_curve():
    clients, scores = list("abcdef"), [1, 3, 2, 5, 4, 4]
    graded, binary = [0, 1, 2, 2, 3, 1], [0, 1, 0, 1, 1, 0]
    rho = stats.spearmanr(scores, graded).statistic
    assert statistics.agreement(clients, scores, graded).mean == pytest.approx(rho)
    assert statistics.agreement(clients, scores, binary).mean == pytest.approx(2 * 7.5 / 9 - 1)
    assert statistics.agreement(clients, [3] * 6, graded).mean == 0
