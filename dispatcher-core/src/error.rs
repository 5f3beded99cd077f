//! The one error type of this crate.

/// The result of a call that can be refused.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// An argument is outside its range.
    InvalidArgument,
    /// There is no executor to place a job on, and the backlog has no room.
    NoExecutor,
    /// The executors and the backlog have too little room.
    QueueFull,
    /// The executor is not registered, or is draining.
    UnknownExecutor,
    /// The ID is taken, or another dispatcher holds the executor.
    DuplicateExecutor,
    /// The lease has already ended.
    StaleLease,
    /// The dispatcher is closed.
    Closed,
    /// The journal could not be opened or written.
    Journal,
}

/// A refusal. The state is as it was, and the message names the cause and the way out.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.1)]
pub struct Error(Box<(ErrorKind, String)>); // Boxed, so that results fit in registers.

impl Error {
    /// An error of `kind` that displays as `message`.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new((kind, message.into())))
    }

    /// Which kind of refusal this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }
}

/// `Err` of the given [`ErrorKind`], with a formatted message.
macro_rules! refuse {
    ($kind:ident, $($message:tt)+) => {
        Err($crate::Error::new($crate::ErrorKind::$kind, format!($($message)+)))
    };
}
pub(crate) use refuse;
