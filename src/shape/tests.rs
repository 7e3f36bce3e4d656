//! The algebra against plain integers.

use fastrand::Rng;

use super::{Formulas, Size};

/// Real sizes of `M` and `N`.
const POINTS: [i64; 7] = [0, 1, 2, 3, 4, 7, 12];

/// An expression, and its value as integer arithmetic gives it at every pair of points.
fn expression(rng: &mut Rng, depth: usize) -> (Size, Vec<i64>) {
    let pairs = || POINTS.into_iter().flat_map(|m| POINTS.map(|n| [m, n]));
    if depth == 0 {
        let (choice, number) = (rng.usize(..5), rng.i64(-4..6));
        let size = ["M", "N", "N"].get(choice).map_or(number.into(), |&n| Size::named(n.into()));
        let value = |[m, n]: [i64; 2]| *[m, n, n].get(choice).unwrap_or(&number);
        return (size, pairs().map(value).collect());
    }
    let other_depth = rng.usize(..depth);
    let ((a, left), (b, right)) = (expression(rng, depth - 1), expression(rng, other_depth));
    let divisor = rng.i64(1..5);
    let (size, operation): (_, &dyn Fn(i64, i64) -> i64) = match rng.u8(..6) {
        0 => (a + b, &|a, b| a + b),
        1 => (a - b, &|a, b| a - b),
        2 => (a * b, &|a, b| a * b),
        3 => (a.greater(&b), &i64::max),
        4 => (a.lesser(&b), &i64::min),
        _ => (a.floor_divided(divisor), &|a, _| a.div_euclid(divisor)),
    };
    (size, left.into_iter().zip(right).map(|(a, b)| operation(a, b)).collect())
}

#[test]
fn expressions_have_the_values_and_signs_of_integers() {
    let mut described = 0;
    for seed in 0..3000 {
        let (size, values) = expression(&mut Rng::with_seed(seed), 1 + seed as usize % 4);
        if size == Size::Unknown {
            continue;
        }
        described += 1;
        let at = |m, n| size.at(&|name| if name == Some("M") { m } else { n });
        let found: Vec<_> = POINTS.into_iter().flat_map(|m| POINTS.map(|n| at(m, n))).collect();
        assert_eq!(found, values, "{size}, seed {seed}");
        assert!(!size.is_natural() || values.iter().all(|&value| value >= 0), "{size}");
        assert!(size.may_be_zero() || !values.contains(&0), "{size}");
    }
    assert!(described > 2700, "only {described} expressions are described");
}

#[test]
fn formulas_read_as_one_would_write_them() {
    let (n, other) = (Size::named("N".into()), Size::named("batch size".into()));
    for (size, text) in [
        (&n + &n, "2*N"),
        ((&n - 1).positive(), "max(N - 1, 0)"),
        (((&n - 1).positive() - 2).positive(), "max(N - 3, 0)"),
        (Size::of(3).lesser(&n), "min(N, 3)"),
        ((&n + 1).floor_divided(2), "(N + 1)//2"),
        (n.floor_divided(2) * 3 - 1, "3*(N//2) - 1"),
        ((&n * &other * 6).divided(&(&n * 2)), "3*(batch size)"),
        (Size::fresh().broadcast(&n).unwrap() + 1, "broadcast(?1, N) + 1"),
    ] {
        assert_eq!(Formulas::default().size(&size), text);
    }
}

#[test]
fn an_expression_that_grows_is_given_up() {
    let named = |number: usize| Size::named(format!("n{number}").into());
    assert!((0..100).map(named).fold(Size::ZERO, |sum, size| sum + size) == Size::Unknown);
}
