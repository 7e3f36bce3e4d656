"""What a newcomer meets first: help, examples, and errors that say what to do."""

import doctest
import inspect
import os
import pickle
import pydoc

import onnx
import onnxarray as ox
import pytest

ENTRY_POINTS = "argument asarray build Session cond scan while_loop inline trace_with_stand_ins"
X = ox.argument(shape=("N",), dtype=ox.float64)


def test_help_shows_the_entry_points():
    text = pydoc.plain(pydoc.render_doc(ox))
    assert all(f"\n    {start}" in text for start in ("build(", "argument(", "class Session"))


@pytest.mark.parametrize(
    "documented",
    [ox, *(getattr(ox, name) for name in ENTRY_POINTS.split())],
    ids=lambda documented: documented.__name__,
)
def test_a_docstring_names_each_argument_and_its_example_runs(documented):
    text = inspect.getdoc(documented)
    if callable(documented):
        assert all(name in text for name in inspect.signature(documented).parameters)
    example = doctest.DocTestParser().get_doctest(text, {"ox": ox}, documented.__name__, None, 0)
    results = doctest.DocTestRunner().run(example)
    assert results.attempted and not results.failed


def test_a_branch_on_a_lazy_array_points_to_where_and_cond():
    with pytest.raises(ValueError, match="lazy.*`where.*`cond`"):
        bool(X > 0)


@pytest.mark.parametrize("shape", ["batch", b"N", 3, 3.0, None])
def test_one_size_is_not_a_shape(shape):
    with pytest.raises(TypeError, match=rf"a shape is a tuple.*\({shape!r},\)"):
        ox.argument(shape=shape, dtype=ox.float64)


def test_a_session_pickles_with_its_model(tmp_path):
    path = tmp_path / "model.onnx"
    model = ox.build({"x": X}, {"y": X + 1}, path=path)
    sessions = [ox.Session(source, threads=1) for source in (model, path, path.read_bytes())]
    model.CopyFrom(onnx.ModelProto())
    pickles = [pickle.dumps(session) for session in sessions]
    os.utime(path, (0, 0))
    with pytest.raises(ValueError, match="has changed"):
        pickle.dumps(sessions[1])
    path.unlink()
    for data in pickles:
        assert pickle.loads(data).run({"x": [1.0, 2.0]})["y"].tolist() == [2, 3]
