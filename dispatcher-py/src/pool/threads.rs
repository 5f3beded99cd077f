//! The back end whose worker is the pilot thread itself.

use std::time::{Duration, Instant};

use dispatcher_core::pool::{Exit, Failure, Next, Post, Run};
use pyo3::prelude::*;

use super::backend::PyBackend;
use super::line::Line;
use super::task::{Call, Parcel, PyTask};

/// A worker keeps the GIL from one job to the next, since passing it on costs more than a small
/// job. Only Python code gives it up on request, so jobs written in C are made to after this long.
const GIL_TURN: Duration = Duration::from_millis(5);

/// `start` is called with the executor's ID, and runs the initializer.
pub(super) fn serve(post: &mut Post<PyBackend>, start: &Py<PyAny>) -> Exit<PyTask> {
    Python::attach(|py| {
        if let Err(error) = start.call1(py, (post.executor().as_str(),)) {
            let (cause, was_killed) = (Parcel::of_error(py, error), false);
            return Exit::NotStarted { cause, was_killed };
        }
        post.ready();
        let mut turn_began = Instant::now();
        loop {
            match post.next() {
                Next::Run(run) => {
                    let outcome = match call(py, &run) {
                        Ok(value) => Ok(Parcel::Live(value)),
                        Err(error) => Err(Failure::Error(Parcel::of_error(py, error))),
                    };
                    post.finish(run, outcome);
                    if turn_began.elapsed() < GIL_TURN {
                        continue;
                    }
                    py.detach(|| ());
                }
                Next::Idle => py.detach(|| post.wait(None)),
                Next::Leave => return Exit::Left,
            }
            turn_began = Instant::now();
        }
    })
}

#[inline]
fn call(py: Python<'_>, run: &Run<PyTask>) -> PyResult<Py<PyAny>> {
    let Call::Live {
        function,
        args,
        kwargs,
    } = &run.task.call
    else {
        unreachable!("a thread pool packs no calls")
    };
    let kwargs = kwargs.as_ref().map(|kwargs| kwargs.bind(py));
    if !run.task.has_line {
        return function.call(py, args.bind(py), kwargs);
    }
    let (recipient, attempt) = (run.task.recipient.clone(), run.attempt);
    let args = Line::before(args.bind(py), move |ask| recipient.answer(attempt, ask))?;
    function.call(py, args, kwargs)
}
