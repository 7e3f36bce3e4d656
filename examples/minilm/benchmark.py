"""Times exports of MiniLM against each other: python benchmark.py MODEL..."""

import sys
import time

import numpy as np
import onnxruntime

ROUNDS = 30


def main(paths: list[str]) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    sessions = [onnxruntime.InferenceSession(path, options) for path in paths]
    for shape in [(1, 16), (4, 128)]:
        tokens = np.random.default_rng(0).integers(1000, 30000, shape)
        feed = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        seconds = np.empty((ROUNDS, len(paths)))
        # The models take turns, so that a busy machine slows them alike.
        for turn, model in np.ndindex(seconds.shape):
            start = time.process_time()
            sessions[model].run(None, feed)
            seconds[turn, model] = time.process_time() - start
        for path, median in zip(paths, np.median(seconds, axis=0), strict=True):
            print(f"{shape}  {median * 1000:7.1f} ms  {path}")


if __name__ == "__main__":
    main(sys.argv[1:])
