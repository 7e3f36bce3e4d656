//! The numerical methods, on finite matrices in float64.
//!
//! A loop's body is the same at every step, so it works on whole matrices and masks what the step
//! leaves alone. All matrices of a stack advance together, and one that has converged stays as it is.

pub(super) mod balance;
pub(super) mod eigenvectors;
pub(super) mod elimination;
mod givens;
pub(super) mod householder;
pub(super) mod jacobi;
pub(super) mod schur;
