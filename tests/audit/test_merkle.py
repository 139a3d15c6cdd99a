import hashlib

from hypothesis import given
from hypothesis import strategies as st

from handrail.audit.merkle import Frontier, inclusion_paths, root_from_path

# The eight leaves and their root that Certificate Transparency's implementations test with.
INPUTS = ",00,10,2021,3031,40414243,5051525354555657,606162636465666768696a6b6c6d6e6f".split(",")
ROOT = "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328"


def leaf(content):
    return hashlib.sha256(b"\0" + content).digest()


def tree_of(leaves):
    tree = Frontier()
    for each in leaves:
        tree = Frontier(tree.size, tree.pack())
        tree.add(each)
    return tree


def test_the_root_is_that_of_certificate_transparency():
    assert tree_of(leaf(bytes.fromhex(each)) for each in INPUTS).root().hex() == ROOT


@given(st.integers(1, 70), st.integers(0, 69))
def test_a_path_leads_to_the_root_from_its_own_place_alone(size, index):
    leaves, index = [leaf(bytes([x])) for x in range(size)], index % size
    path, root = inclusion_paths(iter(leaves), size, [index])[index], tree_of(leaves).root()
    places = [
        x for x in range(-1, size + 2) if root_from_path(leaves[index], x, size, path) == root
    ]
    assert places == [index]
    assert root_from_path(leaves[index], index, size, [*path, root]) is None
