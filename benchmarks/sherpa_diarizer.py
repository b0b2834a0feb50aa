"""sherpa-onnx's diarization with the same two networks, at its default threshold of 0.5."""

import os

import onnx

from benchmarks.common import CACHE
from training.reference_encoder import onnx_export
from voxweigh.encoders.catalogue import read_model
from voxweigh.parallel import cores

# What sherpa-onnx reads from a segmentation model's file. The hub's export does not state it.
_LABELS = {
    "sample_rate": "16000",
    "window_size": "160000",
    "receptive_field_size": "991",
    "receptive_field_shift": "270",
    "num_speakers": "3",
    "powerset_max_classes": "2",
    "num_classes": "7",
}


def sherpa_diarizer():
    """Return a diarizer on all cores, whose `process` takes samples at 16 kHz."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import sherpa_onnx as sherpa

    model, path = onnx.load_from_string(read_model("segmentation")), CACHE / "segmentation.onnx"
    onnx.helper.set_model_props(model, _LABELS)
    CACHE.mkdir(exist_ok=True)
    onnx.save(model, path)
    network = sherpa.OfflineSpeakerSegmentationPyannoteModelConfig(str(path))
    settings = sherpa.OfflineSpeakerDiarizationConfig(
        segmentation=sherpa.OfflineSpeakerSegmentationModelConfig(network, num_threads=cores()),
        embedding=sherpa.SpeakerEmbeddingExtractorConfig(str(onnx_export()), cores()),
        clustering=sherpa.FastClusteringConfig(num_clusters=-1, threshold=0.5),
    )
    return sherpa.OfflineSpeakerDiarization(settings)
