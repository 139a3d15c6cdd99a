"""Picking some of a data set's cases."""

from collections import defaultdict
from collections.abc import Sequence

from handrail.digests import digest_value
from handrail.eval.case import Case


def sample(cases: Sequence[Case], limit: int | None, seed: int) -> list[Case]:
    """In proportion by language, topic, emotion, stage and label, and in the data's own order.

    A larger sample holds every case of a smaller one with the same seed.
    """
    if limit is None:
        return list(cases)
    strata: defaultdict[str, list[str]] = defaultdict(list)
    for each in cases:
        stratum = (each.language, each.topics[:1], each.emotion, each.stage, each.label)
        strata[repr(stratum)].append(each.id)
    places = {}
    for name, ids in strata.items():
        # A start of its own gives even the smallest stratum its share of the chances.
        start = int(digest_value([seed, name])[:8], 16) / 16**8
        for rank, key in enumerate(sorted(ids, key=lambda x: digest_value([seed, x]))):
            places[key] = (rank + start) / len(ids)
    chosen = set(sorted(places, key=places.__getitem__)[:limit])
    return [each for each in cases if each.id in chosen]
