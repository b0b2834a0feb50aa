import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

import voxweigh
from tests.material import KNOWN
from voxweigh.encoders import catalogue


@pytest.fixture
def hub(tmp_path, monkeypatch, bare_home):
    """A catalogue of three small models on a local server, which lacks the first."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        address, models = f"http://127.0.0.1:{server.server_port}", []
        for name in ("gone", "second", "optional"):
            (tmp_path / name).write_text(name)
            entry = replace(
                catalogue.find_model("segmentation"),
                name=name,
                path=name,
                url=f"{address}/{name}",
                sha256=hashlib.sha256(name.encode()).hexdigest(),
                size_bytes=len(name),
                default=name != "optional",
            )
            models.append(entry)
        (tmp_path / "gone").rename(tmp_path / "mirrored")
        monkeypatch.setattr(catalogue, "_CATALOGUE", models)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield address
        server.shutdown()


def installed():
    return [model.name for model in voxweigh.list_models() if model.installed]


def test_one_failing_download_does_not_stop_the_others(hub, cli):
    assert "gone: " in (message := cli("models", "download", status=2).err) and "404" in message
    assert installed() == ["second"]
    cli("models", "download", "--url", f"{hub}/mirrored")
    cli("models", "download")  # what is intact is not fetched again
    assert installed() == ["gone", "second"]
    assert cli("models", "download", "optional", "--json").data[2]["installed"]


def test_only_the_file_with_the_hash_is_installed(hub, cli, tmp_path):
    wrong = "download", "second", "--url", f"{hub}/optional"
    assert "SHA-256 differs" in cli("models", *wrong, status=2).err
    assert "SHA-256 differs" in cli("models", "add", KNOWN, status=2).err
    assert not installed()
    assert voxweigh.add_model(tmp_path / "mirrored").name == "gone"


def test_a_damaged_model_is_refused_and_fetched_again(hub, tmp_path):
    voxweigh.add_model(tmp_path / "mirrored")
    Path(voxweigh.download_model("second").path).write_text("damaged")
    with pytest.raises(voxweigh.InputError, match="Install it again"):
        catalogue.read_model("second")
    voxweigh.download_model()
    assert catalogue.read_model("second") == b"second"


def test_a_model_without_a_hash_is_never_downloaded(cli):
    assert "untried" in cli("models", "download", "wespeaker-resnet34", status=2).err
    assert "Choose from neural" in cli("models", "download", "other", status=2).err
