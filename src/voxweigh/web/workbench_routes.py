"""The workbench: uploads, jobs and their results."""

import json
import shutil
import zipfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel
from starlette.background import BackgroundTask

from voxweigh.audio.decoding import ENCODINGS
from voxweigh.encoders.catalogue import list_models
from voxweigh.errors import InputError
from voxweigh.listening.sounds import as_wav
from voxweigh.systems import SYSTEMS
from voxweigh.web.folders import list_folder, usual_places
from voxweigh.web.jobs import Job, Jobs
from voxweigh.web.pages import page
from voxweigh.web.pictures import View
from voxweigh.web.request_schemas import AnyOrder, NeededPath
from voxweigh.web.saved_cases import Case, open_case_folder, save_case_folder
from voxweigh.web.tabs import Tabs
from voxweigh.web.workspace import Workspace

_LONGEST_SOUND_S = 60

_Time = Annotated[float, Query(ge=0, le=10**6)]


class Held(BaseModel):
    """A tab's state. `released` are the uploads and jobs that it no longer needs."""

    revision: int
    state: dict[str, Any]
    released: list[str] = []


class Saving(BaseModel):
    """The arguments of `save_case_folder`. `result` is a job's identifier."""

    folder: NeededPath
    case: Case
    replacing: str | None = None
    result: str | None = None
    outdated: bool = False


def workbench_routes(workspace: Workspace, jobs: Jobs, offered: Mapping[str, Any]) -> APIRouter:
    routes, tabs = APIRouter(), Tabs()

    @routes.get("/settings")
    def settings() -> dict[str, Any]:
        return {
            **offered,
            "gallery_exists": Path(offered["gallery"]).is_file(),
            "systems": list(SYSTEMS),
            "encodings": ENCODINGS,
            "max_upload_mb": workspace.max_upload_mb,
            "places": usual_places(),
        }

    @routes.get("/models")
    def models() -> list[dict[str, Any]]:
        return [asdict(model) for model in list_models()]

    @routes.get("/folders")
    def folders(path: NeededPath) -> Response:
        # Python's own writer copes with a file name that is not valid Unicode.
        return Response(json.dumps(list_folder(Path(path))), media_type="application/json")

    @routes.get("/tabs/{tab}")
    def recall(tab: str) -> Response:
        return Response(json.dumps(tabs.recall(tab)), media_type="application/json")

    @routes.post("/tabs/{tab}")
    def keep(tab: str, held: Held) -> None:
        tabs.keep(tab, held.revision, held.state)
        for identifier in held.released:
            if not tabs.uses(identifier):
                jobs.cancel(identifier)
                workspace.remove(identifier)

    @routes.put("/uploads")
    async def upload(name: str, request: Request) -> dict[str, str]:
        size = int(request.headers.get("content-length", 0))
        path = await workspace.receive(name, size, request.stream())
        return {"id": path.parent.name, "name": path.name}

    @routes.post("/uploads")
    def copy_in(path: Annotated[NeededPath, Body(embed=True)]) -> dict[str, str]:
        copy = workspace.copy_in(Path(path))
        return {"id": copy.parent.name, "name": copy.name}

    @routes.get("/uploads/{upload}")
    def uploaded(upload: str) -> Response:
        path = workspace.upload(upload)
        return FileResponse(path, filename=path.name)

    @routes.post("/cases/save")
    def save_case(saving: Saving) -> dict[str, str]:
        saved = save_case_folder(
            Path(saving.folder),
            saving.case,
            workspace,
            replacing=saving.replacing,
            result=jobs[saving.result] if saving.result else None,
            outdated=saving.outdated,
        )
        return {"saved": saved}

    @routes.post("/cases/open")
    def open_case(folder: Annotated[NeededPath, Body(embed=True)]) -> dict[str, Any]:
        return open_case_folder(Path(folder), workspace, jobs)

    @routes.post("/jobs")
    def start(order: Annotated[AnyOrder, Body(discriminator="task")]) -> dict[str, Any]:
        return jobs.start(order).state

    @routes.get("/jobs/{job}")
    def state(job: str) -> dict[str, Any]:
        return jobs[job].state

    @routes.get("/jobs/{job}/picture")
    def picture(
        job: str,
        channel: int,
        start: _Time,
        end: _Time,
        width: Annotated[int, Query(ge=1, le=4000)],
    ) -> Response:
        known = jobs[job].state
        sketched_s = known["duration_s"] if known.get("sketched") and "format" not in known else 0
        view = _view(jobs[job], channel, start, end)
        return Response(view.picture(channel - 1, start, end, width, sketched_s))

    @routes.get("/jobs/{job}/sound")
    def sound(job: str, channel: int, start: _Time, end: _Time) -> Response:
        view = _view(jobs[job], channel, start, end)
        samples = view.sound(channel - 1, start, min(end, start + _LONGEST_SOUND_S))
        return Response(as_wav(samples), media_type="audio/wav")

    @routes.get("/jobs/{job}/files/{kind}")
    def download(job: str, kind: str) -> Response:
        if not (name := jobs[job].state.get("files", {}).get(kind)):
            raise HTTPException(404, "This result has no such file.")
        return FileResponse(jobs[job].folder / name, filename=name)

    @routes.get("/jobs/{job}/archive")
    def archive(job: str) -> Response:
        """The job's recordings and results together: how a user saves them."""
        folder, target = jobs[job].folder, workspace.new_folder() / "voxweigh.zip"
        with zipfile.ZipFile(target, "w") as saved:
            for path in sorted(folder.rglob("*")):
                if path.is_file():
                    saved.write(path, path.relative_to(folder))
        after = BackgroundTask(shutil.rmtree, target.parent, ignore_errors=True)
        return FileResponse(target, filename=target.name, background=after)

    @routes.get("/")
    def home() -> Response:
        return page("workbench.html")

    @routes.get("/{name:path}")
    def static(name: str) -> Response:
        return page(name)

    return routes


def _view(job: Job, channel: int, start: float, end: float) -> View:
    channels = job.state.get("channels", 0)
    if not (1 <= channel <= channels and start < end):
        raise InputError("The recording has no such channel or stretch.")
    return View(job.folder, channels)
