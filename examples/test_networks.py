"""GPT-2, ResNet and Whisper on small random weights, against their reference implementations.

`benches/networks_reference.py small` stored the shapes of the weights, and the answers.
"""

import numpy as np
import pytest
from commands import EXAMPLES, command, nodes_and_session
from network_inputs import PROMPT, TOKENS, images, random_weight, sound
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import save_file

STORED = np.load(EXAMPLES / "data" / "networks.npz")


@pytest.fixture
def exported(tmp_path):
    def export(network, *options):
        names = [key.split()[1] for key in STORED if key.startswith(f"{network} ")]
        weights = {name: random_weight(name, STORED[f"{network} {name}"]) for name in names}
        save_file(weights, tmp_path / "model.safetensors")
        command(network, tmp_path / "model.onnx", "--folder", tmp_path, *options)
        return nodes_and_session(tmp_path / "model.onnx")[1]

    return export


def continued(session, count=TOKENS, temperature=0, seed=0):
    inputs = {"prompt": np.array(PROMPT) % 50, "count": np.array(count), "seed": np.array(seed)}
    return session.run(None, inputs | {"temperature": np.array(temperature, np.float32)})[0]


def test_gpt2_takes_the_likeliest_tokens_or_draws_them(exported):
    session, greedy = exported("gpt2"), STORED["tokens"]
    assert len(set(greedy[len(PROMPT) :])) > 3
    assert_array_equal(continued(session), greedy)
    assert_array_equal(continued(session, count=0), greedy[: len(PROMPT)])
    assert_array_equal(continued(session, temperature=1e-6), greedy)
    first, again, other = (continued(session, temperature=2, seed=n).tolist() for n in (1, 1, 2))
    assert first == again != other


def test_gpt2_starts_alike_in_8_bits(exported):
    assert_array_equal(continued(exported("gpt2", "--bits", "8"), 3), STORED["tokens"][:10])


def test_resnet(exported):
    (logits,) = exported("resnet").run(None, {"images": images()})
    assert_allclose(logits, STORED["logits"], atol=1e-5 * np.abs(logits).max())


def test_whisper(exported):
    features, states = exported("whisper").run(None, {"samples": sound(2560)})
    assert_allclose(features, STORED["features"], atol=1e-4)
    assert_allclose(states, STORED["states"], atol=1e-4)
