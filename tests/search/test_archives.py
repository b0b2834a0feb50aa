"""Work on a real Dask scheduler on loopback, with two worker processes, and resuming."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress

import numpy as np
import psutil
import pytest
from distributed import LocalCluster

import voxweigh
from tests.material import read_rows, write_rows
from voxweigh.parallel import watch_progress
from voxweigh.population.condition_bins import ConditionBin
from voxweigh.population.manifest import read_population
from voxweigh.population.simulation import Simulator, Target
from voxweigh.trials import batches


@pytest.fixture(scope="module")
def workers(tmp_path_factory):
    """The scheduler's address and the workers, as the manual starts them, in another home."""
    folder = tmp_path_factory.mktemp("workers")
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, processes=False, scheduler_port=0, **local) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host", "127.0.0.1", "--nworkers", "1", "--nthreads", "1", "--no-dashboard"]
        options = {"cwd": folder, "env": os.environ | {"VOXWEIGH_HOME": str(folder)}}
        nannies = [subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) for _ in "ab"]
        try:
            cluster.wait_for_workers(2, timeout=120)
            yield cluster.scheduler_address, nannies
        finally:
            for nanny in nannies:
                kill_with_children(nanny)


def kill_with_children(nanny):
    if nanny.poll() is None:
        children = psutil.Process(nanny.pid).children(recursive=True)
        for process in (nanny, *children):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    nanny.wait()


@pytest.fixture
def archive(people, tmp_path, monkeypatch):
    """A manifest and trials with relative paths, and one broken file."""
    monkeypatch.chdir(tmp_path)
    rows = [row | {"path": shutil.copy(row["path"], ".")} for row in read_rows(people)[:16]]
    (tmp_path / "broken.wav").write_bytes(b"RIFF")
    rows.append(rows[0] | {"path": "broken.wav", "speaker": "broken"})
    times = {"questioned_times": "0-7", "known_times": "0-7"}
    trials = [{"questioned": row["path"], "known": rows[0]["path"], **times} for row in rows]
    write_rows(tmp_path / "trials.csv", trials)
    write_rows(tmp_path / "people.csv", rows)
    return [voxweigh.Source(row["path"], times="0-7") for row in rows]


def test_enrolment_identification_and_populations_equal_the_local_run(workers, archive):
    systems = voxweigh.load_profile("classic").active
    target = Target(ConditionBin(5, noise="babble", snr_db=13))
    sessions = read_population("people.csv")[-4:]
    # As in `score`, they are made before the cluster is in use.
    first, second = (Simulator(sessions, systems, exact=False, halve=False) for _ in range(2))

    def run(gallery, simulator):
        enrolment = voxweigh.enroll_manifest(gallery, "people.csv", profile="classic")
        simulator.simulate([target])
        copies = [
            each.samples[target][0].features["gmm"]["vector"].tolist()
            for each in simulator.simulated
        ]
        found = voxweigh.identify(gallery, archive[-3:], top=3)
        return enrolment.to_dict()["files"], [each.to_dict() for each in found], copies

    with voxweigh.cluster(workers[0]):
        remote = run("remote.db", first)
    assert remote == run("local.db", second)


def test_the_phonetic_systems_run_in_a_worker_that_may_have_no_children(workers, archive):
    systems = voxweigh.load_profile(None, "segmental,phonetic,formants,prosody").active

    def features():
        (exhibit,) = batches.examine_each(systems, archive[:1], exact=True)
        return dict(exhibit.voice.sample.features)

    with voxweigh.cluster(workers[0]):
        remote = features()
    assert set(remote) >= {"segmental", "phonetic", "formants", "prosody"}
    np.testing.assert_equal(remote, features())


def test_scores_survive_the_death_of_a_worker(cli, workers, archive, tmp_path):
    address, (victim, _) = workers
    command = "score", "trials.csv", "--profile", "classic", "-o"
    watch_progress(lambda name, done, total: done == 2 and kill_with_children(victim))
    try:
        cli(*command, "remote.csv", "--scheduler", address)
    finally:
        watch_progress(None)
    cli(*command, "local.csv")
    rows = read_rows(tmp_path / "remote.csv")
    assert victim.wait() and rows == read_rows(tmp_path / "local.csv")
    assert rows[-1]["refused"].startswith("broken.wav") and rows[2]["log10_lr"]


def test_a_scheduler_that_is_not_there(cli, archive, monkeypatch):
    monkeypatch.setattr("voxweigh.parallel._PATIENCE_S", 0.2)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))  # held, and never listening
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        failed = cli("score", "trials.csv", "-o", "out.csv", "--scheduler", address, status=2)
    assert "no Dask scheduler answers" in failed.err


def test_a_resumed_run_examines_only_what_is_new_or_changed(archive, monkeypatch):
    first = voxweigh.score("trials.csv", profile="classic", resume="kept")
    examine, seen = batches.examine, []
    monkeypatch.setattr(
        batches, "examine", lambda s, *a, **k: seen.append(s.name) or examine(s, *a, **k)
    )
    shutil.copy(archive[3].name, archive[2].name)
    again = voxweigh.score("trials.csv", profile="classic", resume="kept")
    assert set(seen) == {"broken.wav", os.path.normpath(archive[2].name)}
    assert again.log10_lr[3:-1].tolist() == first.log10_lr[3:-1].tolist()
    assert again.log10_lr[2] == pytest.approx(first.log10_lr[3]) and again.refused == first.refused
