//! A worker process's loop.

use std::os::fd::RawFd;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::{PyBrokenPipeError, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use super::memory::SharedMemory;
use super::pipe::{self, Gone, PILOT, Pipe, Tag, WORKER};
use super::progress::Progress;
use super::shelf::Board;
use super::system;
use crate::daemons::detach;
use crate::pool::codec::{self, Codec};
use crate::pool::forks::Birthplace;
use crate::pool::line::Line;
use crate::pool::packet::Packet;
use crate::pool::task::Parcel;

/// Follows a result when the worker has claimed nothing, and waits for its pilot.
pub(super) const NO_CLAIM: u64 = u64::MAX;

impl From<Gone> for PyErr {
    fn from(_: Gone) -> Self {
        PyBrokenPipeError::new_err("this worker has lost its pool")
    }
}

/// Lets the job's other threads run, and then the signal handlers. One that raises ends the worker.
fn pause(step: &mut (dyn FnMut() + Send)) -> bool {
    Python::attach(|py| {
        detach(py, step);
        py.check_signals().is_ok()
    })
}

/// A worker process's end of its pool.
#[pyclass(frozen, module = "job_dispatcher._native")]
pub(crate) struct Worker {
    /// Not a leaf lock: it is held while waiting, and so taken with `lock_py_attached`.
    pipe: Mutex<Pipe>,
    progress: Progress,
    board: Board,
    number: u32,
    birthplace: Birthplace,
}

impl Worker {
    #[inline]
    fn pipe(&self, py: Python<'_>) -> MutexGuard<'_, Pipe> {
        (self.pipe.lock_py_attached(py)).unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs one job, and packs its outcome.
    #[inline]
    fn attempt(
        this: &Bound<'_, Self>,
        codec: &Arc<Codec>,
        (tag, call): (Tag, Packet),
        run: u64,
    ) -> PyResult<(Tag, Packet)> {
        let py = this.py();
        let failed = |error, is_final| Ok((Tag::Error, codec.pack_error(py, error, is_final)?));
        let (function, mut args, kwargs) = match codec::unpack_call(py, &call) {
            Ok(call) => call,
            Err(error) => return failed(error, true),
        };
        drop(call);
        if tag == Tag::JobWithLine {
            let (worker, codec) = (this.clone().unbind(), codec.clone());
            args = Line::before(&args, move |ask| worker.get().request(&codec, run, ask))?;
        }
        match function
            .call(args, kwargs.as_ref())
            .map(|value| codec.pack(&value))
        {
            Ok(Ok(value)) => Ok((Tag::Value, value)),
            Ok(Err(error)) => failed(error, true),
            Err(error) => failed(error, false),
        }
    }

    fn request<'py>(
        &self,
        codec: &Codec,
        run: u64,
        request: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = request.py();
        let check_running = || match self.birthplace.is_here() && self.progress.is_running(run) {
            true => Ok(()),
            false => Err(PyRuntimeError::new_err("this attempt at the job has ended")),
        };
        let request = codec.pack(request)?;
        // Also before the lock, which an idle worker holds.
        check_running()?;
        let mut pipe = self.pipe(py);
        check_running()?;
        let answered = pipe
            .send(Tag::Request, &request)
            .and_then(|()| pipe.receive());
        // Cut off halfway, the pipe cannot be used again.
        let (tag, answer) = answered.unwrap_or_else(|Gone| system::exit_now());
        drop(pipe);
        match tag {
            Tag::Value => codec::unpack(py, &answer),
            _ => Err(Parcel::Packed(answer).error(py).0),
        }
    }
}

#[pymethods]
impl Worker {
    /// It takes over `bell`, and maps the two files.
    #[new]
    fn new(number: u32, shelf: RawFd, pipe: RawFd, bell: RawFd) -> PyResult<Self> {
        let bells = vec![system::adopt_socket(bell)];
        let memory = Arc::new(SharedMemory::map(pipe, pipe::FILE_SIZE)?);
        Ok(Self {
            pipe: Mutex::new(Pipe::new(memory.clone(), [WORKER, PILOT], bells, pause)?),
            progress: Progress(memory),
            board: Board::open(shelf)?,
            number,
            birthplace: Birthplace::here(),
        })
    }

    /// Tells the pool why this worker cannot start.
    fn refuse(&self, encoder: Bound<'_, PyAny>, error: Bound<'_, PyAny>) -> PyResult<()> {
        let py = error.py();
        let error = Codec::new(encoder).pack_error(py, PyErr::from_value(error), true)?;
        Ok(self.pipe(py).send(Tag::Error, &error)?)
    }

    /// Runs jobs until the pool says to stop.
    fn serve(this: &Bound<'_, Self>, encoder: Bound<'_, PyAny>) -> PyResult<()> {
        let (py, worker, codec) = (this.py(), this.get(), Arc::new(Codec::new(encoder)));
        let progress = &worker.progress;
        // A worker that may take no further step is about to be killed, with its children.
        let step = |is_allowed: bool| {
            if !is_allowed {
                loop {
                    std::thread::park();
                }
            }
        };
        worker.pipe(py).send(Tag::Ready, &[])?;
        let mut claimed = None;
        for run in 0.. {
            let job = match claimed.take() {
                Some(job) => {
                    step(progress.begin(run));
                    job
                }
                None => {
                    let mut pipe = worker.pipe(py);
                    let (tag, len) = pipe.receive_header()?;
                    if tag == Tag::Stop {
                        break;
                    }
                    // Before the body: if receiving it kills workers, that is the job's doing.
                    step(progress.begin(run));
                    (tag, pipe.receive_body(len)?)
                }
            };
            let (tag, outcome) = Self::attempt(this, &codec, job, run)?;
            if !worker.birthplace.is_here() {
                // The job forked, and this is the child.
                py.import("os")?.call_method1("_exit", (0,))?;
            }
            let mut pipe = worker.pipe(py);
            pipe.stage(tag, &outcome)?;
            pipe.reserve_word()?;
            step(progress.end(run));
            let may_claim = || run + 1 < progress.allowance().load(SeqCst);
            let claim = worker.board.claim(worker.number, may_claim);
            pipe.write_word(claim.as_ref().map_or(NO_CLAIM, |claim| claim.0))?;
            pipe.flush();
            claimed = claim.map(|(_, tag, call)| (tag, call));
        }
        Ok(())
    }
}
