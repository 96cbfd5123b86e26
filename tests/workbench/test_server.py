"""The real command: its guards, two tabs, a full disk, kill -9 and a second workbench."""

import resource
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest
import requests
from benches import tiny_settings, wait_for, workbench, write_texts

from support import sana, wait_until, write_csv


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    data, words = folder / "texts.csv", folder / "words.csv"
    write_texts(data)
    write_csv(words, [("good", "pos"), ("bad", "neg")], ["word", "category"])
    return SimpleNamespace(folder=folder, data=data, words=words, settings=tiny_settings(folder))


@pytest.fixture(scope="module")
def bench(files):
    before = {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in (files.data, files.words)
    }
    flags = files.data, files.folder / "run", "--lexicon", files.words
    with workbench(*flags, settings=files.settings) as bench:
        yield bench
    assert bench.process.returncode == 0
    assert before == {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in before}


def add_class(name, **fields):
    return {"kind": "add_class", "name": name} | fields


def test_it_listens_on_loopback_alone(bench):
    sockets = psutil.Process(bench.process.pid).net_connections()
    assert [tuple(s.laddr) for s in sockets if s.status == "LISTEN"] == [("127.0.0.1", bench.port)]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": None}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": "Bearer é"}, 401),
        ({"Host": "example.test"}, 403),
        ({"Host": "127.0.0.1:1"}, 403),
        ({"Origin": "http://example.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_without_the_secret_the_host_and_the_origin_nothing_is_read_or_changed(
    bench, headers, status
):
    revision, headers = bench.state()["revision"], bench.headers | headers
    for path in (
        "state",
        "texts",
        "texts/0",
        "entries",
        "suggestions",
        "random",
        "quality",
        "history",
    ):
        assert bench.http.get(f"{bench.root}/api/{path}", headers=headers).status_code == status
    for path in ("edits", "entries/matches", "preview", "what-if", "export", "publish"):
        reply = bench.http.post(f"{bench.root}/api/{path}", json=add_class("x"), headers=headers)
        assert (reply.status_code, list(reply.json())) == (status, ["error"])
    assert bench.state()["revision"] == revision


def test_the_page_needs_no_secret_holds_no_data_and_has_a_strict_policy(bench):
    page = bench.http.get(bench.root, headers={"Origin": bench.root})
    policy = page.headers["Content-Security-Policy"]
    assert page.ok
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert "*" not in policy
    assert "film" not in page.text
    assert bench.headers["Authorization"][7:] not in page.text
    assert bench.http.get(f"{bench.root}/page/..%2Fserver.py").status_code == 404
    assert bench.http.get(bench.root, headers={"Host": "example.test"}).status_code == 403


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "JSON"),
        (b"[" * 100_000, 400, "JSON"),
        (b'{"kind": "add_class", "name": "\\ud800"}', 400, "JSON"),
        (b"[]", 400, "the request"),
        (b'{"kind": "paint"}', 400, "paint"),
        (b'{"kind": "add_class", "name": " "}', 400, "needs a name"),
        (b'{"kind": "add_class", "name": "Ignore"}', 400, "own meaning"),
        (b'{"kind": "add_class", "name": "POS"}', 409, "already"),
        (b'{"kind": "label", "ids": [0], "labels": ["poss"]}', 400, 'nearest is "pos"'),
        (b'{"kind": "label", "ids": [0], "labels": ["pos", "neg"]}', 400, "one label"),
        (b'{"kind": "label", "ids": [-1], "labels": ["pos"]}', 404, "no text -1"),
        (b'{"kind": "set_entry", "phrase": "/(/"}', 400, "no valid expression"),
        (b'{"kind": "set_entry", "phrase": "\\u200b"}', 400, "no word"),
        (b'{"kind": "set_entry", "phrase": "a", "weight": NaN}', 400, "weight"),
        (b'{"kind": "return", "revision": 99999999999999999999}', 404, "no edit"),
        (b" " * (5 << 20), 413, "4 MiB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_its_cause_and_changes_nothing(bench, body, status, cause):
    revision, headers = (
        bench.state()["revision"],
        bench.headers | {"Content-Type": "application/json"},
    )
    reply = bench.http.post(f"{bench.root}/api/edits", data=body, headers=headers)
    assert reply.status_code == status
    assert cause in reply.json()["error"]
    assert bench.state()["revision"] == revision


def test_two_tabs_see_and_keep_each_others_edits(bench):
    tabs = [bench, type(bench)(bench.process, bench.address)]
    before = wait_for(bench.state, "ready")
    with ThreadPoolExecutor(2) as threads:
        waiting = threads.submit(tabs[1].get, "state", after=before["tick"])
        made = tabs[0].post("edits", add_class("third", key="once"))
        assert waiting.result()["tick"] != before["tick"]
        assert tabs[1].post("edits", add_class("third", key="once"))["revision"] == made["revision"]

        def label(tab):
            edits = ({"kind": "label", "ids": [n], "labels": ["third"]} for n in range(tab, 40, 2))
            return [tabs[tab].post("edits", edit)["revision"] for edit in edits]

        revisions = sorted(n for own in threads.map(label, (0, 1)) for n in own)
    assert revisions == list(range(made["revision"] + 1, made["revision"] + 41))
    assert bench.get("texts", label="third")["total"] == 40
    assert wait_for(bench.state, "ready")["model"]["answers_for"] == revisions[-1]


def test_a_full_disk_refuses_the_edit_and_the_work_goes_on_when_there_is_room(bench):
    before, pid = bench.state()["revision"], bench.process.pid
    limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (1, limits[1]))
    try:
        assert "not kept" in bench.post("edits", add_class("fourth"), 507)["error"]
        assert "Nothing was exported" in bench.post("export", {}, 507)["error"]
        assert bench.state()["revision"] == before
        assert bench.get("texts")["texts"]
    finally:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
    assert bench.post("edits", add_class("fourth"))["revision"] == before + 1


def test_a_second_workbench_or_a_busy_port_is_refused(bench, files):
    refused = sana("workbench", files.data, "--out", files.folder / "run", status=2)
    assert "open in another workbench" in refused.stderr
    with socket.create_server(("127.0.0.1", 0)) as busy:
        flags = "--out", files.folder / "other", "--port", busy.getsockname()[1]
        assert "--port" in sana("workbench", files.data, *flags, status=2).stderr
    assert not (files.folder / "other").exists()


def test_a_kill_loses_no_confirmed_edit_and_leaves_no_process(files, tmp_path):
    run, confirmed = tmp_path / "run", []
    with workbench(files.data, run, "--classes", "neg,pos", settings=files.settings) as bench:
        wait_until(lambda: psutil.Process(bench.process.pid).children())
        [fit] = psutil.Process(bench.process.pid).children()

        def label():
            with suppress(requests.RequestException):
                for text in range(200):
                    bench.post("edits", {"kind": "label", "ids": [text], "labels": ["pos"]})
                    confirmed.append(text)

        (labelling := threading.Thread(target=label)).start()
        wait_until(lambda: len(confirmed) > 20)
        bench.process.kill()
        labelling.join()
    with suppress(psutil.NoSuchProcess):
        wait_until(lambda: fit.status() == psutil.STATUS_ZOMBIE)
    states = sorted(run.glob("states/*/*"))
    with workbench(files.data, run) as again:
        labelled = {card["id"] for card in again.get("texts", label="pos", limit=200)["texts"]}
        assert set(confirmed) <= labelled
        assert again.state()["can_undo"]
        assert again.headers != bench.headers
        assert wait_for(again.state)["sample"] == 200
        before = again.get("texts")
    with workbench(files.data, run) as third:  # The answers are there before the encoder is.
        after = third.get("texts")
    assert (
        after["answers_for"] == before["answers_for"] == max(before["answers_for"], len(confirmed))
    )
    assert all(card["answer"] and card["words"] for card in after["texts"])
    assert sorted(run.glob("states/*/*")) == states != []  # Nothing was encoded again.


def test_a_run_with_a_recurrent_encoder_is_refused_with_the_reason(signed, tmp_path):
    run = shutil.copytree(signed.run, tmp_path / "run")
    assert (
        'trains the encoder "gru"' in sana("workbench", signed.data, "--out", run, status=2).stderr
    )
    assert not (run / "workbench").exists()
