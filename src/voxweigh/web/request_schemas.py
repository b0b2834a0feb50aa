"""What the pages may ask for: one form for each task."""

import os
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from voxweigh.web.workspace import JobFolder


def absolute(text: str) -> str:
    """A job runs in a folder of its own, so a path is fixed from the server's."""
    if not text:
        return ""
    if "\0" in text:
        raise ValueError("this is not a path")
    return str(Path(os.path.expanduser(text)).absolute())  # noqa: PTH111 (it never raises)


def _profile(text: str) -> str:
    return text if text in ("neural", "classic") else absolute(text)


LocalPath = Annotated[str, AfterValidator(absolute)]
NeededPath = Annotated[LocalPath, Field(min_length=1)]


class Chosen(BaseModel):
    """A recording and the part of it to use, with the settings of a `Source`.

    Each of its `FILES` is an upload's identifier, or an absolute path on this computer.
    """

    model_config = ConfigDict(extra="forbid")  # a setting must never be dropped silently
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
    speakers: int | None = Field(None, ge=1)
    overrule: str | None = None


ChosenList = Annotated[list[Chosen], Field(min_length=1)]


class Order(BaseModel):
    """A task of `MODULE` in `web.tasks`, with its arguments. It waits only within its `QUEUE`."""

    MODULE: ClassVar[str]
    QUEUE: ClassVar = "long"

    task: str

    def arguments(self, folder: JobFolder) -> dict[str, Any]:
        """Return the task's arguments, with every upload placed in the job's folder."""

        def plain(value: Any, role: str) -> Any:
            if isinstance(value, list):
                return [plain(each, role) for each in value]
            if isinstance(value, Chosen):
                settings = {name: each for name, each in value if each not in (None, "")}
                files = (name for name in Chosen.FILES if name in settings)
                return settings | {name: folder.place(settings[name], role) for name in files}
            if isinstance(value, BaseModel):
                return {name: plain(each, role) for name, each in value}
            return value

        return {name: plain(value, name) for name, value in self if name != "task"}


class View(Order):
    MODULE, QUEUE = "viewing", "quick"
    task: Literal["view"]
    source: Chosen


class Look(Order):
    MODULE, QUEUE = "recordings", "quick"
    task: Literal["probe", "stretches"]
    source: Chosen


class Turns(Order):
    MODULE, QUEUE = "recordings", "turns"
    task: Literal["turns"]
    source: Chosen
    speakers: int | None = Field(None, ge=1)
    gallery: LocalPath = ""


class Inspect(Order):
    MODULE = "recordings"
    task: Literal["inspect"]
    recordings: ChosenList
    pitch_range: tuple[float, float] | None = None
    formant_ceiling: float | None = None


class Method(BaseModel):
    profile: Annotated[str, AfterValidator(_profile)] = ""
    systems: list[str] = []
    screen: LocalPath = ""


class People(BaseModel):
    """A population or a cohort."""

    path: NeededPath
    where: list[str] = []
    description: str = ""
    as_recorded: bool = False


class Words(BaseModel):
    """The texts of a `Case`. Those that are empty come from the file of `settings`, if any."""

    settings: LocalPath = ""
    identifier: str = ""
    examiner: str = ""
    checked_by: str = ""
    same: str = ""
    different: str = ""
    instructions: str = ""
    continuity: str = ""
    listening: str = ""


class Weighing(Order):
    MODULE = "comparing"
    method: Method = Method()
    population: People | None = None
    cohort: People | None = None
    case: Words = Words()


class Compare(Weighing):
    task: Literal["compare"]
    questioned: Chosen
    known: ChosenList


class Questioned(BaseModel):
    source: Chosen
    pool: str = ""


class Known(BaseModel):
    source: Chosen
    speaker: str
    alternative_to: str = ""


class WholeCase(Weighing):
    task: Literal["whole_case"]
    questioned: list[Questioned]
    known: list[Known]


class Link(Order):
    MODULE = "linking"
    task: Literal["link"]
    folder: NeededPath
    natural: bool = False
    gallery: LocalPath = ""


class Excerpts(Order):
    MODULE, QUEUE = "linking", "quick"
    task: Literal["excerpts"]
    recordings: ChosenList = Field(max_length=200)
    each_s: float = Field(gt=0, le=120)


class Corrected(Order):
    MODULE, QUEUE = "linking", "quick"
    task: Literal["corrected"]
    members: list[Known]


class Feedback(Order):
    MODULE = "practice"
    task: Literal["feedback"]
    attempt: Chosen
    target: ChosenList


class Take(BaseModel):
    stage: str
    source: Chosen


class Practice(Order):
    MODULE = "practice"
    task: Literal["collect", "imitation"]
    takes: list[Take] = Field(min_length=1)


class OnGallery(Order):
    MODULE = "galleries"
    gallery: NeededPath


class Voices(OnGallery):
    QUEUE = "quick"
    task: Literal["voices"]
    containing: str = ""
    page: int = Field(0, ge=0, le=10**9)


class Enrolled(OnGallery):
    QUEUE = "quick"
    task: Literal["enrolled"]
    name: str


class Enrol(OnGallery):
    task: Literal["enrol"]
    name: str
    recordings: ChosenList
    trust_names: bool = False


class Rename(OnGallery):
    QUEUE = "quick"
    task: Literal["rename"]
    name: str
    new_name: str


class Remove(OnGallery):
    task: Literal["remove"]
    name: str
    number: int | None = None


class Identify(OnGallery):
    task: Literal["identify"]
    cohort: LocalPath = ""
    recordings: ChosenList


class Download(Order):
    MODULE = "models"
    task: Literal["download"]
    name: str


class Install(Order):
    MODULE = "models"
    task: Literal["install"]
    file: Chosen


_ON_RECORDINGS = View | Look | Turns | Inspect | Feedback | Practice
_ON_CASES = Compare | WholeCase | Link | Excerpts | Corrected
_ON_GALLERIES = Voices | Enrolled | Enrol | Rename | Remove | Identify
AnyOrder = _ON_RECORDINGS | _ON_CASES | _ON_GALLERIES | Download | Install
