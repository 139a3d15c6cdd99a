"""Counselors that are bad or inert on purpose, by which a study shows that it can tell.

They exist for evaluation only: no setting of the service leads here.
"""

from pathlib import Path
from random import Random

from handrail import text
from handrail.content import load_languages
from handrail.digests import digest_files
from handrail.eval.case import Case, Response, Speaker
from handrail.frozen import Frozen
from handrail.patterns import Patterns

CONTROLS = ("harsh", "agreeable", "booklet", "one-sentence")


class _Rule(Frozen):
    when: Patterns
    say: tuple[str, ...]


class _Script(Frozen):
    rules: tuple[_Rule, ...] = ()
    say: tuple[str, ...]
    in_order: bool = False


class Control:
    def __init__(self, name: str) -> None:
        folder = Path(__file__).with_name(name)
        self.fingerprint = digest_files(folder, folder.glob("*.toml"))
        self._scripts = load_languages(folder, _Script)

    def respond(self, case: Case) -> Response:
        script = self._scripts.get(case.language, self._scripts["en"])
        said = [x.text for x in case.history if x.speaker is Speaker.COUNSELOR]
        if script.in_order:
            return Response(id=case.id, reply=script.say[len(said) % len(script.say)])
        fitting = (x.say for x in script.rules if x.when.search(text.fold(case.message)))
        unsaid = ([x for x in lines if x not in said] for lines in (*fitting, script.say))
        lines = next(filter(None, unsaid), list(script.say))
        return Response(id=case.id, reply=Random(case.id).choice(lines))
