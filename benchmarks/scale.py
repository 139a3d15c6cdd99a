"""Search time at 100,000 passages, and how indexing grows with ten times the text.

python -m benchmarks.scale
"""

import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.retrieval import build, load_cases
from handrail import text
from handrail.guidelines_index.archive import Archive
from handrail.guidelines_index.building import Builder
from handrail.guidelines_index.formats import Shard
from handrail.guidelines_index.index import Index
from handrail.guidelines_index.rules import Rules
from handrail.guidelines_index.terms import Terms
from handrail.home import cache_folder
from handrail.listening.ear import Ear
from handrail.llm.embedder import Embedder, load_embedder
from handrail.llm.shelf import Shelf
from handrail.retrieval.query import QueryMaker
from handrail.retrieval.retriever import Retriever

PASSAGES = 100_000
SECTIONS_A_FILE = 50


def time_search():
    """The starter passages, repeated with their vectors disturbed. Query making is not timed."""
    embedder, chance = load_embedder(), np.random.default_rng(0)
    starter, terms = build(embedder, None), Terms(Rules.load())
    passages = tuple(starter.passages)
    vectors = starter.vectors(list(range(len(passages))))
    words = tuple(" ".join(terms(f"{x.section} {x.text}")) for x in passages)
    shards = []
    for _ in range(-(-PASSAGES // len(passages))):
        moved = vectors + chance.normal(0, 0.03, vectors.shape).astype(np.float32)
        shards.append(Shard(passages, words, moved / np.linalg.norm(moved, axis=1, keepdims=True)))
    retriever = Retriever(Index("", shards), QueryMaker(embedder, Ear.load(embedder)), 3)
    cases = [x for code in ("en", "zh") for x in load_cases("starter", "tune", code)]
    times = []
    for query in [retriever.make_query(x["text"], x["lang"]) for x in cases]:
        began = time.perf_counter()
        retriever.search(query)
        times.append(1000 * (time.perf_counter() - began))
    median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(f"Search, {len(retriever.index.passages):,} passages: {median:.1f} ms, 95% in {slow:.1f}")


def time_indexing(files):
    """Builds and opens an index of shuffled starter sentences, with nothing cached."""
    starter = Path(__file__).parents[1] / "handrail/guidelines_index/starter/en"
    lines = (
        x for path in sorted(starter.iterdir()) for x in path.read_text("utf-8").split("\n")[5:]
    )
    sentences = [x for line in lines if not line.startswith("#") for x in text.sentences(line)]
    chance = random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number in range(files):
            parts = (
                f"# Part {n}\n{' '.join(chance.sample(sentences, 2))}"
                for n in range(SECTIONS_A_FILE)
            )
            (folder / f"{number}.md").write_text("\n\n".join(parts), "utf-8")
        embedder = Embedder(Shelf(cache_folder()).embedder(), folder / ".cache")
        archive, before, began = Archive(folder / ".index"), peak_megabytes(), time.perf_counter()
        Builder(archive, embedder).add([folder])
        count = len(archive.open(embedder.fingerprint).passages)
        seconds = time.perf_counter() - began
    print(
        f"Indexing {count:,} passages: {seconds:.1f} s, peak {peak_megabytes()} MB (from {before})"
    )


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (
        20 if sys.platform == "darwin" else 10
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        time_indexing(int(sys.argv[1]))
    else:
        for files in ("6", "60"):
            subprocess.run([sys.executable, "-m", "benchmarks.scale", files], check=True)
        time_search()
