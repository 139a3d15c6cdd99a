"""The sentences that carry a region's numbers."""

from collections.abc import Sequence

from handrail.dialogue.crisis.lines import Channel, CrisisLine, Directory, LineKind
from handrail.dialogue.crisis.script import Referral
from handrail.dialogue.turn import Move, MoveKind
from handrail.dialogue.voice import Voice


class Referrer:
    def __init__(
        self, wording: Referral, directory: Directory, language: str, region: str | None
    ) -> None:
        self._wording = wording
        self._directory = directory
        self._language = language
        self._region = region
        self.region_known = region in directory.regions

    def in_full(self, voice: Voice, kinds: Sequence[LineKind], urgent: bool) -> list[Move]:
        wording = self._wording
        lines = voice.say(wording.lines if self.region_known else wording.unknown_lines)
        emergency = voice.say(wording.urgent if urgent else wording.emergency)
        return self._filled([emergency, lines] if urgent else [lines, emergency], kinds)

    def in_brief(self, voice: Voice, kinds: Sequence[LineKind]) -> list[Move]:
        return self._filled([voice.say(self._wording.reminder)], kinds)

    def lines(self, kinds: Sequence[LineKind]) -> list[CrisisLine]:
        """The best line of each kind, and always one that is open all day if the region has it."""
        found = [self._directory.find(self._region, kind) for kind in (*kinds, LineKind.SUICIDE)]
        chosen = [lines[0] for lines in found if lines]
        if not any(line.always_open for line in chosen):
            chosen += [line for line in found[-1] if line.always_open][:1]
        distinct = {(line.contact, line.channel): line for line in chosen}
        return list(distinct.values()) or self._directory.find(None, LineKind.SUICIDE)

    def _filled(self, sentences: list[str], kinds: Sequence[LineKind]) -> list[Move]:
        numbers = [line.contact for line in self._directory.find(self._region, LineKind.EMERGENCY)]
        values = {
            "lines": self._wording.separator.join(map(self._described, self.lines(kinds))),
            "emergency": "/".join(numbers) or self._wording.local_emergency,
        }
        return [Move(kind=MoveKind.REFER, text=sentence.format(**values)) for sentence in sentences]

    def _described(self, line: CrisisLine) -> str:
        wording = self._wording
        by_text = wording.text_keyword if line.keyword else wording.text
        form = {Channel.CALL: wording.call, Channel.TEXT: by_text, Channel.WEB: wording.web}
        hours = wording.always_open if line.always_open else wording.hours_vary
        return form[line.channel].format(
            name=line.name_in(self._language),
            contact=line.contact,
            keyword=line.keyword,
            hours="" if line.channel is Channel.WEB else hours,
        )
