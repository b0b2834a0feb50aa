"""The workbench: uploads, jobs and their results."""

import shutil
import zipfile
from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from voxweigh.audio.decoding import ENCODINGS
from voxweigh.encoders.catalogue import HOW_TO_INSTALL
from voxweigh.encoders.choosing import BUILT_IN_ENCODER
from voxweigh.errors import InputError
from voxweigh.listening.sounds import as_wav
from voxweigh.systems import SYSTEMS
from voxweigh.web.jobs import Job, Jobs
from voxweigh.web.pages import page
from voxweigh.web.pictures import View
from voxweigh.web.request_schemas import AnyOrder
from voxweigh.web.workspace import Desk

_LONGEST_SOUND_S = 60

_Time = Annotated[float, Query(ge=0, le=10**6)]


def workbench_routes(desk: Desk, jobs: Jobs, offered: Mapping[str, Any]) -> APIRouter:
    routes = APIRouter()
    tabs: dict[str, dict[str, Any]] = {}

    @routes.get("/settings")
    def settings() -> dict[str, Any]:
        return {
            **offered,
            "systems": list(SYSTEMS),
            "encodings": ENCODINGS,
            "max_upload_mb": desk.max_upload_mb,
            "missing_weights": None if BUILT_IN_ENCODER.installed else HOW_TO_INSTALL,
        }

    @routes.get("/tabs/{tab}")
    def recall(tab: str) -> dict[str, Any]:
        """What a tab held before it was reloaded."""
        return tabs.get(tab, {})

    @routes.post("/tabs/{tab}")
    def keep(tab: str, held: dict[str, Any]) -> None:
        tabs[tab] = held

    @routes.put("/uploads")
    async def upload(name: str, request: Request) -> dict[str, str]:
        size = int(request.headers.get("content-length", 0))
        path = await desk.receive(name, size, request.stream())
        return {"id": path.parent.name, "name": path.name}

    @routes.delete("/uploads/{upload}")
    def remove(upload: str) -> None:
        desk.remove(upload)

    @routes.post("/jobs")
    def start(order: Annotated[AnyOrder, Body(discriminator="task")]) -> dict[str, Any]:
        folder = desk.new_folder()
        try:
            return jobs.start(order.task, order.arguments(desk, folder), folder).state
        except InputError:
            shutil.rmtree(folder)
            raise

    @routes.get("/jobs/{job}")
    def state(job: str) -> dict[str, Any]:
        return jobs[job].state

    @routes.delete("/jobs/{job}")
    def cancel(job: str) -> None:
        jobs.cancel(job)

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
        folder, target = jobs[job].folder, desk.new_folder() / "voxweigh.zip"
        with zipfile.ZipFile(target, "w") as saved:
            for path in sorted(folder.rglob("*")):
                if path.is_file():
                    saved.write(path, path.relative_to(folder))
        after = BackgroundTask(shutil.rmtree, target.parent, ignore_errors=True)
        return FileResponse(target, filename=target.name, background=after)

    @routes.get("/")
    def home() -> Response:
        return page("workbench.html")

    @routes.get("/{name}")
    def static(name: str) -> Response:
        return page(name)

    return routes


def _view(job: Job, channel: int, start: float, end: float) -> View:
    channels = job.state.get("channels", 0)
    if not (1 <= channel <= channels and start < end):
        raise InputError("The recording has no such channel or stretch.")
    return View(job.folder, channels)
