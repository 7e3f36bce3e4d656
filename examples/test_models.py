"""The FastText and MiniLM commands, against NumPy and against a published export."""

from pathlib import Path

import numpy as np
import pytest
from commands import EXAMPLES, command, nodes_and_session
from huggingface_hub import hf_hub_download
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCES = [
    "The ferry leaves at dawn.",
    "Hello",
    "Although the recipe calls for saffron, a pinch of turmeric gives the rice much the same colour.",
    "Zürich is 408 m above the sea; 東京 is not.",
]


def random_weights(classes):
    rng = np.random.default_rng(classes)
    shapes = {"embedding.weight": (50, 8), "fc.weight": (classes, 8), "fc.bias": (classes,)}
    weights = {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    weights["embedding.weight"][0] = 0
    weights["fc.bias"] /= 10
    return weights


def classify(session, rows, length):
    tokens = np.array([np.pad(row, (0, length - len(row))) for row in rows], np.int32)
    lengths = np.array([[len(row)] for row in rows], np.int32)
    return session.run(["class"], {"src_tokens": tokens, "src_tokens_length": lengths})[0]


@pytest.mark.parametrize(("math", "most_nodes"), [([], 30), (["--fast-math"], 15)])
@pytest.mark.parametrize(
    ("preset", "length", "classes"),
    [("ag", 467, 4), ("dbpedia", 1120, 14), ("yelp_p", 2955, 2), (None, 31, 5)],
)
def test_fasttext_matches_numpy(tmp_path, preset, length, classes, math, most_nodes):
    weights, checkpoint, model = random_weights(classes), tmp_path / "weights", tmp_path / "m.onnx"
    save_file(weights, checkpoint)
    command(
        "fasttext", "export", checkpoint, model, *math, *(["--preset", preset] if preset else [])
    )
    nodes, session = nodes_and_session(model)
    assert nodes <= most_nodes
    assert session.get_inputs()[0].shape == ["batch", length if preset else "length"]
    assert session.get_outputs()[0].shape == ["batch", 1]

    rng = np.random.default_rng(0)
    rows = [rng.integers(1, 50, count) for count in [length, *rng.integers(1, 20, 63)]]
    means = np.array([weights["embedding.weight"][row].mean(0, np.float64) for row in rows])
    expected = np.argmax(means @ weights["fc.weight"].T + weights["fc.bias"], 1, keepdims=True)
    assert len(np.unique(expected)) > 1
    assert_array_equal(classify(session, rows, length), expected, strict=True)


def test_fasttext_learns_from_text(tmp_path):
    def token(word):
        state = 0x811C9DC5
        for byte in word.encode():
            state = (state ^ byte) * 0x01000193 % 2**32
        return 1 + state % 4095

    checkpoint, model = tmp_path / "weights", tmp_path / "m.onnx"
    assert "accuracy: 1.000" in command(
        "fasttext", "train", EXAMPLES / "data/topics.txt", checkpoint
    )
    assert not load_file(checkpoint)["embedding.weight"][0].any()
    command("fasttext", "export", checkpoint, model, "--preset=ag", "--batch=4")
    unseen = ["bank profit grew", "researchers study a planet", "the team won", "ministers debate"]
    rows = [[token(word) for word in line.split()] for line in unseen]
    assert classify(nodes_and_session(model)[1], rows, 467).tolist() == [[0], [1], [2], [3]]


def test_fasttext_names_what_is_wrong(tmp_path):
    weights, file, model = random_weights(4), tmp_path / "input", tmp_path / "m.onnx"
    save_file(weights, file)
    error = command("fasttext", "export", file, model, "--preset=dbpedia", status=1)
    assert '"fc.weight" has shape (4, 8), not (14, 8)' in error
    del weights["fc.bias"]
    save_file(weights, file)
    assert 'no tensor "fc.bias"' in command("fasttext", "export", file, model, status=1)
    file.write_text("__label__a one\n\ntwo\n")
    assert "not a safetensors file" in command("fasttext", "export", file, model, status=1)
    assert "line 3" in command("fasttext", "train", file, model, status=1)
    assert not model.exists()


@pytest.mark.parametrize("is_fast", [False, True])
def test_minilm_matches_the_published_export(tmp_path, is_fast):
    folder, model = Path(hf_hub_download(MINILM, "model.safetensors")).parent, tmp_path / "m.onnx"
    # One run reads a folder, and the other asks the hub.
    command("minilm", model, *(["--fast-math"] if is_fast else ["--folder", folder]))
    nodes, session = nodes_and_session(model)
    their_nodes, theirs = nodes_and_session(
        hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    )
    assert nodes < their_nodes or not is_fast
    assert [each.shape for each in session.get_outputs()] == [
        ["batch", "length", 384],
        ["batch", 384],
    ]

    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json")).compile()
    for texts in [SENTENCES, [tuple(SENTENCES[:2])]]:
        rows = [
            [row.ids, row.attention_mask, row.type_ids] for row in tokenizer.encode_batch(texts)
        ]
        # The tokenizer pads to 128, which is cut so that the lengths differ.
        columns = np.array(rows).swapaxes(0, 1)[..., : 10 * len(texts) + 7]
        feed = dict(zip(["input_ids", "attention_mask", "token_type_ids"], columns, strict=True))
        (states, embeddings), [expected] = session.run(None, feed), theirs.run(None, feed)
        assert_allclose(states, expected, rtol=0, atol=1e-4, strict=True)
        means = np.mean(expected, axis=1, where=columns[1, ..., None] == 1)
        assert_allclose(embeddings, means / np.linalg.norm(means, axis=1, keepdims=True), atol=1e-5)
