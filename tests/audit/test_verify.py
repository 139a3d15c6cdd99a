import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.audit.record import Kind, Receipt, Record, record_hash
from handrail.audit.verify import BrokenChainError, Fault, verified


def entry(canonical):
    return canonical, record_hash(canonical)


def make_chain():
    entries, head = [], None
    for number in range(5):
        entries.append(entry(Record.following(head, Kind.TURN, {"turn": number}).canonical()))
        head = Receipt(index=number, hash=entries[-1][1])
    return entries


def fault_in(entries):
    with pytest.raises(BrokenChainError) as raised:
        list(verified(entries))
    return raised.value.index, raised.value.fault


def test_an_untouched_chain_passes():
    assert [record.index for record in verified(make_chain())] == [0, 1, 2, 3, 4]


@given(st.integers(0, 4), st.integers(0, 150), st.integers(1, 255))
def test_any_changed_byte_is_caught(index, place, mask):
    entries = make_chain()
    changed = bytearray(entries[index][0])
    changed[place] ^= mask
    entries[index] = (bytes(changed), entries[index][1])
    assert fault_in(entries) == (index, Fault.ALTERED)


def test_a_changed_record_with_a_new_hash_breaks_the_next_link():
    entries = make_chain()
    entries[2] = entry(entries[2][0].replace(b'"turn":2', b'"turn":9'))
    assert fault_in(entries) == (3, Fault.UNLINKED)


def test_a_dropped_record_is_caught():
    entries = make_chain()
    del entries[1]
    assert fault_in(entries) == (1, Fault.MISPLACED)


def test_a_record_in_another_spelling_is_caught():
    entries = make_chain()
    entries[4] = entry(entries[4][0].replace(b":", b": ", 1))
    assert fault_in(entries) == (4, Fault.MALFORMED)
