//! Where a job's outcome lands. The job fills it without the GIL, and one future reads it.

use std::sync::{Arc, Mutex, MutexGuard};

use dispatcher_core::pool::{Claim, Failure, Outcome, Signal};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use super::engine::Home;
use super::future::FutureBase;
use super::lock;
use super::task::{Parcel, PyTask, Recipient, exception};

/// How a future ended.
pub(crate) enum Ending {
    Value(Py<PyAny>),
    Error(Py<PyAny>),
    Cancelled,
}

impl Ending {
    fn clone_ref(&self, py: Python<'_>) -> Self {
        match self {
            Self::Value(value) => Self::Value(value.clone_ref(py)),
            Self::Error(error) => Self::Error(error.clone_ref(py)),
            Self::Cancelled => Self::Cancelled,
        }
    }
}

#[derive(Default)]
pub(super) enum Content {
    #[default]
    Pending,
    /// Not yet made into Python objects.
    Packed(Parcel),
    Failed(Arc<Failure<Parcel>>),
    Ended(Ending),
}

/// Those who are told when a future ends. Most futures have none.
#[derive(Default)]
pub(super) struct Audience {
    /// Keeps the future alive until the relay has announced it.
    pub listener: Option<Py<FutureBase>>,
    pub callbacks: Vec<Py<PyAny>>,
    pub waiters: Vec<Py<PyAny>>,
    /// Threads inside `with future._condition`, for whom `_state` stands still.
    pub holders: u32,
    /// `_state` is final, and the waiters of that moment have been told.
    pub is_told: bool,
}

#[derive(Default)]
pub(super) struct Inner {
    pub content: Content,
    pub audience: Option<Box<Audience>>,
}

impl Inner {
    pub fn is_pending(&self) -> bool {
        matches!(self.content, Content::Pending)
    }

    pub fn audience(&mut self) -> &mut Audience {
        self.audience.get_or_insert_default()
    }
}

#[derive(Default)]
pub(crate) struct Slot {
    inner: Mutex<Inner>,
    pub done: Signal,
}

impl Slot {
    #[inline]
    pub(super) fn lock(&self) -> MutexGuard<'_, Inner> {
        lock(&self.inner)
    }

    /// Ends the future. It must be pending. This needs no GIL, and runs no callback itself.
    #[inline]
    pub fn fill(&self, outcome: Outcome<PyTask>) {
        let content = match outcome {
            Ok(Parcel::Live(value)) => Content::Ended(Ending::Value(value)),
            Ok(packed) => Content::Packed(packed),
            Err(Failure::Error(Parcel::Live(error))) => Content::Ended(Ending::Error(error)),
            Err(Failure::Cancelled) => Content::Ended(Ending::Cancelled),
            Err(failure) => Content::Failed(Arc::new(failure)),
        };
        let mut inner = self.lock();
        inner.content = content;
        let listener = inner.audience.as_mut().and_then(|a| a.listener.take());
        // Under the lock, so that whoever finds the content finds the future done.
        self.done.raise();
        drop(inner);
        if let Some(future) = listener {
            FutureBase::post(future);
        }
    }

    pub fn fail(&self, py: Python<'_>, error: PyErr) {
        self.fill(Err(Failure::Error(Parcel::of_error(py, error))));
    }

    /// How the future ended, which it must have. What cannot be unpickled ends it with the reason.
    #[inline]
    pub fn ending(&self, py: Python<'_>) -> PyResult<Ending> {
        let inner = self.lock();
        let unpacked = match &inner.content {
            Content::Pending => unreachable!("only a future that is done is read"),
            Content::Ended(ending) => return Ok(ending.clone_ref(py)),
            Content::Packed(parcel) => {
                let parcel = parcel.clone_ref(py);
                drop(inner);
                match parcel.value(py) {
                    // Ctrl-C is the reader's, and not the job's.
                    Err(error) if error.is_instance_of::<PyKeyboardInterrupt>(py) => {
                        return Err(error);
                    }
                    value => value,
                }
            }
            Content::Failed(failure) => {
                let failure = failure.clone();
                drop(inner);
                Err(exception(py, &failure))
            }
        };
        let mut spare = Content::Ended(match unpacked {
            Ok(value) => Ending::Value(value.unbind()),
            Err(error) => Ending::Error(error.into_value(py).into_any()),
        });
        // If two threads unpack at once, both get the first one's object.
        let mut inner = self.lock();
        if !matches!(inner.content, Content::Ended(_)) {
            std::mem::swap(&mut inner.content, &mut spare);
        }
        let Content::Ended(ending) = &inner.content else {
            unreachable!("it was just stored")
        };
        let ending = ending.clone_ref(py);
        drop(inner);
        Ok(ending)
    }
}

impl Recipient for Slot {
    #[inline]
    fn settle(self: Arc<Self>, outcome: Outcome<PyTask>) {
        self.fill(outcome);
    }
}

/// A slot that is filled only once its value is in the journal.
pub(super) struct KeyedSlot {
    pub slot: Arc<Slot>,
    pub home: Arc<Home>,
    pub claim: Mutex<Option<Claim<Arc<Py<FutureBase>>>>>,
}

impl Recipient for KeyedSlot {
    fn settle(self: Arc<Self>, outcome: Outcome<PyTask>) {
        let claim = lock(&self.claim).take().expect("a job settles once");
        let slot = self.slot.clone();
        let packed = outcome.and_then(|value| match self.home.stored_form(&value) {
            Ok(bytes) => Ok((bytes, value)),
            Err(error) => Err(Failure::Error(error)),
        });
        let (bytes, value) = match packed {
            Ok(packed) => packed,
            Err(failure) => {
                drop(claim);
                return slot.fill(Err(failure));
            }
        };
        claim.store(bytes, move |written| match written {
            Ok(()) => slot.fill(Ok(value)),
            Err(error) => slot.fill(Err(Failure::Error(Parcel::Refusal(error)))),
        });
    }
}
