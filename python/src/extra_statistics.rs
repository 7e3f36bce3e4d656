//! The statistics of `extra`: quantiles, reductions that skip NaN, bins, segments and covariance.

use onnxarray::extra::{Covariance, Histogram, QuantileMethod};

use crate::parameters::choice;
use crate::prelude::*;

macro_rules! reductions {
    ($($(#[$doc:meta])+ $name:ident;)+) => {$(
        $(#[$doc])+
        #[pyfunction]
        #[pyo3(signature = (x, /, axis=None, *, keepdims=false))]
        fn $name(x: Array, axis: Option<Axes>, keepdims: bool) -> PyResult<Array> {
            compute(&[&x], || ox::extra::$name(&x, Axes::reduce(axis, keepdims)))
        }
    )+};
}

reductions! {
    /// The median along axes.
    median;
    /// The first position of the greatest item along an axis, with NaN as `-inf`.
    nanargmax;
    /// The first position of the least item along an axis, with NaN as `inf`.
    nanargmin;
    /// The greatest item along axes that is not NaN.
    nanmax;
    /// The mean along axes of the items that are not NaN.
    nanmean;
    /// The median along axes of the items that are not NaN.
    nanmedian;
    /// The least item along axes that is not NaN.
    nanmin;
}

macro_rules! totals {
    ($($name:ident $running:ident $total:literal;)+) => {$(
        #[doc = concat!("The ", $total, " along axes of the items that are not NaN.")]
        #[pyfunction]
        #[pyo3(signature = (x, /, axis=None, dtype=None, *, keepdims=false))]
        fn $name(x: Array, axis: Option<Axes>, dtype: Option<DType>, keepdims: bool) -> PyResult<Array> {
            let options = Axes::reduce(axis, keepdims).dtype(DType::optional(dtype));
            compute(&[&x], || ox::extra::$name(&x, options))
        }

        #[doc = concat!("The running ", $total, " along an axis of the items that are not NaN.")]
        #[pyfunction]
        #[pyo3(signature = (x, /, axis=None, dtype=None))]
        fn $running(x: Array, axis: Option<Axes>, dtype: Option<DType>) -> PyResult<Array> {
            let options = ox::Cumulative::along(Axes::or_all(axis)).dtype(DType::optional(dtype));
            compute(&[&x], || ox::extra::$running(&x, options))
        }
    )+};
}

totals! {
    nanprod nancumprod "product";
    nansum nancumsum "sum";
}

macro_rules! spreads {
    ($($name:ident $spread:literal;)+) => {$(
        #[doc = concat!("The ", $spread, " along axes of the items that are not NaN.")]
        #[pyfunction]
        #[pyo3(signature = (x, /, axis=None, *, ddof=0.0, keepdims=false))]
        fn $name(x: Array, axis: Option<Axes>, ddof: f64, keepdims: bool) -> PyResult<Array> {
            compute(&[&x], || ox::extra::$name(&x, Axes::reduce(axis, keepdims).correction(ddof)))
        }
    )+};
}

spreads! {
    nanstd "standard deviation";
    nanvar "variance";
}

const METHODS: [(&str, QuantileMethod); 13] = [
    ("linear", QuantileMethod::Linear),
    ("lower", QuantileMethod::Lower),
    ("higher", QuantileMethod::Higher),
    ("nearest", QuantileMethod::Nearest),
    ("midpoint", QuantileMethod::Midpoint),
    ("inverted_cdf", QuantileMethod::InvertedCdf),
    ("averaged_inverted_cdf", QuantileMethod::AveragedInvertedCdf),
    ("closest_observation", QuantileMethod::ClosestObservation),
    ("interpolated_inverted_cdf", QuantileMethod::InterpolatedInvertedCdf),
    ("hazen", QuantileMethod::Hazen),
    ("weibull", QuantileMethod::Weibull),
    ("median_unbiased", QuantileMethod::MedianUnbiased),
    ("normal_unbiased", QuantileMethod::NormalUnbiased),
];

macro_rules! quantiles {
    ($($name:ident $items:literal;)+) => {$(
        #[doc = concat!("The quantiles `q` along axes of ", $items, ", by one of NumPy's methods.")]
        #[pyfunction]
        #[pyo3(signature = (x, /, q, axis=None, *, method="linear", keepdims=false))]
        fn $name(x: Array, q: Data, axis: Option<Axes>, method: &str, keepdims: bool) -> PyResult<Array> {
            let (method, axes) = (choice("method", method, &METHODS)?, Axes::reduce(axis, keepdims));
            compute(&[&x], || ox::extra::$name(&x, q.0.clamped(), axes, method))
        }
    )+};
}

quantiles! {
    nanquantile "the items that are not NaN";
    quantile "the items";
}

macro_rules! segments {
    ($($name:ident $result:literal;)+) => {$(
        #[doc = concat!("The ", $result, " of the rows of each segment. An id out of range is in none.")]
        #[pyfunction]
        #[pyo3(signature = (x, /, segment_ids, num_segments))]
        fn $name(x: Array, segment_ids: Data, num_segments: Operand) -> PyResult<Array> {
            let ids = segment_ids.0.into_array()?;
            compute(&[&x], || ox::extra::$name(&x, &ids, num_segments.clamped()))
        }
    )+};
}

segments! {
    segment_max "greatest";
    segment_mean "mean";
    segment_min "least";
    segment_sum "sum";
}

/// The bin of each item, given edges that ascend or descend.
#[pyfunction]
#[pyo3(signature = (x, /, bins, right=false))]
fn digitize(x: Array, bins: Data, right: bool) -> PyResult<Array> {
    let edges = bins.0.into_array()?;
    compute(&[&x, &edges], || ox::extra::digitize(&x, &edges, right))
}

/// How often each integer from 0 to the greatest occurs, or the sum of its weights.
#[pyfunction]
#[pyo3(signature = (x, /, weights=None, minlength=Operand::Scalar(0.into())))]
#[pyo3(text_signature = "(x, /, weights=None, minlength=0)")]
fn bincount(x: Array, weights: Option<Data>, minlength: Operand) -> PyResult<Array> {
    let weights = Data::optional(weights)?;
    compute(&[&x], || ox::extra::bincount(&x, weights.as_ref(), minlength.clamped()))
}

/// The number of items in each bin, and the edges. `bins` is their number or their edges.
#[pyfunction]
#[pyo3(signature = (x, /, bins=Data(Operand::Scalar(10.into())), range=None, density=None, weights=None))]
#[pyo3(text_signature = "(x, /, bins=10, range=None, density=None, weights=None)")]
fn histogram(
    x: Array,
    bins: Data,
    range: Option<[Operand; 2]>,
    density: Option<bool>,
    weights: Option<Data>,
) -> PyResult<(Array, Array)> {
    let mut options = Histogram::default();
    options.range = range.map(|[low, high]| (low.clamped(), high.clamped()));
    options.density = density.unwrap_or_default();
    options.weights = Data::optional(weights)?;
    compute(&[&x], || ox::extra::histogram(&x, bins.0.clamped(), &options))
}

/// The covariance matrix of the variables of `x` and `y`.
#[pyfunction]
#[pyo3(signature = (x, /, y=None, rowvar=true, bias=false, ddof=None, fweights=None, aweights=None))]
fn cov(
    x: Array,
    y: Option<Data>,
    rowvar: bool,
    bias: bool,
    ddof: Option<f64>,
    fweights: Option<Data>,
    aweights: Option<Data>,
) -> PyResult<Array> {
    let (y, mut options) = (Data::optional(y)?, Covariance::default());
    options.rowvar = rowvar;
    options.correction = ddof.unwrap_or(f64::from(!bias));
    options.fweights = Data::optional(fweights)?;
    options.aweights = Data::optional(aweights)?;
    compute(&[&x], || ox::extra::cov(&x, y.as_ref(), &options))
}

exports!(
    bincount,
    cov,
    digitize,
    histogram,
    median,
    nanargmax,
    nanargmin,
    nancumprod,
    nancumsum,
    nanmax,
    nanmean,
    nanmedian,
    nanmin,
    nanprod,
    nanquantile,
    nanstd,
    nansum,
    nanvar,
    quantile,
    segment_max,
    segment_mean,
    segment_min,
    segment_sum,
);
