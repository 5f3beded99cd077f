//! The back end whose workers are Ray actors. `_pool/ray_actor.py` makes the calls to Ray.

use std::sync::Arc;
use std::time::{Duration, Instant};

use dispatcher_core::pool::{Exit, Failure, Link, Next, Outcome, Post, Run};
use pyo3::exceptions::PyConnectionError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::backend::PyBackend;
use super::codec::Codec;
use super::line::Line;
use super::task::{Call, Parcel, PyTask};
use crate::daemons::detach;

/// Ray reports a death only as the answer to a call, so an idle actor is called this often.
const PULSE: Duration = Duration::from_millis(500);
/// Nor does Ray say whether a dead actor had begun a call. So one that has been idle for this long
/// must answer before it gets a job, which adds a twentieth or so to that time.
const STALE: Duration = Duration::from_millis(20);

struct ActorLink(Py<PyAny>);

impl Link for ActorLink {
    fn kill(&self) {
        Python::attach(|py| tell(self.0.bind(py), "kill"));
    }
}

fn tell(actor: &Bound<'_, PyAny>, method: &str) {
    if let Err(error) = actor.call_method0(method) {
        error.write_unraisable(actor.py(), Some(actor));
    }
}

/// `launcher` is called with the executor's ID, and gives an `Actor`.
pub(super) fn serve(
    post: &mut Post<PyBackend>,
    launcher: &Py<PyAny>,
    codec: &Codec,
) -> Exit<PyTask> {
    Python::attach(|py| {
        let not_started = |error: PyErr| Exit::NotStarted {
            was_killed: error.is_instance_of::<PyConnectionError>(py),
            cause: Parcel::of_error(py, error),
        };
        let actor = match launcher.bind(py).call1((post.executor().as_str(),)) {
            Ok(actor) => actor,
            Err(error) => return not_started(error),
        };
        post.connect(Arc::new(ActorLink(actor.clone().unbind())));
        let exit = start(post, &actor, codec).unwrap_or_else(|error| Some(not_started(error)));
        let exit = exit.unwrap_or_else(|| work(post, &actor, codec));
        tell(&actor, "bury");
        exit
    })
}

/// `None` once the actor is placed and its initializer has run.
fn start(
    post: &Post<PyBackend>,
    actor: &Bound<'_, PyAny>,
    codec: &Codec,
) -> PyResult<Option<Exit<PyTask>>> {
    while !actor.call_method0("is_placed")?.is_truthy()? {
        if !post.is_wanted() {
            return Ok(Some(Exit::Left));
        }
    }
    let (_, error) = reply(actor.call_method0("initialize")?, codec)?;
    let was_killed = false;
    Ok(error.map(|cause| Exit::NotStarted { cause, was_killed }))
}

/// Feeds the actor until it is told to leave, or dies.
fn work(post: &mut Post<PyBackend>, actor: &Bound<'_, PyAny>, codec: &Codec) -> Exit<PyTask> {
    let py = actor.py();
    let check = || actor.call_method0(intern!(py, "check"));
    let died = |error: PyErr, run, had_begun| Exit::Died {
        how: error.value(py).to_string(),
        run,
        had_begun,
    };
    post.ready();
    let mut idle_since = None;
    loop {
        match post.next() {
            Next::Run(run) => {
                let idle = idle_since.take().map(|since: Instant| since.elapsed());
                if idle > Some(STALE)
                    && let Err(error) = check()
                {
                    return died(error, Some(run), false);
                }
                match attempt(actor, &run, codec) {
                    Ok(outcome) => post.finish(run, outcome),
                    Err(error) => return died(error, Some(run), true),
                }
            }
            Next::Idle => {
                idle_since.get_or_insert_with(Instant::now);
                detach(py, || post.wait(Some(PULSE)));
                if !post.has_news()
                    && let Err(error) = check()
                {
                    return died(error, None, false);
                }
            }
            Next::Leave => return Exit::Left,
        }
    }
}

/// An error means that the actor is lost.
fn attempt(
    actor: &Bound<'_, PyAny>,
    run: &Run<PyTask>,
    codec: &Codec,
) -> PyResult<Outcome<PyTask>> {
    let py = actor.py();
    let Call::Sealed(call) = &run.task.call else {
        unreachable!("a Ray pool seals every call")
    };
    let answer = if run.task.has_line {
        let (recipient, attempt) = (run.task.recipient.clone(), run.attempt);
        let args = PyTuple::new(py, [call])?;
        let args = Line::before(&args, move |ask| recipient.answer(attempt, ask))?;
        actor.call_method1(intern!(py, "run_with_line"), args)?
    } else {
        actor.call_method1(intern!(py, "run"), (call,))?
    };
    let (value, error) = reply(answer, codec)?;
    Ok(error.map_or(Ok(value), |error| Err(Failure::Error(error))))
}

/// An `Actor`'s pair of a value and, in place of None, an error as `Encoder.wrap_error` gives it.
fn reply(pair: Bound<'_, PyAny>, codec: &Codec) -> PyResult<(Parcel, Option<Parcel>)> {
    let (value, error): (Py<PyAny>, Option<Bound<'_, PyAny>>) = pair.extract()?;
    let error = error.map(|error| codec.pack(&error)).transpose()?;
    Ok((Parcel::Live(value), error.map(Parcel::Packed)))
}
