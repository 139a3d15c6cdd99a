import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer

from handrail.llm.network import Network
from tests.harness import environment

TEXTS = ["ok", "  I can't sleep. ", "我最近总是睡不着，心里很乱。", "Worry and more worry. " * 90]


@pytest.mark.parametrize("language", ["any", "en"])
def test_vectors_are_those_of_sentence_transformers(embedder, matchers, language):
    own = matchers.get(language, embedder)
    reference = SentenceTransformer(str(own.folder), device="cpu", local_files_only=True)
    expected = reference.encode(TEXTS, normalize_embeddings=True)
    np.testing.assert_allclose(own.embed(TEXTS), expected, atol=1e-5)


def test_a_build_of_torch_without_onednn_gives_the_same_states(embedder, monkeypatch):
    tokens = embedder.tokenize((TEXTS[1], TEXTS[2]))
    packed = Network(embedder.folder).states(tokens)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
    np.testing.assert_allclose(Network(embedder.folder).states(tokens), packed, atol=1e-4)


def test_a_limit_on_openmp_threads_changes_no_vector(embedder, pristine):
    code = f"from handrail.llm.embedder import *; print(load_embedder().embed({TEXTS!r}).tolist())"
    limited = environment(pristine, OMP_THREAD_LIMIT="1", OMP_NUM_THREADS="4")
    printed = subprocess.check_output([sys.executable, "-c", code], env=limited)
    assert json.loads(printed) == embedder.embed(TEXTS).tolist()
