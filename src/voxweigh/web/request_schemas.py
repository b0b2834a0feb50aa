"""What the pages may ask for: one form for each task."""

import os
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, Field

from voxweigh.web.workspace import Desk


def _absolute(text: str) -> str:
    """A job runs in a folder of its own, so a typed path is fixed from the server's."""
    if not (text := text.strip()):
        return ""
    if "\0" in text:
        raise ValueError("this is not a path")
    return str(Path(os.path.expanduser(text)).absolute())  # noqa: PTH111 (it never raises)


def _profile(text: str) -> str:
    return text if text in ("neural", "classic") else _absolute(text)


LocalPath = Annotated[str, AfterValidator(_absolute)]
Gallery = Annotated[LocalPath, Field(min_length=1)]


class Chosen(BaseModel):
    """An upload and the part of it to use, with the settings of a `Source`."""

    FILES: ClassVar = ("audio", "labels", "phones")

    audio: str
    channel: int | None = Field(None, ge=1)
    track: int | None = Field(None, ge=1)
    times: str | None = None
    labels: str | None = None
    tier: str | None = None
    label: str | None = None
    rate: int | None = Field(None, ge=1, le=10**6)
    encoding: str | None = None
    text: str | None = None
    phones: str | None = None
    phone_tier: str | None = None
    voice: int | None = Field(None, ge=0)


class Order(BaseModel):
    def arguments(self, desk: Desk, folder: Path) -> dict[str, Any]:
        """The task's arguments, with every upload placed in the job's folder."""

        def plain(value: Any) -> Any:
            if isinstance(value, list):
                return [plain(each) for each in value]
            if isinstance(value, Chosen):
                settings = {name: each for name, each in value if each not in (None, "")}
                files = (name for name in Chosen.FILES if name in settings)
                return settings | {name: desk.place(settings[name], folder) for name in files}
            if isinstance(value, BaseModel):
                return {name: plain(each) for name, each in value if name != "task"}
            return value

        found: dict[str, Any] = plain(self)
        return found


class Look(Order):
    task: Literal["view", "stretches"]
    source: Chosen


class Inspect(Order):
    task: Literal["inspect"]
    sources: list[Chosen] = Field(min_length=1)


class Turns(Order):
    task: Literal["turns"]
    source: Chosen
    speakers: int | None = Field(None, ge=1)
    gallery: LocalPath = ""


class Method(BaseModel):
    profile: Annotated[str, AfterValidator(_profile)] = ""
    systems: list[str] = []
    screen: LocalPath = ""


class People(BaseModel):
    manifest: LocalPath = ""
    where: list[str] = []
    description: str = ""
    as_recorded: bool = False


class Words(BaseModel):
    identifier: str = ""
    examiner: str = ""
    same: str = ""
    different: str = ""


class Compare(Order):
    task: Literal["compare"]
    questioned: Chosen
    known: list[Chosen] = Field(min_length=1)
    method: Method = Method()
    population: People = People()
    case: Words = Words()


class Feedback(Order):
    task: Literal["feedback"]
    attempt: Chosen
    target: list[Chosen] = Field(min_length=1)


class Take(BaseModel):
    stage: str
    source: Chosen


class Practice(Order):
    task: Literal["collect", "imitation"]
    takes: list[Take] = Field(min_length=1)


class Voices(Order):
    task: Literal["voices"]
    gallery: Gallery


class Enrol(Order):
    task: Literal["enrol"]
    gallery: Gallery
    name: str
    sources: list[Chosen] = Field(min_length=1)


class Forget(Order):
    task: Literal["forget"]
    gallery: Gallery
    name: str


class Identify(Order):
    task: Literal["identify"]
    gallery: Gallery
    sources: list[Chosen] = Field(min_length=1)


AnyOrder = (
    Look | Inspect | Turns | Compare | Feedback | Practice | Voices | Enrol | Forget | Identify
)
