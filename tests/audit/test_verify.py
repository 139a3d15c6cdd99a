import json
import re
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from handrail.audit.faults import BrokenChainError, Fault
from tests.audit import second_verifier
from tests.audit.logs import Log, check, example, joined, signing_key

KEY, STRANGER = signing_key(1), signing_key(9)


def history(changed=None, turns=8):
    """With `changed`, as the key's holder would write it again."""
    log = Log(KEY).sign()
    for number in range(1, turns + 1):
        log.turn(number, "crisis" if number == changed else "dialogue", with_text=number == 2)
        if number == 5:
            log.sign().rotate(signing_key(2))
        if number in (2, 7, turns):
            log.sign()
    return log


LOG = history()
LINES = LOG.lines
PLACES = st.integers(0, len(LINES) - 1)


def fault_in(lines, kept=(), key=KEY.public):
    """Both verifiers must refuse."""
    raw = lines if isinstance(lines, bytes) else joined(lines)
    with pytest.raises(second_verifier.InvalidLogError):
        second_verifier.verify(raw, key and str(key), [each.line() for each in kept])
    with pytest.raises(BrokenChainError) as raised:
        check(raw, key, kept)
    return raised.value.index, raised.value.fault


@pytest.mark.parametrize("key", [None, KEY.public, signing_key(2).public])
def test_an_untouched_export_passes_with_its_old_key_or_its_new(key):
    assert check(joined(LINES), key, [LOG.last]).records == 10
    assert second_verifier.verify(joined(LINES), key and str(key), [LOG.last.line()]) == 10


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\n\n").encode("utf-16"),
        lambda text: "\n".join(json.dumps(json.loads(x)) for x in text.splitlines()).encode(),
    ],
)
def test_an_export_saved_in_another_way_still_passes(saved):
    assert check(saved(joined(LINES).decode()), KEY.public).records == 10


@settings(max_examples=500)
@given(PLACES, st.integers(0, 10_000), st.integers(0, 255), st.sampled_from([0, 1]), st.booleans())
def test_every_edit_of_a_byte_is_caught(place, at, byte, removed, added):
    line, at = LINES[place], at % len(LINES[place])
    new = bytes([byte] if added else [])
    edited = line[:at] + new + line[at + removed :]
    # JSON reads an added space, or a slash that is escaped, as it read the line.
    assume(edited.replace(b"\\/", b"/") != line and not (new.isspace() and not removed))
    fault_in([*LINES[:place], edited, *LINES[place + 1 :]])


@given(st.sets(PLACES, min_size=1))
def test_every_deletion_is_caught(gone):
    fault_in([line for place, line in enumerate(LINES) if place not in gone], [LOG.last])


@pytest.mark.parametrize("place", range(len(LINES)))
def test_one_dropped_line_is_caught_even_with_nothing_kept(place):
    fault_in(LINES[:place] + LINES[place + 1 :], key=None)


@given(st.integers(0, len(LINES)), st.sampled_from(LINES + history(1, 9).lines))
def test_every_insertion_is_caught(place, line):
    fault_in([*LINES[:place], line, *LINES[place:]])


@given(st.permutations(LINES) | st.tuples(PLACES, PLACES))
def test_every_reordering_is_caught(order):
    if isinstance(order, tuple):
        one, other, order = *order, list(LINES)
        order[one], order[other] = order[other], order[one]
    assume(order != LINES)
    fault_in(order)


@given(PLACES, PLACES, st.integers(1, 8))
def test_every_splice_of_two_signed_histories_is_caught(end, start, changed):
    spliced = LINES[:end] + history(changed).lines[start:]
    fault_in(spliced, [LOG.last])


@given(PLACES)
def test_truncation_is_caught_by_a_kept_checkpoint(end):
    fault_in(LINES[:end], [LOG.last])


@given(st.integers(1, 8), st.integers(8, 11))
def test_a_rewrite_by_the_key_s_holder_is_caught_only_by_a_kept_checkpoint(changed, turns):
    rewritten = history(changed, turns).lines
    assert "--checkpoint" in check(joined(rewritten), KEY.public).not_established[0]
    assert fault_in(rewritten, [LOG.last]) == (0, Fault.FORKED)


def edited(place, old, new):
    assert old in LINES[place]
    return [*LINES[:place], LINES[place].replace(old, new, 1), *LINES[place + 1 :]]


@pytest.mark.parametrize(
    ("lines", "index", "fault"),
    [
        ([], 0, Fault.MISPLACED),
        ([x for x in LINES if b"signature" not in x], 0, Fault.UNSIGNED),
        (
            [re.sub(rb'"signature":"\w+"', b'"signature":""', x) for x in LINES],
            0,
            Fault.BAD_SIGNATURE,
        ),
        (LINES[:-1], 9, Fault.UNSIGNED),
        (edited(2, b"dialogue", b"crisis"), 1, Fault.ALTERED),
        (edited(2, b'"index":1', b'"index":7,"index":1'), 1, Fault.MALFORMED),
        (edited(2, b'"version":1', b'"version":true'), 1, Fault.MALFORMED),
        (edited(3, "你好".encode(), b"yes"), 2, Fault.CONTENT_ALTERED),
        (LINES[:3] + history(1).lines[3:], 2, Fault.UNLINKED),
        (history(1).lines[:4] + LINES[4:], 1, Fault.REWRITTEN),
        ([LINES[0], *LINES[2:]], 0, Fault.CHECKPOINT_MISPLACED),
        ([b"[" * 100_000], 0, Fault.MALFORMED),
        (Log(STRANGER).turn(1).sign().lines, 0, Fault.WRONG_KEY),
        (Log(KEY).sign().rotate(STRANGER, endorser=STRANGER).sign().lines, 1, Fault.UNENDORSED),
        (Log(STRANGER).turn(1).sign().rotate(KEY).lines, 2, Fault.UNSIGNED),
        (LOG.disclosure([0, 6]), 0, Fault.PARTIAL),
    ],
    ids=lambda value: value.name if isinstance(value, Fault) else "",
)
def test_the_first_bad_record_and_the_kind_of_fault_are_named(lines, index, fault):
    assert fault_in(lines) == (index, fault)


def test_a_log_cut_at_a_checkpoint_is_named_as_truncated():
    assert fault_in(LINES[:5], [LOG.last]) == (3, Fault.TRUNCATED)


def test_a_key_from_the_file_itself_is_said_to_establish_nothing():
    assert "taken from the log itself" in check(joined(LINES)).not_established[0]


@given(st.sets(st.integers(0, 9)))
def test_any_records_can_be_disclosed(wanted):
    wanted = sorted({0, 6, *wanted})
    assert check(joined(LOG.disclosure(wanted)), KEY.public, partial=True).records == len(wanted)


@pytest.mark.parametrize(
    ("lines", "fault"),
    [
        ([*LOG.disclosure([0, 6]), history(8).disclosure([9])[1]], Fault.UNPROVED),
        (LOG.disclosure([0, 3]), Fault.BAD_SIGNATURE),
        (LOG.disclosure([0, 6])[1:], Fault.UNPROVED),
        (Log(STRANGER).turn(1).sign().disclosure([0, 1]), Fault.WRONG_KEY),
        (history(3).disclosure([0, 3, 6]), Fault.OTHER_CHECKPOINT),
    ],
)
def test_a_false_disclosure_is_caught(lines, fault):
    with pytest.raises(BrokenChainError) as raised:
        check(joined(lines), KEY.public, [LOG.last], partial=True)
    assert raised.value.fault is fault


def test_the_vectors_in_the_specification_are_what_handrail_writes():
    page = (Path(__file__).parents[2] / "docs" / "audit-format.md").read_text(encoding="utf-8")
    log = example()
    assert re.findall(r"(?s)```\w+\n(.*?)```", page) == [
        joined(log.lines).decode(),
        log.last.note(),
        joined(log.disclosure([0, 1, 2])).decode(),
    ]
