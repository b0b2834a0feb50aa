"""Forensic voice comparison with calibrated, validated likelihood ratios.

>>> result = voxweigh.compare("questioned.m4a", "known.wav")  # doctest: +SKIP
>>> result.log10_lr, result.verbal  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names are imported on first use, so that the command line starts at once.
_HOMES = {
    "audio.source": ("Source",),
    "audit.imitation": ("imitation",),
    "audit.vulnerability": ("audit_systems",),
    "casework.basis": ("Population",),
    "casework.calibrate": ("calibrate",),
    "casework.case_files": ("export_case", "reproduce", "save_case"),
    "casework.compare": ("Case", "Comparison", "RefusedError", "compare"),
    "casework.evaluate": ("evaluate",),
    "casework.inspection": ("inspect", "inspect_series"),
    "casework.mvkd": ("mvkd",),
    "casework.phones": ("find_phones",),
    "casework.profile": ("Profile",),
    "casework.profile_files": ("load_profile",),
    "casework.score": ("score",),
    "casework.spoof": ("spoof",),
    "casework.validate": ("train", "validate"),
    "casework.vocabulary": ("train_vocabulary",),
    "errors": ("InputError", "UnsuitableError", "VoxweighError"),
    "listening.analyse": ("analyse_listening",),
    "listening.create": ("create_study",),
    "listening.responses": ("export_responses",),
    "listening.store": ("withdraw_listener",),
    "listening.verification": ("Verification",),
    "listening.xab": ("Xab",),
    "parallel": ("cluster",),
    "report.write": ("write_report",),
    "screening.screen_training": ("train_screen",),
    "search.diarize": ("Diarization", "diarize"),
    "search.enroll": ("enroll", "enroll_manifest"),
    "search.gallery": ("Gallery",),
    "search.identify": ("Identification", "identify"),
    "systems.neural.models": ("add_model", "download_model", "list_models"),
    "web.server": ("serve",),
}
__all__ = [name for names in _HOMES.values() for name in names]

if TYPE_CHECKING:
    from voxweigh.audio.source import Source as Source
    from voxweigh.audit.imitation import imitation as imitation
    from voxweigh.audit.vulnerability import audit_systems as audit_systems
    from voxweigh.casework.basis import Population as Population
    from voxweigh.casework.calibrate import calibrate as calibrate
    from voxweigh.casework.case_files import export_case as export_case
    from voxweigh.casework.case_files import reproduce as reproduce
    from voxweigh.casework.case_files import save_case as save_case
    from voxweigh.casework.compare import Case as Case
    from voxweigh.casework.compare import Comparison as Comparison
    from voxweigh.casework.compare import RefusedError as RefusedError
    from voxweigh.casework.compare import compare as compare
    from voxweigh.casework.evaluate import evaluate as evaluate
    from voxweigh.casework.inspection import inspect as inspect
    from voxweigh.casework.inspection import inspect_series as inspect_series
    from voxweigh.casework.mvkd import mvkd as mvkd
    from voxweigh.casework.phones import find_phones as find_phones
    from voxweigh.casework.profile import Profile as Profile
    from voxweigh.casework.profile_files import load_profile as load_profile
    from voxweigh.casework.score import score as score
    from voxweigh.casework.spoof import spoof as spoof
    from voxweigh.casework.validate import train as train
    from voxweigh.casework.validate import validate as validate
    from voxweigh.casework.vocabulary import train_vocabulary as train_vocabulary
    from voxweigh.errors import InputError as InputError
    from voxweigh.errors import UnsuitableError as UnsuitableError
    from voxweigh.errors import VoxweighError as VoxweighError
    from voxweigh.listening.analyse import analyse_listening as analyse_listening
    from voxweigh.listening.create import create_study as create_study
    from voxweigh.listening.responses import export_responses as export_responses
    from voxweigh.listening.store import withdraw_listener as withdraw_listener
    from voxweigh.listening.verification import Verification as Verification
    from voxweigh.listening.xab import Xab as Xab
    from voxweigh.parallel import cluster as cluster
    from voxweigh.report.write import write_report as write_report
    from voxweigh.screening.screen_training import train_screen as train_screen
    from voxweigh.search.diarize import Diarization as Diarization
    from voxweigh.search.diarize import diarize as diarize
    from voxweigh.search.enroll import enroll as enroll
    from voxweigh.search.enroll import enroll_manifest as enroll_manifest
    from voxweigh.search.gallery import Gallery as Gallery
    from voxweigh.search.identify import Identification as Identification
    from voxweigh.search.identify import identify as identify
    from voxweigh.systems.neural.models import add_model as add_model
    from voxweigh.systems.neural.models import download_model as download_model
    from voxweigh.systems.neural.models import list_models as list_models
    from voxweigh.web.server import serve as serve

    __version__: str
else:

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version("voxweigh")
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"voxweigh.{module}"), name)
        raise AttributeError(f"module 'voxweigh' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
