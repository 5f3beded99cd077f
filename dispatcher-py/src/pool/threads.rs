//! The back end whose worker is the pilot thread itself.

use std::time::{Duration, Instant};

use dispatcher_core::pool::{Exit, Failure, Next, Post, Run};
use pyo3::prelude::*;
use pyo3::types::{PyFunction, PyTuple};

use super::backend::PyBackend;
use super::line::Line;
use super::task::{Call, Parcel, PyTask};
use crate::daemons::detach;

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
                    let is_python = is_python(py, &run.task.call);
                    post.finish(run, outcome);
                    if is_python || turn_began.elapsed() < GIL_TURN {
                        continue;
                    }
                    detach(py, || ());
                }
                Next::Idle => detach(py, || post.wait(None)),
                Next::Leave => return Exit::Left,
            }
            turn_began = Instant::now();
        }
    })
}

#[inline]
fn call(py: Python<'_>, run: &Run<PyTask>) -> PyResult<Py<PyAny>> {
    let (function, mut args, kwargs) = match (&run.task.call, run.task.has_line) {
        (Call::Short(function, [None, _]), false) => return function.call0(py),
        (Call::Short(function, [Some(a), None]), false) => return function.call1(py, (a,)),
        (Call::Short(function, [Some(a), Some(b)]), false) => return function.call1(py, (a, b)),
        (Call::Short(function, args), true) => {
            let args: Vec<_> = args.iter().flatten().collect();
            (function, PyTuple::new(py, args)?, None)
        }
        (
            Call::Live {
                function,
                args,
                kwargs,
            },
            _,
        ) => (function, args.bind(py).clone(), kwargs.as_ref()),
        _ => unreachable!("a thread pool packs no calls"),
    };
    if run.task.has_line {
        let (recipient, attempt) = (run.task.recipient.clone(), run.attempt);
        args = Line::before(&args, move |ask| recipient.answer(attempt, ask))?;
    }
    function.call(py, args, kwargs.map(|kwargs| kwargs.bind(py)))
}

/// Whether the interpreter will see to it that other threads get their turn.
#[inline]
fn is_python(py: Python<'_>, call: &Call) -> bool {
    matches!(call, Call::Short(function, _) | Call::Live { function, .. }
        if function.bind(py).is_exact_instance_of::<PyFunction>())
}
