"""Tiny ONNX networks in each family's layout. Any change of their input shows in their output."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def weights(bands):
    return np.random.default_rng(0).normal(size=(bands, 64)).astype(np.float32) / bands


def expected(frames):
    """Return what every such network makes of frames (frames, bands), at unit length."""
    embedding = np.sin(3 * frames @ weights(frames.shape[1])).mean(axis=0)
    return embedding / np.linalg.norm(embedding)


def write_network(path, ports=("x", "embedding"), *, bands=80, frames="T", **metadata):
    """With `framework="nemo"` it takes (1, bands, frames) and a length, and has two outputs."""
    (source, output), nemo = ports, metadata.get("framework") == "nemo"
    shape = ["B", bands, frames] if nemo else ["B", frames, bands]
    inputs = [helper.make_tensor_value_info(source, TensorProto.FLOAT, shape)]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["B", 64])]
    nodes = [
        helper.make_node("Transpose", [source], ["rows"], perm=[0, 2, 1] if nemo else [0, 1, 2]),
        helper.make_node("MatMul", ["rows", "weights"], ["projected"]),
        helper.make_node("Sin", ["projected"], ["bent"]),
        helper.make_node("ReduceMean", ["bent"], [output], axes=[1], keepdims=0),
    ]
    if nemo:
        inputs.append(helper.make_tensor_value_info("length", TensorProto.INT64, ["B"]))
        outputs.insert(0, helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["B"]))
        nodes.append(helper.make_node("Cast", ["length"], ["logits"], to=TensorProto.FLOAT))
    stored = [numpy_helper.from_array(3 * weights(bands), "weights")]
    graph = helper.make_graph(nodes, "tiny", inputs, outputs, stored)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    onnx.save(model, path)
    return path
