//! The library's one error type.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

/// The result of any fallible function of this library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an [`Error`], for callers that handle some failures and not others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Shapes or ranks do not fit the function or each other.
    Shape,
    /// An axis is out of range or repeated.
    Axis,
    /// An index is out of range or malformed.
    Index,
    /// The function does not accept a dtype, or two dtypes have no common one.
    DType,
    /// An argument has a value that the function cannot use.
    Value,
    /// A scalar does not fit the dtype that it has to take.
    Overflow,
    /// A lazy array was asked for something that only a value has.
    Lazy,
    /// An array was used outside of the branch or loop body that made it.
    Scope,
    /// The inputs, outputs or options of a build do not describe a model.
    Build,
    /// An array is too large to describe or to allocate.
    Memory,
    /// A model or a tensor is malformed, or uses something unsupported.
    Model,
    /// A file cannot be read or written.
    Io,
    /// No usable ONNX Runtime library is available.
    RuntimeUnavailable,
    /// ONNX Runtime refused a model or failed while running it.
    Runtime,
    /// A run was cancelled.
    Cancelled,
    /// A run exceeded its time limit.
    TimedOut,
}

/// A failure, with a message that names the function, its operands and the cause.
///
/// Where another library failed, its error is the [`source`](std::error::Error::source), for callers
/// that look into it. The message is whole without it.
///
/// ```
/// use std::error::Error;
/// use std::io;
///
/// let error = onnxarray::proto::ModelProto::load("no/such/model.onnx").unwrap_err();
/// let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
/// assert_eq!(cause.map(io::Error::kind), Some(io::ErrorKind::NotFound));
/// ```
#[derive(Clone)]
pub struct Error(Box<Failure>);

#[derive(Clone)]
struct Failure {
    kind: ErrorKind,
    message: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

// A source is only ever read, so a panic cannot leave it half changed.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}

impl Error {
    /// Makes an error, for code that extends the library, such as a custom dtype.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let error = Error::new(ErrorKind::DType, "metres and seconds cannot be added");
    /// assert_eq!(error.to_string(), "metres and seconds cannot be added");
    /// # Ok::<(), ox::Error>(())
    /// ```
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Failure { kind, message: message.into(), source: None }))
    }

    /// The class of this error.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let error = Error::new(ErrorKind::Value, "the step is zero");
    /// assert_eq!(error.kind(), ErrorKind::Value);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Puts what was being done, such as a call or a file's name, before the cause.
    pub(crate) fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {self}");
        self
    }

    pub(crate) fn caused_by(
        mut self,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

// `main` and `unwrap` print this form, so it stays readable.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} error: {self}", self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

/// Makes an [`Error`] of a kind from a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns an [`Error`] of a kind unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            return Err($crate::error::error!($($error)+));
        }
    };
}

pub(crate) use {ensure, error};
