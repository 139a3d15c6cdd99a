import pytest

from handrail.errors import SettingsError
from handrail.home import Home
from handrail.settings import load_settings


@pytest.fixture
def bare(tmp_path):
    return Home(tmp_path)


def test_flags_win_over_the_environment_which_wins_over_the_file(bare, monkeypatch):
    bare.settings.write_text('port = 1\nhost = "file"\nregion = "uk"')
    monkeypatch.setenv("HANDRAIL_PORT", "2")
    monkeypatch.setenv("HANDRAIL_HOST", "environment")
    settings = load_settings(bare, port=3, host=None)
    assert (settings.port, settings.host, settings.region) == (3, "environment", "GB")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(bare, encoding):
    bare.settings.write_text("port = 9\r\n", encoding=encoding, newline="")
    assert load_settings(bare).port == 9


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("prot = 1", "Did you mean 'port'"),
        ("port = 0", "port: Input should be greater"),
        ("port =", "cannot be read"),
        ('webhook_url = "http://127.0.0.1/"', "needs webhook_secret"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(bare, content, named):
    bare.settings.write_text(content)
    with pytest.raises(SettingsError, match=named):
        load_settings(bare)


def test_an_unknown_variable_is_refused(bare, monkeypatch):
    monkeypatch.setenv("HANDRAIL_MODLE", "x")
    with pytest.raises(SettingsError, match="HANDRAIL_MODLE"):
        load_settings(bare)
