"""The tasks that install models. Their advice names the controls of the models page."""

import voxweigh
from voxweigh.encoders.catalogue import find_model, list_models
from voxweigh.errors import InputError
from voxweigh.storage import sha256
from voxweigh.web.tasks import Form, Result


def download(name: str) -> Result:
    model = find_model(name)
    try:
        voxweigh.download_model(name)
    except InputError as error:
        cause = error.__cause__ or "the hub did not give the file with the expected SHA-256"
        raise InputError(
            f"The {model.name} model could not be downloaded ({cause}). Fetch its file from its "
            "address on any computer, then use “Install from a file”."
        ) from error
    return {"name": name}


def install(file: Form) -> Result:
    path = file["audio"]
    if sha256(path) not in [model.sha256 for model in list_models()]:
        raise InputError(
            f"{path}: is none of these models; its SHA-256 differs. Fetch the file from the "
            "model's address, and leave it as it is."
        )
    return {"name": voxweigh.add_model(path).name}
