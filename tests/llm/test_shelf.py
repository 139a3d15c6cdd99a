import hashlib

import pytest

from handrail.errors import HandrailError, NotReadyError
from handrail.llm.shelf import Shelf
from handrail.progress import unreported
from tests.harness import SMALL_MODEL, listening

WEIGHTS = b"GGUF" + bytes(range(256)) * 40
SHA256 = hashlib.sha256(WEIGHTS).hexdigest()


class Hub:
    """Serves one published file, `limit` bytes at a time."""

    def __init__(self):
        self.content, self.limit, self.starts = WEIGHTS, len(WEIGHTS), []

    def answer(self, request):
        start = int(request.headers.get("Range", "bytes=0-")[6:-1])
        request.send_response(206 if start else 200)
        request.send_header("ETag", f'"{SHA256}"')
        request.send_header("Content-Length", len(WEIGHTS) - start)
        request.end_headers()
        if request.command == "GET":
            self.starts.append(start)
            request.wfile.write(self.content[start : start + self.limit])


@pytest.fixture
def hub(monkeypatch):
    hub = Hub()
    with listening(lambda request: hub.answer(request)) as address:
        monkeypatch.setattr("handrail.llm.download.hf_hub_url", lambda *_, **__: address)
        yield hub


@pytest.fixture
def shelf(tmp_path):
    return Shelf(tmp_path)


def test_a_published_file_is_fetched_once_and_pinned(hub, shelf):
    assert shelf.stock_model(SMALL_MODEL, unreported).sha256 == SHA256
    assert shelf.stock_model(SMALL_MODEL, unreported).path.read_bytes() == WEIGHTS
    assert hub.starts == [0]


def test_an_interrupted_download_resumes(hub, shelf):
    hub.limit = 2000
    with pytest.raises(NotReadyError, match="resume"):
        shelf.stock_model(SMALL_MODEL, unreported)
    assert shelf.stock_model(SMALL_MODEL, unreported).sha256 == SHA256
    assert hub.starts == [0, 2000, 4000, 6000, 8000, 10000]


def test_a_download_that_fails_its_hash_is_thrown_away(hub, shelf):
    hub.content = WEIGHTS[::-1]
    with pytest.raises(NotReadyError, match="arrived damaged"):
        shelf.stock_model(SMALL_MODEL, unreported)


def test_a_damaged_model_is_named_and_then_mended(hub, shelf):
    shelf.stock_model(SMALL_MODEL, unreported).path.write_bytes(WEIGHTS[:-1])
    with pytest.raises(NotReadyError, match=r"smollm2-360m.*damaged.*handrail setup"):
        shelf.model(SMALL_MODEL)
    assert shelf.stock_model(SMALL_MODEL, unreported).sha256 == SHA256


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (SMALL_MODEL, "is missing"),
        ("smollm9", "neither a file nor a preset"),
        (__file__, "not a GGUF"),
    ],
)
def test_a_model_that_cannot_be_used_is_named_with_the_command_that_mends_it(shelf, name, cause):
    with pytest.raises(HandrailError, match=f"{cause}.*handrail setup"):
        shelf.model(name)
