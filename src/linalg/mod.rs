//! The standard's linear algebra extension, in standard ONNX operators.
//!
//! A function takes a matrix, or a stack of them in its last two axes, and any size may be
//! symbolic or zero. Factorizations of all but the smallest matrices are loops, so a graph does not
//! grow with its matrices. They compute in float64 and round once to the operand's dtype; integers
//! and booleans give float64.
//!
//! A graph cannot raise an error for one matrix of a stack. So a matrix that holds a NaN or an
//! infinity, or that is singular or indefinite where it must not be, gives NaN, and the others of
//! its stack are unaffected.
//!
//! ```
//! use onnxarray::{self as ox, DType, linalg, shape};
//!
//! let a = ox::asarray([[2.0, 1.0], [4.0, 4.0]])?;
//! assert_eq!(linalg::solve(&a, &ox::asarray([4.0, 12.0])?)?.to_vec::<f64>()?, [1.0, 2.0]);
//!
//! let x = ox::argument(shape!["N", 3, 3], DType::FLOAT32)?;
//! assert_eq!(linalg::eigvalsh(&x)?.shape(), &shape!["N", 3]);
//! # Ok::<(), ox::Error>(())
//! ```

mod derivatives;
mod eigenvalues;
mod factors;
mod formula;
mod methods;
mod norms;
mod products;
mod singular_values;
mod stack;
mod systems;

pub use eigenvalues::{Eigen, eig, eigh, eigvals, eigvalsh};
pub use factors::{Qr, QrMode, Triangle, cholesky, qr};
pub use norms::{MatrixNorm, matrix_norm, vector_norm};
pub use products::{cross, diagonal, matrix_power, outer, trace};
pub use singular_values::{Svd, matrix_rank, pinv, svd, svdvals};
pub use systems::{SignedLogDet, det, inv, slogdet, solve};

pub use crate::functions::{matmul, matrix_transpose, tensordot, vecdot};
