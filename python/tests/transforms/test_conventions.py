"""Ties, kinks, complex numbers and the shapes of results, against JAX."""

import jax
import jax.numpy as jnp
import numpy as np
import onnxarray as ox
import pytest
from transform_support import assert_close, eager, exported

jax.config.update("jax_enable_x64", True)

TIES = np.array([[0.0, 2.0, 2.0], [-1.0, -1.0, 0.0]])
Z = np.array([0.3 + 0.4j, -1.5 + 0.2j])
KINKS = {
    "abs": (lambda xp, x: xp.abs(x), TIES),
    "maximum": (lambda xp, x: xp.maximum(x, 0.0) + 3 * xp.minimum(x, x[::-1] + 2), TIES),
    "max": (lambda xp, x: xp.max(x, axis=1) + 3 * xp.min(x), TIES),
    "clip": (lambda xp, x: xp.clip(x, 0.0, 2.0), TIES),
    "sort": (lambda xp, x: xp.sort(x, axis=1), TIES),
    "steps": (lambda xp, x: xp.floor(x) + xp.sign(x) + xp.round(x) + x % 2, TIES),
    "hypot": (lambda xp, x: xp.hypot(x, x), TIES),
    "copysign": (lambda xp, x: xp.copysign(x, x[::-1]), TIES),
    "sqrt": (lambda xp, x: xp.sqrt(x), np.array([0.0, 4.0])),
    "pow": (lambda xp, x: x ** x[::-1], np.array([0.0, 2.0, 2.0, 1.0])),
    "prod": (lambda xp, x: xp.prod(x, axis=1), TIES),
    "median": (lambda xp, x: xp.median(x, axis=1), TIES),
    "where": (lambda xp, x: xp.where(x > 0, xp.sqrt(x), 0.0), np.array([-1.0, 4.0])),
    "interp": (lambda xp, x: xp.interp(x, np.arange(3.0), np.array([1, 3, 2.0])), TIES),
    "singular det": (lambda xp, x: xp.linalg.det(x), np.array([[1.0, 2.0], [2.0, 4.0]])),
    "singular det of 3": (lambda xp, x: xp.linalg.det(x), np.diag([0.0, 2.0, 3.0])),
    "complex abs": (lambda xp, z: xp.abs(z), np.append(Z, 0)),
    "complex product": (lambda xp, z: xp.exp(z) * xp.conj(z), Z),
    "real to complex": (lambda xp, x: xp.fft.fft(x), TIES),
    "complex to real": (lambda xp, z: xp.fft.irfft(z), Z),
}


@pytest.mark.parametrize("name", KINKS)
def test_kinks_and_complex_numbers(name):
    f, x = KINKS[name]

    def both(library, xp, x):
        y, pullback = library.vjp(lambda x: f(xp, x), x)
        weights = xp.reshape(xp.arange(1.0, 1 + y.size), y.shape)
        cotangent = weights * (1 + 2j) if xp.isdtype(y.dtype, "complex floating") else weights
        return pullback(cotangent), library.jvp(lambda x: f(xp, x), (x,), (x + 1,))

    def ours(x):
        # NumPy's names cover the functions that the standard lacks.
        return both(ox, Either(), x)

    expected = jax.jit(lambda x: both(jax, jnp, x))(x)
    assert_close(eager(ours, x), expected)
    assert_close(exported(ours, x, sizes="fixed"), expected)


class Either:
    def __getattr__(self, name):
        return getattr(ox, name, None) or getattr(ox.extra, name)


def test_rows_that_tie_for_a_segment_share():
    x, ids = np.array([2.0, 2.0, 1.0, 5.0]), np.array([0, 0, 0, 1])
    found = ox.grad(lambda x: ox.sum(ox.extra.segment_max(x, ox.asarray(ids), 2)))(x)
    assert_close(found, jax.grad(lambda x: jax.ops.segment_max(x, ids, 2).sum())(x))


PARAMETERS = {"w": np.array([[1.0, -2.0], [0.5, 3.0]]), "b": (np.array([0.1, 0.2]), None)}
X = np.array([0.3, -0.7])


def layer(p, x, scale=1.0):
    return (p["w"] @ x + p["b"][0]) ** 3 * scale


def loss(p, x, scale=1.0):
    return layer(p, x, scale).sum()


def with_aux(p, x):
    return loss(p, x), {"twice": x * 2}


def custom_jvp(lib):
    f = lib.custom_jvp(lambda n, x, y: x**n * y, nondiff_argnums=(0,))
    f.defjvp(lambda n, x, dx: (f(n, *x), 7 * x[0] * dx[0] + n * dx[1]))
    return f


def custom_vjp(lib):
    f = lib.custom_vjp(lambda p, x: (p["w"] @ x, x * x))

    def bwd(x, ct):
        return {"w": ct[0][:, None] * x * 3, "b": (ct[1] * x * x, None)}, None

    f.defvjp(lambda p, x: (f(p, x), x), bwd)
    return lambda p, x: sum(y.sum() ** 2 for y in f(p, x))


STACK = np.arange(6.0).reshape(2, 3)
USES = {
    "grad": lambda lib: lib.grad(loss)(PARAMETERS, X, scale=2.0),
    "argnums": lambda lib: lib.grad(loss, argnums=(1, 0))(PARAMETERS, X),
    "has_aux": lambda lib: lib.grad(with_aux, 1, has_aux=True)(PARAMETERS, X),
    "value_and_grad": lambda lib: lib.value_and_grad(with_aux, has_aux=True)(PARAMETERS, X),
    "third order": lambda lib: lib.grad(lib.grad(lib.grad(lambda x: x**5 / (1 + x))))(0.7),
    "nested": lambda lib: lib.grad(lambda x: x * lib.grad(lambda y: x * y * y)(x))(2.0),
    "unused": lambda lib: lib.grad(lambda x, y: y, (0, 1))(X, 1.0),
    "jvp": lambda lib: lib.jvp(with_aux, (PARAMETERS, X), (PARAMETERS, -X), has_aux=True),
    "vjp": lambda lib: lib.vjp(layer, PARAMETERS, X)[1](X),
    "jacobian": lambda lib: lib.jacobian(lambda *a: (layer(*a), loss(*a)), (0, 1))(PARAMETERS, X),
    "hessian": lambda lib: lib.hessian(with_aux, has_aux=True)(PARAMETERS, X),
    "stop_gradient": lambda lib: lib.grad(
        lambda x: (x * getattr(lib, "lax", lib).stop_gradient({1: x})[1]).sum()
    )(X),
    "custom_jvp": lambda lib: lib.grad(lambda x: custom_jvp(lib)(2, x, x * x))(1.5),
    "custom_jvp twice": lambda lib: lib.hessian(lambda x: custom_jvp(lib)(2, x, x).sum() ** 2)(X),
    "custom_jvp of rows": lambda lib: lib.jacobian(
        lib.vmap(lambda x, y: custom_jvp(lib)(2, x, y), (0, None)), (0, 1)
    )(X, 2.0),
    "custom_vjp": lambda lib: lib.grad(custom_vjp(lib), (0, 1))(PARAMETERS, X),
    "custom_vjp of rows": lambda lib: lib.grad(
        lambda p, xs: lib.vmap(custom_vjp(lib), (None, 1))(p, xs).sum(), (0, 1)
    )(PARAMETERS, STACK),
    "axes": lambda lib: lib.vmap(lambda p, x: (layer(p, x), p["b"]), (None, -1), (1, None))(
        PARAMETERS, STACK
    ),
    "axes in a group": lambda lib: lib.vmap(layer, ({"w": None, "b": 1}, None))(
        {**PARAMETERS, "b": (STACK, None)}, X
    ),
    "keywords": lambda lib: lib.vmap(lambda x, y: (x * y, 1.0))(X, y=STACK),
    "vmap of vmap": lambda lib: lib.vmap(lib.vmap(lambda a, b: a - b, (None, 0)), (0, None))(X, X),
    "jit": lambda lib: lib.jit(lib.vmap(lib.grad(lib.jit(loss)), (None, 1)))(PARAMETERS, STACK),
}


@pytest.mark.parametrize("name", USES)
def test_groups_and_options(name):
    found, expected = USES[name](ox), USES[name](jax)
    assert jax.tree.structure(found) == jax.tree.structure(expected)
    assert_close(found, expected)
