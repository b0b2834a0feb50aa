import fcntl
import io
import json
import os
import signal
import socket
import subprocess
import sys
import termios
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from starlette.responses import Response
from starlette.testclient import TestClient

import voxweigh.web
from benchmarks.serving import answer_for, served
from tests.material import KNOWN, OTHER, read_rows, write_audio
from voxweigh.encoders import catalogue
from voxweigh.listening.responses import export_responses
from voxweigh.listening.store import Store
from voxweigh.web.guard import Guard
from voxweigh.web.pictures import BANDS, SAMPLES, View
from voxweigh.web.tasks import models, viewing
from voxweigh.web.worker import explained, stop_with_helpers
from voxweigh.web.workspace import safe_name


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server.workbench, trust_env=False, timeout=60) as made:
        yield made


@pytest.fixture
def anyone():
    with httpx.Client(trust_env=False, timeout=60) as made:
        yield made


def uploaded(client, path):
    return client.put("uploads", params={"name": path.name}, content=path.read_bytes()).json()["id"]


def finished(client, order):
    job = client.post("jobs", json=order).json()
    while job["status"] in ("waiting", "running"):
        time.sleep(0.05)
        job = client.get(f"jobs/{job['id']}").json()
    return job


def test_the_token_host_and_origin_are_all_checked(client):
    root = client.base_url.copy_with(path="/")
    assert root.host == "127.0.0.1"
    assert "default-src 'none'" in client.get("").headers["content-security-policy"]
    for path in ("", "settings", "wrong/settings", "docs", "listen/wrong/"):
        assert client.get(root.join(path)).status_code in (403, 404)
    assert client.get("settings", headers={"Host": "other.test"}).status_code == 403
    for origin in ("http://other.test", "null", "http://127.0.0.1:1"):
        assert client.post("jobs", json={}, headers={"Origin": origin}).status_code == 403
    for name in ("..%2Fserver.py", "%2e%2e", "server.py"):
        assert client.get(name).status_code == 404


@pytest.mark.parametrize(
    ("host", "status"),
    [("192.0.2.7:8642", 200), ("[2001:db8::1]", 200), ("lab:80", 200), ("other.test", 403)],
)
def test_on_a_network_a_host_is_an_address_or_the_computers_own_name(host, status):
    guarded = TestClient(Guard(Response(), {"lab"}, True, None, None))
    assert guarded.get("/listen/x/", headers={"Host": host}).status_code == status


def test_the_workbench_is_never_opened_to_a_network(cli):
    assert "this computer only" in cli("serve", "--host", "0.0.0.0", status=2).err


def test_an_opened_study_gives_listeners_their_own_pages_and_nothing_else(study, anyone):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, public = probe.getsockname()[1], "https://lab.test"
    with served("--study", study, "--port", port, "--public-url", public) as running:
        assert running.workbench is None
        link = running.listeners["L01"].replace(public, f"http://127.0.0.1:{port}")
        assert anyone.get(link, headers={"Host": "lab.test"}).status_code == 200
        for name in ("workbench.js", "settings", "study.sqlite", "trials.csv", "..%2F..%2Fx"):
            assert anyone.get(link + name).status_code == 404
        assert anyone.get(link + "audio/4").status_code == 400
        assert anyone.get(link[:-2] + "/step").status_code == 403
        assert anyone.put(link + "uploads", content=b"0" * 30_000).status_code == 413
        ahead = {"position": 4, "response": "9", "response_ms": 1}
        assert anyone.post(link + "answer", json=ahead).status_code == 400


def test_fifty_listeners_lose_no_answer_when_the_server_is_killed(study, anyone, tmp_path):
    def take(link):
        step = anyone.get(link + "step").json()
        while step["kind"] != "done":
            answer = answer_for(step, "7")
            if step["kind"] == "questionnaire":
                answer["response"] = {"language": "=1+1"}
            step = anyone.post(link + "answer", json=answer).json()
        return anyone.post(link + "answer", json=answer | {"response": "0"}).json()["kind"]

    with served("--study", study, env=os.environ | {"TMPDIR": str(tmp_path)}) as running:
        with ThreadPoolExecutor(50) as pool:
            assert set(pool.map(take, running.listeners.values())) == {"done"}
        running.process.kill()
    assert export_responses(study, tmp_path / "out.csv") == 100
    rows = read_rows(tmp_path / "out.csv")
    assert {(row["response"], row["listener_language"]) for row in rows} == {("7", "'=1+1")}
    with closing(Store(study)) as store:
        assert store.position("L50") == 6


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_uploads_do_not_outlast_the_server(tmp_path, anyone, number):
    private = os.environ | {"TMPDIR": str(tmp_path)}
    with served(env=private, preexec_fn=lambda: _by_default(number)) as running:
        anyone.put(running.workbench + "uploads?name=../../a.wav", content=b"RIFF")
        assert len(list(tmp_path.glob("*/*/a.wav"))) == 1
        running.process.send_signal(number)
        running.process.wait()
    if number == signal.SIGKILL:
        with served(env=private):
            assert not list(tmp_path.rglob("a.wav"))
    assert not list(tmp_path.iterdir())


def _by_default(number):
    """A test run in the background inherits ignored signals."""
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)


def test_an_upload_over_the_limit_is_refused(client):
    said = client.put("uploads?name=big.wav", content=bytes(30_000_001))
    assert said.status_code == 400 and "limit of 30 MB" in said.json()["error"]


@given(st.text())
def test_any_name_becomes_one_plain_file_name(name):
    safe = safe_name(name)
    assert Path(safe).name == safe and not safe.startswith(".") and len(safe.encode()) <= 180


def test_each_channel_is_drawn_and_played_as_it_is(client, tmp_path):
    time_s = np.arange(3 * 44100) / 44100
    tones = 0.5 * np.sin(2 * np.pi * np.outer(time_s, [1000, 3000])) * (time_s > 1)[:, None]
    # An upload must not be taken for a module, although the work runs in its folder.
    path = write_audio(tmp_path / "two.wav", tones, 44100).rename(tmp_path / "av.py")
    job = finished(client, {"task": "view", "source": {"audio": uploaded(client, path)}})
    assert (job["channels"], job["speech"]) == (2, [[], []])
    assert job["duration_s"] == pytest.approx(3, abs=0.01)
    for channel, hertz in ((1, 1000), (2, 3000)):
        where = {"channel": channel, "start": 0, "end": 3}
        drawn = client.get(f"jobs/{job['id']}/picture", params=where | {"width": 30}).content
        peaks, shades = np.split(np.frombuffer(drawn, np.uint8), [30])
        assert peaks[:9].max() == 0 and peaks[11:].min() > 240
        assert abs(shades.reshape(30, BANDS)[20].argmax() * 8000 / BANDS - hertz) <= 63
        sound = soundfile.read(
            io.BytesIO(client.get(f"jobs/{job['id']}/sound", params=where).content)
        )[0]
        assert np.abs(np.fft.rfft(sound)).argmax() / 3 == pytest.approx(hertz, abs=1)
    assert client.get(f"jobs/{job['id']}/sound", params=where | {"channel": 3}).status_code == 400


def test_a_long_file_is_sketched_from_end_to_end_before_it_is_decoded(tmp_path, monkeypatch):
    tone = ["-f", "lavfi", "-i", "sine=2000:r=8000:d=100", "-af", "adelay=220s"]
    subprocess.run(["ffmpeg", "-v", "error", *tone, tmp_path / "long.flac"], check=True)
    monkeypatch.chdir(tmp_path)
    SAMPLES.parent.mkdir()
    length_s = viewing._sketch(voxweigh.Source("long.flac"), 1, 1)
    peaks = list(View(tmp_path, 1).picture(0, 0, length_s, 32, length_s)[:32])
    assert max(peaks[:22]) == 0 and min(peaks[23:]) > 240


def test_one_process_takes_job_after_job_until_it_is_cancelled_or_dies():
    with served() as running, httpx.Client(base_url=running.workbench, trust_env=False) as client:
        workers = psutil.Process(running.process.pid).children
        # Two uploads of one name: nothing of the first job may show in the second.
        for path in (KNOWN, OTHER):
            upload = client.put("uploads?name=a.wav", content=path.read_bytes()).json()["id"]
            order = {"task": "turns", "source": {"audio": upload}}
            (speaker,) = finished(client, order)["speakers"]
            assert speaker["spans"][-1][1] == voxweigh.diarize(path).turns[-1].end_s
        (worker,) = workers()
        worker.kill()
        while worker.status() != psutil.STATUS_ZOMBIE or worker.num_threads() > 1:
            time.sleep(0.01)
        assert finished(client, order)["status"] == "done"
        resting = workers()
        slow = {"task": "inspect", "recordings": [order["source"]] * 50}
        job = client.post("jobs", json=slow).json()["id"]
        while client.get(f"jobs/{job}").json()["status"] == "waiting":
            time.sleep(0.01)
        client.post("tabs/a", json={"revision": 1, "state": {}, "released": [job]})
        assert "no longer" in client.get(f"jobs/{job}").json()["error"]
        assert workers() == resting


def test_the_address_that_starts_a_browser_works_once():
    guard = Guard(Response(), {"testserver"}, False, None, "/secret")
    ticket, guarded = guard.new_ticket(), TestClient(guard)
    assert guarded.get(ticket, headers={"Host": "other.test"}).status_code == 403
    assert guarded.get(ticket).url.path == "/secret/"
    assert guarded.get(ticket).status_code == 403


def test_the_static_files_are_small():
    files = Path(voxweigh.web.__file__).with_name("static").rglob("*.*")
    assert sum(file.stat().st_size for file in files) < 200_000


def test_a_worker_is_stopped_with_its_helpers_and_theirs():
    start = "import subprocess, sys, time; {}print(flush=True); time.sleep(600)"
    code = start.format("")
    for _ in range(2):
        code = start.format(
            f"subprocess.Popen([sys.executable, '-c', {code!r}], stdout=-1).stdout.readline(); "
        )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as worker:
        worker.stdout.readline()
        family = [psutil.Process(worker.pid), *psutil.Process(worker.pid).children(recursive=True)]
        stop_with_helpers(worker.pid)
    assert len(family) == 3
    for process in family:
        _wait_until_dead(process)


def test_a_worker_leaves_its_input_alone_during_a_job_and_ends_with_its_server(tmp_path):
    """A thread that is blocked on that pipe hangs the import of NumPy on Windows."""
    os.mkfifo(gate := tmp_path / "gate")
    # The job blocks until the test opens the gate. A second line must stay in the pipe till then.
    code = (
        "import sys, voxweigh.web.worker as worker, voxweigh.web.tasks.models as tasks; "
        "tasks.wait = lambda gate: worker.report(stage='in') or {'read': open(gate).read()}; "
        "worker.main(int(sys.argv[1]))"
    )
    job = {"task": "models.wait", "quick": True, "folder": ".", "arguments": {"gate": str(gate)}}
    with subprocess.Popen(["sleep", "600"]) as server:
        command = [sys.executable, "-c", code, str(server.pid)]
        with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as worker:
            print(json.dumps(job), file=worker.stdin, flush=True)
            assert json.loads(worker.stdout.readline()) == {"stage": "in"}
            print("unread", file=worker.stdin, flush=True)
            server.kill()
            worker.wait(60)
            unread = fcntl.ioctl(worker.stdin, termios.FIONREAD, bytes(4))
    assert int.from_bytes(unread, sys.byteorder) == len("unread\n")


def _wait_until_dead(process):
    for _ in range(3000):
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.01)
                continue
        return
    pytest.fail(f"{process} is still running")


def test_uploads_of_one_name_keep_it_and_are_told_apart_by_their_role(client):
    first, second, third = (
        {"audio": client.put("uploads?name=audio.wav", content=bytes([n])).json()["id"]}
        for n in range(3)
    )
    order = {"task": "compare", "questioned": first, "known": [second, third, second]}
    placed = finished(client, order)["uploads"]
    assert list(placed) == ["audio.wav", "known/audio.wav", "known-2/audio.wav"]


def test_an_upload_lasts_until_no_tab_names_it(client):
    upload = client.put("uploads?name=a.wav", content=b"RIFF").json()["id"]
    for tab in ("one", "two"):
        client.post(f"tabs/{tab}", json={"revision": 1, "state": {"audio": {"id": upload}}})
    for tab, status in (("one", 200), ("two", 400)):
        client.post(f"tabs/{tab}", json={"revision": 3, "state": {}, "released": [upload]})
        assert client.get(f"uploads/{upload}").status_code == status
    client.post("tabs/one", json={"revision": 2, "state": {"late": True}})
    assert client.get("tabs/one").json() == {"revision": 3, "state": {}}


def test_a_failed_download_and_a_missing_model_name_the_pages_controls(bare_home, monkeypatch):
    absent = replace(catalogue._CATALOGUE[0], url=(bare_home / "absent").as_uri())
    monkeypatch.setattr(catalogue, "_CATALOGUE", (absent, *catalogue._CATALOGUE[1:]))
    for work, control in (
        (lambda: models.download(absent.name), "Install from a file"),
        (lambda: voxweigh.compare(KNOWN, OTHER, profile="neural"), "“Models”"),
    ):
        with pytest.raises(voxweigh.InputError) as raised:
            work()
        assert control in explained(raised.value) and "`" not in explained(raised.value)
