"""The three networks of `examples/` on their public weights, beside PyTorch.

The folder holds what `networks_reference.py real` wrote, and the examples' models. They run on one
thread. Contenders take turns, and each one's best time on the processor counts.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from timing import best_times, count_nodes

sys.path.append(str(Path(__file__).parent.parent / "examples"))
from network_inputs import PROMPT, TOKENS, images, sound

FOLDER = Path(sys.argv[1])
ANSWERS = np.load(FOLDER / "answers.npz")


def load(name):
    """A function from the inputs in their order to the outputs, and a description of the model."""
    options, path = onnxruntime.SessionOptions(), FOLDER / f"{name}.onnx"
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(path, options)
    names = [own.name for own in session.get_inputs()]
    nodes = count_nodes(onnx.load(path, load_external_data=False).graph)
    size = sum(own.stat().st_size for own in FOLDER.glob(f"{name}.onnx*")) / 2**20

    def run(*inputs):
        return session.run(None, dict(zip(names, inputs, strict=True)))

    return run, f"| `{name}` | {nodes} | {size:.0f} |"


def greedy_inside(run):
    return run(np.array(PROMPT), np.array(TOKENS), np.zeros((), np.float32), np.array(0))[0]


def greedy_outside(run):
    tokens, fresh, past = list(PROMPT), PROMPT, [np.zeros((1, 12, 0, 64), np.float32)] * 12
    for _ in range(TOKENS):
        logits, *past = run(np.array([fresh]), *past)
        tokens += (fresh := [logits[0, -1].argmax()])
    return np.array(tokens)


def language():
    names = ["gpt2", "gpt2_int8", "gpt2_int4", "torch_gpt2"]
    runs, rows = zip(*map(load, names), strict=True)
    jobs = [*(partial(greedy_inside, run) for run in runs[:-1]), partial(greedy_outside, runs[-1])]
    for row, job, time in zip(rows, jobs, best_times(jobs, 5), strict=True):
        agreed = np.cumprod(job() == ANSWERS["tokens"]).sum() - len(PROMPT)
        print(row, f"{time / TOKENS * 1e3:.1f} a token | The first {agreed} of {TOKENS} tokens |")


def vision():
    runs, rows = zip(*map(load, ["resnet", "torch_resnet"]), strict=True)
    times = best_times([partial(run, images()[:1]) for run in runs], 40)
    for row, run, time in zip(rows, runs, times, strict=True):
        error = np.abs(run(images())[0] - ANSWERS["logits"]).max()
        print(row, f"{time * 1e3:.1f} an image | Logits within {error:.1e} |")


def speech():
    (run, row), samples = load("whisper"), sound(480_000)
    errors = [
        np.abs(y - ANSWERS[name]).max()
        for y, name in zip(run(samples), ["features", "states"], strict=True)
    ]
    (time,) = best_times([partial(run, samples[:1])], 3)
    print(
        row,
        f"{time * 1e3:.0f} for 30 s | Features within {errors[0]:.1e}, states {errors[1]:.1e} |",
    )


if __name__ == "__main__":
    print(
        "| Model | Nodes | MiB | Time, ms | Agreement with the reference |\n|---|---|---|---|---|"
    )
    language()
    vision()
    speech()
