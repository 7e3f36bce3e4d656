"""Fits the polynomials of the special functions, and prints src/special/fits.rs.

Each interpolates a smooth function at Chebyshev points, in a variable from -1 to 1.
"""

from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 60
#: At the ends themselves, some functions have only a limit.
END = 1 - mp.mpf("1e-12")

Function = Callable[[mp.mpf], mp.mpf]


def scaled_erfc(t: mp.mpf) -> mp.mpf:
    u = (t + 1) / 2
    x = 4 * u / (1 - u)
    return ((1 + 2 * x) * mp.erfc(x) * mp.exp(x * x) - 1) / u


def erfinv_over_argument(w: mp.mpf) -> mp.mpf:
    y = mp.sqrt(-mp.expm1(-w))
    log_rest = -w - mp.log1p(y)
    return mp.findroot(lambda x: mp.log(mp.erfc(x)) - log_rest, mp.sqrt(w)) / y


def erfinv_tail(log_w: mp.mpf) -> mp.mpf:
    w = mp.exp(log_w)
    return erfinv_over_argument(w) / mp.sqrt(w)


def gammaln_without_zeros(t: mp.mpf) -> mp.mpf:
    x = 3 * (2 + t) / (2 - t)
    return mp.loggamma(x) / ((x - 1) * (x - 2))


FITS: list[tuple[str, str, Function, int]] = [
    (
        "ERFC",
        "`((1 + 2x) erfc(x) exp(x²) - 1) / u` in `2u - 1`, where `u = x / (x + 4)` and `x ≥ 0`.",
        scaled_erfc,
        25,
    ),
    (
        "ERFINV_CENTRE",
        "`erfinv(y) / y` in `w / 3 - 1`, where `w = -log(1 - y²)` is at most 6.",
        lambda t: erfinv_over_argument(3 * (t + 1)),
        24,
    ),
    (
        "ERFINV_TAIL",
        "`erfinv(y) / (y √w)` in `log(w) - 2.75`, for `w` from 6 to 40.",
        lambda t: erfinv_tail(t + 2.75),
        30,
    ),
    (
        "ERFINV_FAR_TAIL",
        "The same in `(log(w) - 5.125) / 1.5`, for `w` from 40 to 750, beyond the least float64.",
        lambda t: erfinv_tail(1.5 * t + 5.125),
        18,
    ),
    (
        "GAMMALN",
        "`gammaln(x) / ((x - 1)(x - 2))` in `2 (x - 3) / (x + 3)`, for `x` from 1 to 9.",
        gammaln_without_zeros,
        28,
    ),
]


def main() -> None:
    print("//! Coefficients from the highest power down, as `scripts/fit_special.py` prints them.")
    for name, meaning, function, count in FITS:
        print(f"\n/// {meaning}\npub(super) const {name}: [f64; {count}] = [")
        for coefficient in reversed(mp.chebyfit(function, [-END, END], count, asc=True)):
            print(f"    {float(coefficient)!r},")
        print("];")


if __name__ == "__main__":
    main()
