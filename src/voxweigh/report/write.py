"""Writing the report that belongs to a result."""

from voxweigh.audit.imitation import Imitation
from voxweigh.audit.vulnerability import Audit
from voxweigh.casework.case_files import claim_for_case
from voxweigh.casework.compare import Comparison
from voxweigh.casework.examiner import Case
from voxweigh.casework.whole_case import CaseResult
from voxweigh.errors import InputError
from voxweigh.listening.agreement import XabAnalysis
from voxweigh.listening.analyse import ListeningAnalysis
from voxweigh.phonetics.inspection import Inspection, Series
from voxweigh.phonetics.mvkd import MvkdResult
from voxweigh.population.validated import Validated
from voxweigh.receipts import Input
from voxweigh.report.audit import audit_document
from voxweigh.report.calibration import calibration_document
from voxweigh.report.case import case_document
from voxweigh.report.imitation import imitation_document
from voxweigh.report.inspection import inspection_document
from voxweigh.report.links import links_document
from voxweigh.report.listening import listening_document
from voxweigh.report.mvkd import mvkd_document
from voxweigh.report.performance import scores_document
from voxweigh.report.render import write_document
from voxweigh.report.validation import validation_document
from voxweigh.scores.calibrate import Calibrated
from voxweigh.scores.evaluate import Evaluation
from voxweigh.search.links import Links
from voxweigh.storage import PathLike, claim_output


def write_report(
    result: Comparison
    | CaseResult
    | Validated
    | Audit
    | Imitation
    | Evaluation
    | Calibrated
    | MvkdResult
    | Inspection
    | Series
    | Links
    | ListeningAnalysis
    | XabAnalysis,
    path: PathLike,
    *,
    laboratory: Case | None = None,
    overwrite: bool = False,
) -> None:
    """Write a report as one self-contained HTML file or as a PDF, by the ending of `path`.

    Without `overwrite`, it replaces only an unaltered report on the same inputs. A validation
    takes its letterhead, author and scope from `laboratory`.
    """
    inputs: list[Input] = []
    about: list[str] = []
    if isinstance(result, Comparison | CaseResult):
        path = claim_for_case(result, path, overwrite=overwrite)
        document = case_document(result)
    elif isinstance(result, Inspection | Series):
        inspected = result.recordings if isinstance(result, Series) else [result]
        inputs += [each.recording.source.audio for each in inspected]
        document = inspection_document(result)
    elif isinstance(result, ListeningAnalysis | XabAnalysis):
        inputs.append(result.source)
        document = listening_document(result)
    elif isinstance(result, Links):
        inputs += result.inputs
        document = links_document(result)
    elif isinstance(result, Audit):
        inputs += result.inputs
        document = audit_document(result)
    elif isinstance(result, Imitation):
        inputs += result.inputs
        document = imitation_document(result)
    elif isinstance(result, Validated):
        about.append(repr(result.to_dict()))
        document = validation_document(result, laboratory or Case())
    elif isinstance(result, Evaluation):
        about.append(repr(result.to_dict()))
        document = scores_document(result)
    elif isinstance(result, Calibrated):
        inputs += result.rows.inputs()
        document = calibration_document(result)
    elif isinstance(result, MvkdResult):
        inputs += result.data.inputs
        about += result.data.filters
        document = mvkd_document(result)
    else:
        raise InputError(
            f"There is no report on a {type(result).__name__}. Call write_report(result, path) "
            "with the result of a command that has --report."
        )
    write_document(document, claim_output(path, inputs, about=about, overwrite=overwrite))
