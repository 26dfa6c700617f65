"""The page in Chromium, against the real command."""

import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from benchmarks import processes
from sa_pipeline_tests.web.browser import (
    PATIENCE_MS,
    chromium,
    label,
    let_it_be_seen,
    needs_chromium,
)
from sa_pipeline_tests.web.scene import TALK
from sa_pipeline_tests.web.script import MARKUP, TEXTS

pytestmark = needs_chromium

# Notes how long each sound was that played to its end.
LISTENER = """
window.heard = [];
const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () {
  this.onended = () => window.heard.push(this.duration);
  return play.call(this);
};"""


@pytest.fixture
def server(own_home):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = processes.start(own_home.root, "review", "--port", port)
    try:
        assert f"http://127.0.0.1:{port}" in process.stderr.readline()
        process.url = f"http://127.0.0.1:{port}"
        yield process
    finally:
        processes.kill(process)


@pytest.fixture
def tab(server):
    with chromium() as browser:
        tab = browser.new_page(locale="zh-CN", viewport={"width": 1280, "height": 800})
        tab.set_default_timeout(PATIENCE_MS)
        tab.add_init_script(LISTENER)
        tab.faults, own = [], (server.url, f"blob:{server.url}")
        tab.on("pageerror", lambda error: tab.faults.append(error))
        tab.on("console", lambda line: line.type == "error" and tab.faults.append(line.text))
        tab.on("request", lambda sent: sent.url.startswith(own) or tab.faults.append(sent.url))
        yield tab


def test_a_file_that_cannot_be_decoded_is_not_sent_to_a_backfill(tab, server, reading):
    tab.goto(f"{server.url}/#/recordings/{reading.ids['broken.wav']}")
    advice = tab.locator(".empty", has_text="cannot be decoded")
    expect(advice.locator("code")).to_have_text("sa-pipeline annotate FILE")
    assert tab.faults == []


def test_listen_correct_backfill_export(tab, server, reading, command, tmp_path):
    talk, keys = reading.ids[TALK], tab.keyboard
    tab.goto(f"{server.url}/#/recordings/{talk}")
    expect(tab.locator("h1")).to_have_text(TALK)
    expect(tab.locator(".segment .text")).to_have_text(list(TEXTS))
    expect(tab.locator("main img")).to_have_count(0)

    tab.locator(".segment .text", has_text=MARKUP).click()
    assert processes.wait_until(lambda: tab.evaluate("heard"), "it has played", 90) == [0.9]
    assert tab.url.endswith(f"#/segments/{reading.talk[2]}")
    label(tab, "emotion").click()
    expect(tab.locator(".explanation")).to_contain_text("from the script")
    tab.locator(".choice", has_text="愤怒").click()
    expect(label(tab, "emotion")).to_contain_text("愤怒✓")
    expect(label(tab, "caption")).to_contain_text("生气")

    # The queue, by keyboard alone. The Enter that ends a composition must not save.
    tab.goto(f"{server.url}/#/queue?recording={talk}")
    expect(label(tab, "text")).to_contain_text(TEXTS[1])
    keys.press("t")
    keys.press("ControlOrMeta+a")
    tab.context.new_cdp_session(tab).send(
        "Input.imeSetComposition", {"text": "queding", "selectionStart": 7, "selectionEnd": 7}
    )
    tab.locator("textarea").dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    expect(tab.locator("textarea")).to_be_focused()
    keys.insert_text("确定吗")
    keys.type("x?")
    tab.locator(".inspector footer .primary").click()  # would confirm the words that were there
    expect(tab.get_by_text("尚未确认")).to_be_visible()
    expect(tab.locator("textarea")).to_be_focused()
    keys.press("Enter")
    expect(label(tab, "text")).to_contain_text("确定吗x?")
    keys.press("Escape")
    keys.press("Enter")
    expect(label(tab, "text")).to_contain_text(TEXTS[4])
    let_it_be_seen(tab)
    keys.press("x")
    expect(tab.locator(".summary")).to_contain_text("还剩 3 个")
    keys.press("z")
    expect(tab.locator(".summary")).to_contain_text("还剩 4 个")
    expect(label(tab, "text")).to_contain_text(TEXTS[4])

    command("remove", reading.ids["broken.wav"], reading.ids["waiting.wav"])
    with ThreadPoolExecutor() as aside:  # Playwright holds this thread's event loop
        aside.submit(command, "backfill", "--set", "labeling.options.gender=male").result()
    expect(label(tab, "gender")).to_contain_text("男声")

    tab.get_by_role("button", name="English").click()
    tab.get_by_role("link", name="Distributions").click()
    tab.locator(".bar", has_text="angry").click()
    tab.get_by_role("link", name="Listen to these segments").click()
    expect(tab.locator(".segment .text")).to_have_text([MARKUP])
    tab.get_by_role("link", name="Corrections").click()
    expect(tab.locator(".correction .state")).to_have_text(["Undone", *["Applied"] * 3])
    tab.get_by_role("link", name="Recordings").click()
    expect(tab.locator("a.recording .state")).to_have_text(["Done", "Done"])
    assert tab.faults == []

    server.send_signal(signal.SIGINT)
    processes.finish(server)
    expect(tab.locator(".alerts")).to_contain_text("does not answer")
    command("export", "jsonl", "--all", "--out", tmp_path / "set")
    lines = [
        line for path in tmp_path.glob("set/*.jsonl") for line in path.read_bytes().splitlines()
    ]
    rows = {row["segment_id"]: row for row in map(json.loads, lines)}
    corrected, confirmed, other = (rows[reading.talk[turn]] for turn in (2, 1, 0))
    assert (corrected["classes"]["emotion"], corrected["classes"]["gender"]) == ("angry", "male")
    assert (confirmed["text"], confirmed["classes"]["gender"]) == ("确定吗x?", "female")
    assert other["classes"]["emotion"] == "neutral"
