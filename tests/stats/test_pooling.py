import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from voxweigh.stats.models.pooling import gradients, log_odds, train_network


@given(st.integers(0, 10**6))
def test_gradients_agree_with_automatic_differentiation(seed):
    rng = np.random.default_rng(seed)
    shapes = {"w1": (5, 4), "b1": (1, 4), "w2": (6, 3), "b2": (1, 3), "w3": (3, 4), "b3": (1, 4)}
    layers = {name: rng.standard_normal(shape) for name, shape in shapes.items()}
    inputs, targets = rng.standard_normal((6, 7, 5)), np.eye(4)[rng.integers(4, size=6)]
    summaries = rng.standard_normal((6, 2))
    p = {name: torch.tensor(array, requires_grad=True) for name, array in layers.items()}
    pooled = (torch.tensor(inputs) @ p["w1"] + p["b1"]).relu().mean(1)
    pooled = torch.hstack([pooled, torch.tensor(summaries)])
    outputs = (pooled @ p["w2"] + p["b2"]).relu() @ p["w3"] + p["b3"]
    torch.nn.functional.cross_entropy(outputs, torch.tensor(targets)).backward()
    for name, slope in gradients(layers, inputs, summaries, targets).items():
        assert np.allclose(slope, p[name].grad.numpy(), atol=1e-9)


def test_it_learns_a_class_that_lies_on_both_sides_whatever_the_order_of_frames():
    rng = np.random.default_rng(0)
    offsets = np.tile([-1.5, 0, 0, 1.5], 100)
    sets = [rng.standard_normal((rng.integers(20, 60), 12)) + offset for offset in offsets]
    network = train_network(
        sets[:300], np.abs(offsets[:300]).astype(int), np.ones(300), steps=150, members=1
    )
    scores = np.array([log_odds(network, each) for each in sets[300:]])
    assert ((scores > 0) == (offsets[300:] != 0)).all()
    assert np.isclose(log_odds(network, sets[300][::-1]), scores[0], atol=1e-4)
