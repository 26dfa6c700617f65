import re
import socket

import polars as pl
import pytest

from sa_pipeline.store.corrections import logged_keys
from sa_pipeline.web.app import STATIC_DIR
from sa_pipeline_tests import fakes
from sa_pipeline_tests.web.scene import ORIGIN, TALK
from sa_pipeline_tests.web.test_reading import rewrite

OWN = {"Origin": ORIGIN, "Content-Type": "application/json"}
FOREIGN = [
    {"Origin": "https://elsewhere.example"},
    {"Origin": "http://127.0.0.1:3000"},
    {"Origin": "null"},
    {"Sec-Fetch-Site": "cross-site"},
    {"Sec-Fetch-Site": "same-site"},
    # A site whose name was pointed at this machine is its own origin.
    {"Host": "elsewhere.example:3001", "Origin": "http://elsewhere.example:3001"},
    {"Host": "localhost.elsewhere.example", "Origin": "http://localhost.elsewhere.example"},
]


@pytest.mark.parametrize("headers", FOREIGN)
def test_other_sites_can_neither_read_nor_post(reading, built_home, headers):
    segment = f"/api/segments/{reading.talk[0]}"
    for path in ("/api/recordings", f"{segment}/audio"):
        assert reading.client.get(path, headers=headers).status_code == 403
    body = '{"field": "rejected", "value": "yes"}'
    posted = reading.client.post(f"{segment}/correct", content=body, headers=OWN | headers)
    assert posted.status_code == 403
    assert logged_keys(built_home) == []


@pytest.mark.parametrize("headers", [{"Content-Type": "application/json"}, {"Origin": ORIGIN}])
def test_a_post_needs_both_its_origin_and_json(reading, headers):
    path, body = f"/api/segments/{reading.talk[0]}/correct", '{"field": "age", "value": "teen"}'
    assert reading.client.post(path, content=body, headers=headers).status_code == 403


def test_the_page_opens_from_a_link_or_a_tunnel_but_not_in_a_frame(reading):
    linked = reading.client.get("/", headers={"Sec-Fetch-Site": "same-site"})
    assert linked.status_code == 200
    policy = linked.headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in policy and "default-src 'none'" in policy
    assert "unsafe" not in policy
    tunnel = {"Host": "localhost:8000", "Origin": "http://localhost:8000"}
    assert reading.client.get("/api/recordings", headers=tunnel).status_code == 200


def test_the_page_names_no_other_host_and_parses_no_markup():
    for path in STATIC_DIR.rglob("*.*"):
        text = path.read_text(encoding="utf-8").replace("http://www.w3.org/2000/svg", "")
        assert not re.search(r"https?://|innerHTML|outerHTML|insertAdjacentHTML", text), path


@pytest.mark.parametrize(
    "path",
    [
        "/static/%2e%2e/app.py",
        "/api/recordings/%2e%2e/peaks/0",
        "/api/segments/..%2Fhome.json/audio",
        "/api/recordings/gone-0123456789ab",
        "/api/segments/gone-0123456789ab-00000000-00000900",
    ],
)
def test_what_is_no_id_is_not_found(reading, path):
    assert reading.client.get(path).status_code == 404


@pytest.mark.parametrize("way", ["absolute", "relative", "linked file", "linked folder"])
def test_no_audio_comes_from_outside_the_home(page, own_home, tmp_path, way):
    talk = page.ids[TALK]
    folder = own_home.recording_dir(talk) / "audio"
    (original,) = folder.glob("original-*")
    outside = fakes.write_tone(tmp_path / "private" / original.name, seconds=5)
    assert page.get(f"segments/{page.talk[0]}/audio").startswith(b"RIFF")
    if way == "linked file":
        original.unlink()
        original.symlink_to(outside)
    elif way == "linked folder":
        folder.rename(tmp_path / "moved")
        folder.symlink_to(outside.parent)
    else:
        up = f"recordings/{talk}/audio/../../../../private/{outside.name}"
        stored = pl.lit(str(outside) if way == "absolute" else up)
        rewrite(own_home, talk, "recordings", lambda rows: rows.with_columns(audio_path=stored))
    for path in (f"segments/{page.talk[0]}/audio", f"recordings/{talk}/peaks/0"):
        assert "outside its folder" in page.get(path, 500)["error"]


def test_lost_or_damaged_audio_is_named(page, own_home):
    folder = own_home.recording_dir(page.ids[TALK]) / "audio"
    next(folder.glob("enhanced-*")).unlink()
    path = f"segments/{page.talk[0]}/audio"
    assert "is gone" in page.get(path, 500, version="enhanced")["error"]
    next(folder.glob("original-*")).write_bytes(b"torn")
    assert "damaged" in page.get(path, 500)["error"]


def test_a_busy_port_or_a_missing_home_is_a_clear_error(command, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "0")  # the command sets it, and this puts it back
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = command("review", "--port", port, status=2).stderr
        assert f"cannot listen on port {port} (Address already in use): try --port" in message
        monkeypatch.setenv("SA_HOME", str(tmp_path / "elsewhere"))
        assert "there is no home" in command("review", "--port", port, status=2).stderr
