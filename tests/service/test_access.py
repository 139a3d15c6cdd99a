import json
import logging

import pytest
from prometheus_client.parser import text_string_to_metric_families

from handrail.audit.faults import BrokenChainError
from handrail.errors import SettingsError
from handrail.service import logs
from handrail.settings import load_settings
from handrail.storage import inspection
from handrail.storage.keyring import Role
from tests.harness import Caller, calling

ELSEWHERE = "192.0.2.7"
OPENS = {
    "client": ("POST", "/v1/sessions"),
    "reviewer": ("GET", "/review/"),
    "operator": ("GET", "/metrics"),
}


def key_of(desk, role):
    with desk.store.database.writing() as connection:
        key = desk.store.keyring.add(connection, f"our {role}", Role(role))
    return {"Authorization": f"Bearer {key}"}


@pytest.mark.parametrize(
    "settings", [{"host": "0.0.0.0"}, {"allowed_hosts": ["chat.test"]}, {"require_keys": True}]
)
def test_off_loopback_each_key_opens_its_own_routes_alone(desk_with, settings):
    desk = desk_with(**settings)
    keys = {role: key_of(desk, role) for role in OPENS} | {"": {"Authorization": "Bearer x"}}
    with calling(desk) as client:
        for role, headers in keys.items():
            opened = [k for k, x in OPENS.items() if client.request(*x, headers=headers).is_success]
            assert opened == [role] * bool(role)
        assert client.post("/v1/chat/completions", json={}).status_code == 401
        assert client.get("/v1/models").status_code == 401
        assert client.get("/readyz").status_code == 200
    assert inspection.verify(desk.store)


def test_a_caller_from_elsewhere_or_through_a_proxy_needs_a_key_whatever_the_settings(desk):
    assert calling(desk, peer=ELSEWHERE).post("/v1/sessions").status_code == 401
    proxied = {"X-Forwarded-For": ELSEWHERE}
    assert calling(desk).post("/v1/sessions", headers=proxied).status_code == 401


def test_a_removed_key_stops_at_once_and_none_is_stored(command, desk_with, home):
    client = calling(desk_with(require_keys=True))
    key = command("keys", "add", "kiosk", "--role", "client").stdout.strip()
    assert command("keys", "list").stdout.split() == ["client", "kiosk"]
    assert client.get("/v1/models", headers={"Authorization": f"Bearer {key}"}).is_success
    assert not any(key.encode() in x.read_bytes() for x in home.root.glob("handrail.db*"))
    command("keys", "remove", "kiosk")
    assert client.get("/v1/models", headers={"Authorization": f"Bearer {key}"}).status_code == 401


def test_a_role_changed_in_the_database_gains_nothing_and_is_found(desk):
    headers = key_of(desk, "client")
    with desk.store.database.writing() as connection:
        connection.exec_driver_sql("UPDATE holders SET role = 'reviewer'")
    assert calling(desk).get("/review/", headers=headers).status_code == 401
    with pytest.raises(BrokenChainError):
        inspection.verify(desk.store)


def test_an_operator_s_key_erases_a_session_and_a_client_s_does_not(client, desk):
    caller = Caller(client)
    assert client.delete(caller.path, headers=key_of(desk, "client")).status_code == 404
    assert client.get(caller.path, headers=(own := key_of(desk, "operator"))).status_code == 404
    assert client.delete(caller.path, headers=own).status_code == 204
    assert caller.post("hello").status_code == 404


@pytest.mark.parametrize(
    ("settings", "headers", "status"),
    [
        ({}, {"Host": "localhost:8470", "Origin": "http://localhost:8470"}, 200),
        ({}, {"Host": "[::1]:8470"}, 200),
        ({}, {"Host": "rebound.test", "Origin": "http://rebound.test"}, 400),
        ({}, {"Host": "[broken"}, 400),
        ({}, {"Host": ELSEWHERE}, 400),
        ({}, {"Origin": "http://other.test"}, 403),
        ({}, {"Origin": "http://127.0.0.1:9"}, 403),
        ({}, {"Origin": "null"}, 403),
        ({"host": "0.0.0.0"}, {"Host": ELSEWHERE}, 200),
        ({"host": "0.0.0.0"}, {"Host": "rebound.test"}, 400),
        ({"allowed_hosts": ["Chat.test"]}, {"Host": "chat.test:443"}, 200),
        ({"allowed_hosts": ["chat.test"]}, {"Origin": "https://chat.test"}, 200),
        ({"allowed_origins": ["https://app.test"]}, {"Origin": "https://app.test"}, 200),
    ],
)
def test_hosts_and_origins(desk_with, settings, headers, status):
    response = calling(desk_with(**settings)).get("/", headers=headers)
    assert response.status_code == status
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert ("access-control-allow-origin" in response.headers) == ("allowed_origins" in settings)


@pytest.mark.parametrize("flags", [{"allowed_hosts": ["*"]}, {"allowed_origins": ["app.test"]}])
def test_a_wildcard_or_a_bare_name_is_refused(home, flags):
    with pytest.raises(SettingsError, match=next(iter(flags))):
        load_settings(home, **flags)


def test_past_the_rate_a_caller_is_told_when_to_return_and_where_help_is(desk_with):
    with calling(desk_with(requests_per_minute=3, region="GB")) as client:
        answers = [client.post("/v1/sessions") for _ in range(8)]
        refused = max(answers, key=lambda each: each.status_code)
        assert (refused.status_code, int(refused.headers["retry-after"]) > 0) == (429, True)
        assert "116 123" in refused.json()["detail"]
        assert client.get("/readyz").status_code == 200


def test_the_log_and_the_metrics_count_turns_and_name_nobody(client, caplog):
    caplog.set_level(logging.INFO, "handrail")
    caller = Caller(client)
    caller.say("My sister Quilla worries me.")
    client.get("/Quilla?Quilla")
    scraped = client.get("/metrics").text
    samples = [x for each in text_string_to_metric_families(scraped) for x in each.samples]
    assert [x.value for x in samples if x.name == "handrail_turn_seconds_count"] == [1]
    lines = [logs._Formatter().format(each) for each in caplog.records]
    assert [(json.loads(x)["path"], json.loads(x)["status"]) for x in lines] == [
        ("/v1/sessions", 201),
        ("/v1/sessions/{session_id}/messages", 200),
        ("other", 404),
    ]
    assert not any(x in scraped + "".join(lines) for x in ("Quilla", caller.id, "127.0.0.1"))


def test_the_home_is_private(client, home):
    Caller(client).say("hello")
    files = [x for x in home.root.rglob("*") if x.suffix != ".lock"]
    assert [x for x in files if x.stat().st_mode & 0o077 and x.is_file()] == []
