"""`spoof`: screening recordings for synthetic speech on their own, outside a comparison."""

from voxweigh.audio.source import Source, SourceLike, as_source
from voxweigh.errors import InputError, UnsuitableError
from voxweigh.features.item import Item
from voxweigh.findings import refusal
from voxweigh.parallel import map_parallel
from voxweigh.screening.speech import check_speech
from voxweigh.screening.synthetic import Screen, Screened, load_screen, screen_item
from voxweigh.screening.voices import read_voice
from voxweigh.storage import PathLike
from voxweigh.tables import Records
from voxweigh.trials.exhibit import embedder_for


def spoof(
    files: SourceLike | list[SourceLike], *, screen: Screen | PathLike | None = None
) -> Records[Screened]:
    """Screen each recording. One that cannot be screened is `refused` and spares the others.

    Raises:
        InputError, UnsuitableError: None of them could be screened.
    """
    chosen, embedder = load_screen(screen), embedder_for({}, exact=True)

    def attempt(source: Source) -> Screened:
        try:
            item = Item(read_voice(source, embedder))
            if reason := refusal(check_speech(item)):
                raise UnsuitableError(reason)
        except (InputError, UnsuitableError) as error:
            kept = error.with_traceback(None)
            return Screened(source.name, None, None, chosen.name, chosen.tested_on, error=kept)
        return screen_item(item, chosen)

    sources = [as_source(each) for each in (files if isinstance(files, list) else [files])]
    results = map_parallel(attempt, sources, progress="files")
    errors = [each.error for each in results if each.error]
    if errors and len(errors) == len(results):
        raise max(errors, key=lambda each: each.exit_status)
    return Records(results)
