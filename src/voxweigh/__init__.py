"""Forensic voice comparison with calibrated, validated likelihood ratios.

>>> result = voxweigh.compare("questioned.m4a", "known.wav")  # doctest: +SKIP
>>> result.log10_lr, result.verbal  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names are imported on first use, so that the command line starts at once.
_HOMES = {
    "audio.source": ("Source",),
    "audit.imitation": ("Imitation", "imitation"),
    "audit.vulnerability": ("Audit", "audit_systems"),
    "population.cohort": ("Cohort",),
    "population.basis": ("Population",),
    "scores.calibrate": ("Calibrated", "calibrate"),
    "casework.agreement": ("Agreement",),
    "casework.case_files": ("save_case",),
    "casework.case_table": ("CaseRow",),
    "casework.combining": ("Combined",),
    "casework.compare": ("Comparison", "RefusedError", "compare"),
    "casework.examiner": ("Case",),
    "casework.export": ("export_case",),
    "casework.reproduce": ("Reproduction", "reproduce"),
    "casework.whole_case": ("CaseComparison", "CaseResult", "compare_case"),
    "scores.evaluate": ("Evaluation", "evaluate"),
    "phonetics.inspection": ("Inspection", "Series", "inspect", "inspect_series"),
    "phonetics.mvkd": ("MvkdResult", "mvkd"),
    "phonetics.phones": ("Segmentation", "find_phones"),
    "profiles.profile": ("Profile",),
    "profiles.files": ("load_profile",),
    "casework.score": ("Scored", "score"),
    "casework.spoof": ("spoof",),
    "phonetics.token_tables": ("Tokens", "measure_tokens"),
    "population.acceptance": ("Criterion",),
    "population.validate": ("train", "validate"),
    "population.validated": ("Validated",),
    "vocabulary.train": ("train_vocabulary",),
    "errors": ("InputError", "UnsuitableError", "VoxweighError"),
    "listening.analyse": ("ListeningAnalysis", "analyse_listening"),
    "listening.create": ("Study", "create_study"),
    "listening.responses": ("export_responses",),
    "listening.store": ("withdraw_listener",),
    "listening.verification": ("Verification",),
    "listening.xab": ("Xab",),
    "parallel": ("cluster",),
    "report.write": ("write_report",),
    "screening.screen_training": ("train_screen",),
    "search.diarize": ("Diarization", "diarize"),
    "search.enroll": ("Enrolment", "enroll", "enroll_manifest"),
    "search.copies": ("upgrade_gallery",),
    "search.gallery": ("EnrolledRecording", "EnrolledVoice", "Gallery"),
    "search.identifications": ("Candidate", "Identification"),
    "search.identify": ("identify",),
    "search.link": ("link",),
    "search.links": ("Links",),
    "encoders.catalogue": ("Model", "list_models"),
    "encoders.choosing": ("load_encoder",),
    "encoders.protocol": ("Encoder",),
    "trials.embed": ("embed",),
    "encoders.installing": ("add_model", "download_model"),
    "report.plots": ("plot_det", "plot_ece", "plot_tippett"),
    "screening.synthetic": ("Screen", "Screened"),
    "listening.agreement": ("XabAnalysis",),
    "tables.frames": ("Records", "Tabular"),
    "profiles.validation": ("Validation",),
    "findings": ("Finding",),
    "web.server": ("serve",),
}
__all__ = [name for names in _HOMES.values() for name in names]

if TYPE_CHECKING:
    from voxweigh.audio.source import Source as Source
    from voxweigh.audit.imitation import Imitation as Imitation
    from voxweigh.audit.imitation import imitation as imitation
    from voxweigh.audit.vulnerability import Audit as Audit
    from voxweigh.audit.vulnerability import audit_systems as audit_systems
    from voxweigh.casework.agreement import Agreement as Agreement
    from voxweigh.casework.case_files import save_case as save_case
    from voxweigh.casework.case_table import CaseRow as CaseRow
    from voxweigh.casework.combining import Combined as Combined
    from voxweigh.casework.compare import Comparison as Comparison
    from voxweigh.casework.compare import RefusedError as RefusedError
    from voxweigh.casework.compare import compare as compare
    from voxweigh.casework.examiner import Case as Case
    from voxweigh.casework.export import export_case as export_case
    from voxweigh.casework.reproduce import Reproduction as Reproduction
    from voxweigh.casework.reproduce import reproduce as reproduce
    from voxweigh.casework.score import Scored as Scored
    from voxweigh.casework.score import score as score
    from voxweigh.casework.spoof import spoof as spoof
    from voxweigh.casework.whole_case import CaseComparison as CaseComparison
    from voxweigh.casework.whole_case import CaseResult as CaseResult
    from voxweigh.casework.whole_case import compare_case as compare_case
    from voxweigh.encoders.catalogue import Model as Model
    from voxweigh.encoders.catalogue import list_models as list_models
    from voxweigh.encoders.choosing import load_encoder as load_encoder
    from voxweigh.encoders.installing import add_model as add_model
    from voxweigh.encoders.installing import download_model as download_model
    from voxweigh.encoders.protocol import Encoder as Encoder
    from voxweigh.errors import InputError as InputError
    from voxweigh.errors import UnsuitableError as UnsuitableError
    from voxweigh.errors import VoxweighError as VoxweighError
    from voxweigh.findings import Finding as Finding
    from voxweigh.listening.agreement import XabAnalysis as XabAnalysis
    from voxweigh.listening.analyse import ListeningAnalysis as ListeningAnalysis
    from voxweigh.listening.analyse import analyse_listening as analyse_listening
    from voxweigh.listening.create import Study as Study
    from voxweigh.listening.create import create_study as create_study
    from voxweigh.listening.responses import export_responses as export_responses
    from voxweigh.listening.store import withdraw_listener as withdraw_listener
    from voxweigh.listening.verification import Verification as Verification
    from voxweigh.listening.xab import Xab as Xab
    from voxweigh.parallel import cluster as cluster
    from voxweigh.phonetics.inspection import Inspection as Inspection
    from voxweigh.phonetics.inspection import Series as Series
    from voxweigh.phonetics.inspection import inspect as inspect
    from voxweigh.phonetics.inspection import inspect_series as inspect_series
    from voxweigh.phonetics.mvkd import MvkdResult as MvkdResult
    from voxweigh.phonetics.mvkd import mvkd as mvkd
    from voxweigh.phonetics.phones import Segmentation as Segmentation
    from voxweigh.phonetics.phones import find_phones as find_phones
    from voxweigh.phonetics.token_tables import Tokens as Tokens
    from voxweigh.phonetics.token_tables import measure_tokens as measure_tokens
    from voxweigh.population.acceptance import Criterion as Criterion
    from voxweigh.population.basis import Population as Population
    from voxweigh.population.cohort import Cohort as Cohort
    from voxweigh.population.validate import train as train
    from voxweigh.population.validate import validate as validate
    from voxweigh.population.validated import Validated as Validated
    from voxweigh.profiles.files import load_profile as load_profile
    from voxweigh.profiles.profile import Profile as Profile
    from voxweigh.profiles.validation import Validation as Validation
    from voxweigh.report.plots import plot_det as plot_det
    from voxweigh.report.plots import plot_ece as plot_ece
    from voxweigh.report.plots import plot_tippett as plot_tippett
    from voxweigh.report.write import write_report as write_report
    from voxweigh.scores.calibrate import Calibrated as Calibrated
    from voxweigh.scores.calibrate import calibrate as calibrate
    from voxweigh.scores.evaluate import Evaluation as Evaluation
    from voxweigh.scores.evaluate import evaluate as evaluate
    from voxweigh.screening.screen_training import train_screen as train_screen
    from voxweigh.screening.synthetic import Screen as Screen
    from voxweigh.screening.synthetic import Screened as Screened
    from voxweigh.search.copies import upgrade_gallery as upgrade_gallery
    from voxweigh.search.diarize import Diarization as Diarization
    from voxweigh.search.diarize import diarize as diarize
    from voxweigh.search.enroll import Enrolment as Enrolment
    from voxweigh.search.enroll import enroll as enroll
    from voxweigh.search.enroll import enroll_manifest as enroll_manifest
    from voxweigh.search.gallery import EnrolledRecording as EnrolledRecording
    from voxweigh.search.gallery import EnrolledVoice as EnrolledVoice
    from voxweigh.search.gallery import Gallery as Gallery
    from voxweigh.search.identifications import Candidate as Candidate
    from voxweigh.search.identifications import Identification as Identification
    from voxweigh.search.identify import identify as identify
    from voxweigh.search.link import link as link
    from voxweigh.search.links import Links as Links
    from voxweigh.tables.frames import Records as Records
    from voxweigh.tables.frames import Tabular as Tabular
    from voxweigh.trials.embed import embed as embed
    from voxweigh.vocabulary.train import train_vocabulary as train_vocabulary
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
