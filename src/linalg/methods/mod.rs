//! The numerical methods, in float64. All but elimination take finite matrices.
//!
//! A loop's body is the same at every step, so it works on whole matrices or blocks, and masks what
//! the step leaves alone. All matrices of a stack advance together, and one that has converged stays
//! as it is.

pub(super) mod balance;
pub(super) mod cholesky;
pub(super) mod eigenvectors;
mod givens;
pub(super) mod householder;
pub(super) mod jacobi;
pub(super) mod lu;
pub(super) mod schur;
pub(super) mod small;
pub(super) mod svd;
pub(super) mod tridiagonal;
