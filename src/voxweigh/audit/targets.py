"""The gallery's closest and median voice: the easiest target to imitate, and a typical one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from voxweigh.audio.source import SourceLike
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.search.gallery import Gallery
from voxweigh.search.identify import MAX_TOP, identify
from voxweigh.storage import PathLike


@dataclass(frozen=True)
class Ranking:
    """A gallery's voices, ranked by their similarity to one voice.

    Attributes:
        closest: The most similar voice, which should be the easiest to imitate.
        median: The voice in the middle of the ranking, which is a typical target.
        speakers: All names from the most to the least similar, by their mean rank.
    """

    closest: str
    median: str
    speakers: list[str]
    profile: str
    notes: list[str]


def rank_targets(gallery: PathLike, recordings: Sequence[SourceLike]) -> Ranking:
    """Rank a gallery's voices by their similarity to these recordings of one voice.

    A voice whose enrolment shares audio with the recordings is left out.
    """
    with Gallery(gallery) as opened:
        if len(opened) > MAX_TOP:
            raise InputError(f"{gallery}: holds over {MAX_TOP:,} voices, the limit for ranking.")
    found = identify(gallery, list(recordings), top=MAX_TOP)
    if several := next((each for each in found if each.voices_searched > 1), None):
        raise UnsuitableError(f"{several.path}: holds several voices. Select one of them.")
    if all(each.error for each in found):
        raise next(each.error for each in found if each.error)
    ranks = defaultdict(list)
    for each in found:
        scored = [c.speaker for c in each.candidates if c.log10_lr is not None]
        for rank, speaker in enumerate(scored):
            ranks[speaker].append(rank / len(scored))
    copied = [name for each in found for name in each.shares_audio_with]
    speakers = sorted(ranks.keys() - set(copied), key=lambda name: (fmean(ranks[name]), name))
    if not speakers:
        raise UnsuitableError(f"{gallery}: holds no other voice to rank. Enrol some.")

    identified = [each.speaker for each in found if each.speaker]
    notes = []
    for name in dict.fromkeys(copied + identified):
        if name in copied:
            notes.append(
                f"{name} is left out of the ranking: it shares enrolled audio with the natural "
                "voice."
            )
        else:
            notes.append(f"{name} is so like the natural voice that it may be the imitator.")
    return Ranking(
        closest=speakers[0],
        median=speakers[len(speakers) // 2],
        speakers=speakers,
        profile=found[0].profile,
        notes=notes,
    )
