//! A transform of a known length as matrix products, one for each factor of the length.

use std::f64::consts::FRAC_PI_2;

use num_complex::Complex64;

use crate::element::ElementType::F32;
use crate::program::Wire;
use crate::shape::Size;
use crate::tensor::Tensor;

/// The error of a product grows with its length, and a longer one would pass the stated bound.
const LARGEST_FACTOR: usize = 48;
/// The model stores about four numbers for each item of the length.
const LONGEST: usize = 1 << 20;

/// The factors of a length, which are few and alike. `None` if it has none that serve.
pub(super) fn factors(mut length: usize) -> Option<Vec<usize>> {
    (1..=LONGEST).contains(&length).then_some(())?;
    let mut factors = Vec::new();
    while length > LARGEST_FACTOR {
        let ideal = length.isqrt().min(LARGEST_FACTOR);
        let divisors = (2..=LARGEST_FACTOR).filter(|&divisor| length.is_multiple_of(divisor));
        let factor = divisors.min_by_key(|divisor| divisor.abs_diff(ideal))?;
        factors.push(factor);
        length /= factor;
    }
    factors.push(length);
    Some(factors)
}

/// Transforms an axis whose length is the product of `factors`.
///
/// In between, the real parts of a signal come before its imaginary ones: the runtime transposes
/// single numbers several times as fast as pairs.
pub(super) fn transform<'b>(x: Wire<'b>, axis: usize, factors: &[usize]) -> Wire<'b> {
    let last = x.dims().len() - 1;
    let planes = x.transpose((0..=last).filter(|&own| own != axis).chain([axis]));
    of_planes(planes, factors).transpose((0..axis).chain([last]).chain(axis..last))
}

/// Cooley and Tukey's step, on an array whose last two axes are the parts and the items.
fn of_planes<'b>(x: Wire<'b>, factors: &[usize]) -> Wire<'b> {
    let batch = x.dims().len() - 2;
    let parts = if x.dims()[batch].is(1) { 1 } else { 2 };
    let (factor, rest) = (factors[0], factors[1..].iter().product());
    let regrouped = |x: Wire<'b>, sizes: &[usize]| {
        // A size of 0 copies that of the operand.
        let sizes = sizes.iter().map(|&size| size as i64);
        let numbers = (0..batch).map(|_| 0).chain(sizes.clone());
        let dims = x.dims().spliced(batch..x.dims().len(), sizes.map(Size::from));
        x.node("Reshape").with([x.builder.numbers(numbers)]).shaped(Some(dims)).emit()
    };
    let swapped = |x: Wire<'b>| x.transpose((0..batch).chain([batch + 1, batch]));
    // The frequency and the part of a column, in the order that the next step wants.
    let place = |column: usize| {
        if rest == 1 { (column % factor, column / factor) } else { (column / 2, column % 2) }
    };
    // The short transforms of some rows, times `scale`.
    let product = |rows: Wire<'b>, scale: Complex64| {
        let matrix = table(x, [parts * factor, 2 * factor], |row, column| {
            let unit = Complex64::I.powu((row / factor) as u32);
            let (frequency, part) = place(column);
            let entry = scale * unit * root(row % factor * frequency, factor);
            [entry.re, entry.im][part]
        });
        let dims = rows.dims().with(rows.dims().len() - 1, 2 * factor as i64);
        rows.node("MatMul").with([matrix]).shaped(Some(dims)).emit()
    };
    if rest == 1 {
        return regrouped(product(regrouped(x, &[parts * factor]), Complex64::ONE), &[2, factor]);
    }
    let rows = swapped(regrouped(x, &[parts * factor, rest]));
    // A second product gives the first times i more cheaply than a swap of the parts would.
    let turned = |scale, part: fn(Complex64) -> f64| {
        let twiddle = |row, column| part(root(row * place(column).0, factor * rest));
        product(rows, scale).zip("Mul", table(x, [rest, 2 * factor], twiddle))
    };
    let twiddled = turned(Complex64::ONE, |z| z.re).zip("Add", turned(Complex64::I, |z| z.im));
    let spectra = of_planes(regrouped(swapped(twiddled), &[factor, 2, rest]), &factors[1..]);
    regrouped(swapped(regrouped(spectra, &[factor, 2 * rest])), &[2, rest * factor])
}

/// A constant matrix in the type of `like`.
fn table<'b>(like: Wire<'b>, shape: [usize; 2], entry: impl Fn(usize, usize) -> f64) -> Wire<'b> {
    let entries = (0..shape[0] * shape[1]).map(|place| entry(place / shape[1], place % shape[1]));
    like.builder.literal(match like.element() {
        F32 => Tensor::new(&shape, entries.map(|entry| entry as f32).collect()),
        _ => Tensor::new(&shape, entries.collect()),
    })
}

/// `exp(-2πi power / length)`. Whole quarters of the turn are taken out in integers, so it is exact
/// on the axes.
fn root(power: usize, length: usize) -> Complex64 {
    let quarters = (4 * power + length / 2) / length;
    let remainder = (quarters * length) as f64 - (4 * power) as f64;
    (-Complex64::I).powu(quarters as u32 % 4)
        * Complex64::cis(FRAC_PI_2 * remainder / length as f64)
}
