"""Which language a text is in, as an ISO 639 code."""

import re
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from handrail.text import HAN

_HAN = re.compile(f"[{HAN}]")
_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa]")
_LATIN_WORD = re.compile(r"[A-Za-z\u00c0-\u024f\u1e00-\u1eff'’]{2,}")
_OTHER_LETTER = re.compile(
    rf"[^\W\d_A-Za-z\u00aa-\u02ff\u1e00-\u1eff\u3040-\u30ff\uff00-\uffef{HAN}]"
)
_ENGLISH = frozenset(
    "i'm im i've i'd i'll it's don't dont can't cant the and you your that this what with have "
    "not but for feel just she they are it of my how why would should about like know think "
    "hello yes yeah thanks please help really".split()
)
_SAMPLE = 1500
# Short or sloppy English is easily taken for a neighbouring language, so English gets the doubt.
_FOREIGN_ODDS = 30


def detect(passage: str) -> str | None:
    """None where there is too little to tell, as in "ok" or "123"."""
    sample = passage[:_SAMPLE]
    han, kana = len(_HAN.findall(sample)), len(_KANA.findall(sample))
    latin = [word.lower().replace("’", "'") for word in _LATIN_WORD.findall(sample)]
    if kana >= 2 and kana * 5 > han and han + kana >= len(latin):
        return "ja"
    if len(_OTHER_LETTER.findall(sample)) > max(2, han, 2 * len(latin)):
        return _ranked(sample)[0][0]
    if han and han >= len(latin):
        return "zh"
    english = sum(word in _ENGLISH for word in latin)
    if english * 5 >= len(latin) > 0:
        return "en"
    if len(latin) < 3:
        return None
    ranked = _ranked(sample.lower())
    best, likelihood = ranked[0]
    known = len(best) == 2 and likelihood > _FOREIGN_ODDS * dict(ranked)["en"]
    return best if known and english * 8 < len(latin) and likelihood > 0.3 else "en"


def _ranked(sample: str) -> list[tuple[str, float]]:
    return list(load_identifier().rank(sample))


@cache
def load_identifier() -> LanguageIdentifier:
    """It takes most of a second, which no crisis reply should wait for."""
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
