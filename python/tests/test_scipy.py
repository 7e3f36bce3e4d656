"""SciPy's own code on lazy arrays, exported with symbolic sizes and compared with SciPy on NumPy's.

SciPy reads `SCIPY_ARRAY_API` when it is imported, so the calls that need it run in another process.
"""

import os
import subprocess
import sys

import numpy as np
import onnxarray as ox
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

# `x` is any matrix, and `p` is one of probabilities.
SPECIAL = """
expit(x); logit(p); erf(x); erfc(x); erfinv(p); ndtr(x); ndtri(p); log_ndtr(x); gammaln(p); xlogy(x, p)
xlog1py(2, p); entr(p); rel_entr(p, 1 - p); gammainc(2, p); gammaincc(2, p); betainc(2, 3, p)
log_expit(x); boxcox(p, 0); boxcox1p(p, x)
"""
ONLY_WITH_THE_ARRAY_API = """
softmax(x, axis=1); log_softmax(x, axis=0); logsumexp(x, axis=1); chdtrc(2.0, p); betaincc(2.0, 3.0, p)
"""
ALONG_ANY_AXIS = """
zscore(x, axis); gzscore(p, axis=axis); zmap(x, p, axis); skew(x, axis); kurtosis(x, axis)
moment(x, 3, axis); variation(p, axis); gmean(p, axis); entropy(p, axis=axis)
tmean(x, (-9, 2), axis=axis); circmean(x, axis=axis)
"""
# SciPy makes a constant of the axis' size, or, in `mode` of a lazy array, takes the last axis.
ALONG_A_KNOWN_AXIS = """
sem(x, axis); describe(x, axis)[2:]; tvar(x, (-9, 2), axis=axis); trim_mean(x, 0.2, axis)
pearsonr(x, p, axis=axis); ttest_1samp(x, 0, axis); ttest_ind(x, p, axis=axis)
chisquare(p, axis=axis); mode(x // 1, axis)
"""
BRANCHING = "hmean(p, axis); iqr(x, axis); median_abs_deviation(x, axis); rankdata(x, axis=axis)"


def split(calls):
    return calls.strip().replace("; ", "\n").splitlines()


def check_export(module, call, axis=None):
    def function(x, p):
        result = eval(call, vars(module) | {"x": x, "p": p, "axis": axis})
        return list(result) if isinstance(result, tuple) else [result]

    x, p = (ox.argument(shape=("N", 6), dtype=ox.float64) for _ in "xp")
    random = np.random.default_rng(0)
    data = {"x": random.normal(size=(9, 6)), "p": random.random((9, 6))}
    if module is stats:
        traced = ox.trace_with_stand_ins(function, x, p, sample=list(data.values()))
    else:
        traced = function(x, p)
    model = ox.build({"x": x, "p": p}, {f"y{k}": y for k, y in enumerate(traced)})
    for result, wanted in zip(ox.Session(model).run(data).values(), function(**data), strict=True):
        assert_allclose(result.unwrap_numpy(), wanted, 1e-9, 1e-12, strict=True)


@pytest.mark.parametrize("call", split(SPECIAL))
def test_a_ufunc_exports(call):
    check_export(special, call)


def test_with_its_array_api_support_scipy_exports_or_is_refused():
    environment = {"SCIPY_ARRAY_API": "1"}
    subprocess.run([sys.executable, __file__], env=os.environ | environment, check=True)


if __name__ == "__main__":
    for call in split(SPECIAL) + split(ONLY_WITH_THE_ARRAY_API):
        check_export(special, call)
    for call in split(ALONG_ANY_AXIS):
        check_export(stats, call, axis=0)
        check_export(stats, call, axis=1)
    for call in split(ALONG_A_KNOWN_AXIS):
        check_export(stats, call, axis=1)
        with pytest.raises(ValueError, match="the graph is another|the model is wrong"):
            check_export(stats, call, axis=0)
    for call in split(BRANCHING):
        with pytest.raises(ValueError, match="Python cannot branch"):
            check_export(stats, call, axis=1)
