"""CAM++ as an OpenVINO graph, for windows of one fixed length.

The graph stops before the statistics pooling, so that windows can be pooled in any grouping.
Every convolution is two-dimensional, which spares OpenVINO a change of layout between them.
"""

from typing import Any, TypeAlias

import numpy as np

from voxweigh.arrays import Arrays, Floats
from voxweigh.encoders.runtime import openvino
from voxweigh.features.filterbank import BANDS

Node: TypeAlias = Any

CHANNELS = 512
FRAMES_PER_OUTPUT = 2

_BLOCKS = ((12, 1), (24, 2), (16, 2))  # layers and dilation
_SEGMENT = 100  # outputs over which a context mask pools
_EPSILON = 1e-5
_FLATTENING = "xvector.tdnn.linear"  # takes the front end's channels and bands as one axis


def build_graph(weights: Arrays, frames: int, *, bfloat16: bool) -> Any:
    """Mean-removed log-mel (1, frames, 80) to frame-level outputs (1, 1, frames / 2, 512)."""
    net = _Builder(weights, frames // FRAMES_PER_OUTPUT, bfloat16)
    ops = net.ops
    features = ops.parameter([1, frames, BANDS], np.float32)
    x = ops.reshape(ops.transpose(features, [0, 2, 1]), [1, 1, BANDS, frames], False)
    x = net.front_end(x)
    x = ops.relu(net.conv(x, _FLATTENING, "xvector.tdnn.nonlinear.batchnorm", (1, 2)))
    for block, (layers, dilation) in enumerate(_BLOCKS, 1):
        for layer in range(1, layers + 1):
            grown = net.dense_layer(x, f"xvector.block{block}.tdnnd{layer}", dilation)
            x = ops.concat([x, grown], 1)
        transit = f"xvector.transit{block}"
        last_norm = "xvector.out_nonlinear.batchnorm" if block == len(_BLOCKS) else None
        x = net.conv(
            net.norm_relu(x, f"{transit}.nonlinear.batchnorm"), f"{transit}.linear", last_norm
        )
    return openvino().Model([ops.transpose(ops.relu(x), [0, 2, 3, 1])], [features], "campplus")


def projection(weights: Arrays) -> tuple[Floats, Floats]:
    """The matrix (1024, 192) and offset that turn pooled means and deviations into an embedding."""
    scale, shift = _batch_norm(weights, "xvector.dense.nonlinear.batchnorm")
    return weights["xvector.dense.linear.weight"][:, :, 0].T * scale, shift


def _batch_norm(weights: Arrays, name: str) -> tuple[Floats, Floats]:
    scale = weights.get(f"{name}.weight", 1) / np.sqrt(weights[f"{name}.running_var"] + _EPSILON)
    return scale, weights.get(f"{name}.bias", 0) - weights[f"{name}.running_mean"] * scale


def _rounded_together(kernel: Floats) -> Floats:
    """A kernel in bfloat16's precision, with each rounding error passed to a smaller weight.

    Neighbouring inputs are alike, so errors that sum to zero largely cancel.
    """
    rows = kernel.reshape(-1, kernel[0, 0].size if kernel[0, 0].size > 1 else kernel.shape[1])
    rounded, carried, every = np.empty_like(rows), np.float32(0), np.arange(len(rows))
    for places in np.argsort(-np.abs(rows), axis=1).T:
        wanted = rows[every, places] + carried
        nearest = ((wanted.view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)
        rounded[every, places], carried = nearest, wanted - nearest
    return rounded.reshape(kernel.shape)


class _Builder:
    def __init__(self, weights: Arrays, outputs: int, bfloat16: bool) -> None:
        self._bfloat16 = bfloat16
        self.ops = openvino().opset13
        self._weights = weights
        self._outputs = outputs

    def front_end(self, x: Node) -> Node:
        """Two residual stages that take 80 bands down to 32 channels of 10."""
        relu = self.ops.relu
        x = relu(self.conv(x, "head.conv1", "head.bn1"))
        for stage in ("head.layer1", "head.layer2"):
            for name, stride in ((f"{stage}.0", (2, 1)), (f"{stage}.1", (1, 1))):
                inner = relu(self.conv(x, f"{name}.conv1", f"{name}.bn1", stride))
                if f"{name}.shortcut.0.weight" in self._weights:
                    x = self.conv(x, f"{name}.shortcut.0", f"{name}.shortcut.1", stride)
                x = relu(self.conv(inner, f"{name}.conv2", f"{name}.bn2", plus=x))
        return relu(self.conv(x, "head.conv2", "head.bn2", (2, 1)))

    def dense_layer(self, x: Node, name: str, dilation: int) -> Node:
        """A bottleneck, then a convolution in time that a context-aware mask gates."""
        ops = self.ops
        x = self.norm_relu(x, f"{name}.nonlinear1.batchnorm")
        x = ops.relu(self.conv(x, f"{name}.linear1", f"{name}.nonlinear2.batchnorm"))
        local = self.conv(x, f"{name}.cam_layer.linear_local", dilation=dilation)
        mask = ops.relu(self.conv(self._context(x), f"{name}.cam_layer.linear1"))
        mask = ops.sigmoid(self.conv(mask, f"{name}.cam_layer.linear2"))
        return ops.multiply(local, self._spread(mask))

    def _context(self, x: Node) -> Node:
        """The mean of each segment plus the mean of the window."""
        halves, count = self._pooled(x, _SEGMENT // 2), 2 * self._outputs // _SEGMENT
        return self.ops.add(self._pooled(halves, min(2, count)), self._pooled(halves, count))

    def _pooled(self, x: Node, size: int) -> Node:
        return self.ops.avg_pool(x, [1, size], [0, 0], [0, 0], [1, size], True, "ceil")

    def _spread(self, by_segment: Node) -> Node:
        """Each segment's value, repeated for each of its outputs."""
        repeated = self.ops.interpolate(
            by_segment,
            np.array([_SEGMENT], np.float32),
            "nearest",
            "scales",
            axes=np.array([3]),
            coordinate_transformation_mode="asymmetric",
            nearest_mode="floor",
        )
        return self.ops.slice(repeated, [0], [self._outputs], [1], [3])

    def norm_relu(self, x: Node, name: str) -> Node:
        scale, shift = (self._per_channel(part) for part in _batch_norm(self._weights, name))
        return self.ops.relu(self.ops.add(self.ops.multiply(x, scale), shift))

    def conv(
        self,
        x: Node,
        name: str,
        norm: str | None = None,
        stride: tuple[int, int] = (1, 1),
        dilation: int = 1,
        plus: Node | None = None,
    ) -> Node:
        """A padded convolution, with the batch normalisation that follows it folded in."""
        kernel = self._weights[f"{name}.weight"]
        kernel = kernel if kernel.ndim == 4 else kernel[:, :, None, :]
        bias = self._weights.get(f"{name}.bias")
        if norm:
            scale, bias = _batch_norm(self._weights, norm)
            kernel = kernel * scale[:, None, None, None]
        pads = [kernel.shape[2] // 2, kernel.shape[3] // 2 * dilation]
        kernel = np.array(kernel, np.float32)
        if name == _FLATTENING:  # reshaping its kernel costs nothing, unlike reshaping its input
            kernel = kernel.reshape(len(kernel), x.shape[1], x.shape[2], -1)
        constant = self.ops.constant(_rounded_together(kernel) if self._bfloat16 else kernel)
        x = self.ops.convolution(x, constant, list(stride), pads, pads, [1, dilation])
        x = x if plus is None else self.ops.add(x, plus)
        if bias is None:
            return x
        if self._bfloat16:
            # OpenVINO rounds a bias that directly follows its convolution, and that error does not
            # average out over time. After an idle clamp it stays in float32, at no cost.
            x = self.ops.clamp(x, -1e30, 1e30)
        return self.ops.add(x, self._per_channel(bias))

    def _per_channel(self, values: Floats) -> Node:
        return self.ops.constant(np.array(values, np.float32).reshape(1, -1, 1, 1))
