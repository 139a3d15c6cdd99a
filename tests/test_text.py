import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail import language, text


@given(st.text("ab 好，,.。!\n", max_size=300), st.integers(2, 40))
def test_windows_fit_and_lose_nothing(passage, limit):
    windows = text.windows(passage, limit)
    assert all(len(window) <= limit for window in windows)
    assert "".join("".join(windows).split()) == "".join(passage.split())


def test_sentences_end_where_a_reader_would_end_them():
    passage = "Dr. Lee paid 3.50 today.Seriously! 我很累。你呢？"
    assert text.sentences(passage) == [
        "Dr. Lee paid 3.50 today.",
        "Seriously!",
        "我很累。",
        "你呢？",
    ]


def test_folding_evens_out_width_case_script_and_invisible_marks():
    assert text.fold("Ｉ’M so\u200brry 難過") == "i'm sorry 难过"


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ("ok", None),
        ("cant sleep agian lol", "en"),
        ("Panic attacks during exams", "en"),
        ("我的boss总是push我加班", "zh"),
        ("最近壓力好大", "zh"),
        ("最近よく眠れなくて困っています", "ja"),
        ("Últimamente no puedo dormir y estoy muy triste", "es"),
        ("Ich kann seit Wochen nicht mehr schlafen", "de"),
        ("Я не могу спать уже несколько недель", "ru"),
    ],
)
def test_the_language_is_recognised(message, code):
    assert language.detect(message) == code
