//! Functions that the standard lacks, with the meaning that NumPy, SciPy or JAX gives them.
//!
//! A function that fails on some values, such as a negative item of [`bincount`], makes a model that
//! fails on them when it runs.

mod bins;
pub(crate) mod checks;
mod covariance;
mod einsum;
mod equation;
mod nan;
mod pad;
mod piecewise;
mod quantiles;
mod ranking;
mod segments;
mod special;
mod tree_sets;
mod trees;
mod windows;

pub use bins::{Histogram, bincount, digitize, histogram};
pub use covariance::{Covariance, cov};
pub use einsum::einsum;
pub use nan::{
    nan_to_num, nanargmax, nanargmin, nancumprod, nancumsum, nanmax, nanmean, nanmin, nanprod,
    nanstd, nansum, nanvar,
};
pub use pad::{Padding, pad};
pub use piecewise::{Outside, interp, select};
pub use quantiles::{QuantileMethod, median, nanmedian, nanquantile, quantile};
pub use ranking::{Top, one_hot, top_k};
pub use segments::{scatter_add, segment_max, segment_mean, segment_min, segment_sum};
pub use special::{erf, log_softmax, logsumexp, sigmoid, softmax};
pub use trees::{Split, TreeEnsemble, TreeNode};
pub use windows::{Overlap, convolve, polyval, sliding_window_view};
