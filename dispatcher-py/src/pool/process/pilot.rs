//! The pool's side of one worker process. It needs the GIL only to start and to bury the process.

use std::os::fd::RawFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use dispatcher_core::pool::{Exit, Failure, Link, Next, Post, Run};
use pyo3::exceptions::PyOSError;
use pyo3::intern;
use pyo3::prelude::*;
use rustix::process::Pid;

use super::memory::SharedMemory;
use super::pipe::{self, Gone, Need, PILOT, Pipe, Tag, WORKER};
use super::progress::Progress;
use super::system;
use super::worker::NO_CLAIM;
use crate::pool::backend::PyBackend;
use crate::pool::codec::{self, Codec};
use crate::pool::packet::Packet;
use crate::pool::task::{Call, Parcel, PyTask};

struct ProcessLink {
    progress: Progress,
    pilots_bell: UnixStream,
    pid: Pid,
    /// Its ID may since have gone to another process.
    is_buried: AtomicBool,
}

impl Link for ProcessLink {
    fn wake(&self) {
        PILOT.wake(&self.progress.0, Need::Bytes, &self.pilots_bell);
    }

    fn stop_claiming(&self) {
        self.progress.allowance().store(0, SeqCst);
    }

    fn doom(&self, run: u64) -> bool {
        self.progress.doom(run)
    }

    fn kill(&self) {
        if !self.is_buried.load(SeqCst) {
            system::kill_tree(self.pid);
        }
    }
}

struct Pilot<'a> {
    post: &'a mut Post<PyBackend>,
    codec: &'a Codec,
    pipe: Pipe,
    link: Arc<ProcessLink>,
    /// The job that the worker has, and how many it has finished before.
    run: Option<Run<PyTask>>,
    finished: u64,
}

/// `launcher` is a `_pool.processes.Launcher`.
pub(crate) fn serve(
    post: &mut Post<PyBackend>,
    launcher: &Py<PyAny>,
    codec: &Codec,
) -> Exit<PyTask> {
    let not_started = |cause, was_killed| Exit::NotStarted { cause, was_killed };
    let launched = Python::attach(|py| {
        launch(post, launcher.bind(py)).map_err(|error| Parcel::of_error(py, error))
    });
    let (child, pipe, link) = match launched {
        Ok(launched) => launched,
        Err(cause) => return not_started(cause, false),
    };
    link.progress.allowance().store(post.allowance(), SeqCst);
    post.connect(link.clone());
    let mut pilot = Pilot {
        post,
        codec,
        pipe,
        link,
        run: None,
        finished: 0,
    };

    let first = pilot.pipe.receive();
    let is_ready = matches!(first, Ok((Tag::Ready, _)));
    let has_left = is_ready && pilot.work().is_ok();
    if has_left {
        // It holds its end until it has exited.
        let _ = pilot.pipe.wait(Need::Bytes, &|| false);
    } else {
        pilot.link.kill();
    }
    pilot.link.is_buried.store(true, SeqCst);
    Python::attach(|py| {
        let buried = (child.into_bound(py).call_method0(intern!(py, "bury")))
            .and_then(|ending| ending.extract::<(String, bool)>());
        let (how, was_killed) = buried.unwrap_or_else(|error| (format!("died ({error})"), false));
        match first {
            _ if has_left => Exit::Left,
            _ if is_ready => Exit::Died {
                how,
                had_begun: pilot.run.is_some() && pilot.link.progress.has_begun(pilot.finished),
                run: pilot.run,
            },
            Ok((_, error)) => not_started(Parcel::Packed(error), false),
            Err(Gone) => {
                let error = PyOSError::new_err(format!("its process {how} while it was starting"));
                not_started(Parcel::of_error(py, error), was_killed)
            }
        }
    })
}

fn launch(
    post: &Post<PyBackend>,
    launcher: &Bound<'_, PyAny>,
) -> PyResult<(Py<PyAny>, Pipe, Arc<ProcessLink>)> {
    let py = launcher.py();
    let (pilots_bell, own_bell) = UnixStream::pair()?;
    pilots_bell.set_nonblocking(true)?;
    let child = launcher.call1((post.executor().as_str(), post.worker_number()))?;
    let (pid, file, bell): (i32, RawFd, RawFd) =
        child.getattr(intern!(py, "handles"))?.extract()?;
    let bells = vec![system::adopt_socket(bell), own_bell];
    let pid = Pid::from_raw(pid).expect("a started process has an ID");
    let connected = SharedMemory::map(file, pipe::FILE_SIZE).and_then(|memory| {
        let memory = Arc::new(memory);
        let pipe = Pipe::new(memory.clone(), [PILOT, WORKER], bells, |step| {
            step();
            true
        });
        Ok((memory, pipe?))
    });
    let (memory, pipe) = connected.inspect_err(|_| {
        system::kill_tree(pid);
        drop(child.call_method0(intern!(py, "bury")));
    })?;
    let link = ProcessLink {
        progress: Progress(memory),
        pilots_bell,
        pid,
        is_buried: AtomicBool::new(false),
    };
    Ok((child.unbind(), pipe, Arc::new(link)))
}

impl Pilot<'_> {
    /// Feeds the worker until it is told to leave.
    fn work(&mut self) -> Result<(), Gone> {
        self.post.ready();
        let news = self.post.news();
        loop {
            match self.post.next() {
                Next::Run(run) => {
                    let task = &self.run.insert(run).task;
                    let Call::Packed(call) = &task.call else {
                        unreachable!("a process pool packs every call")
                    };
                    self.pipe.send(Tag::of_job(task.has_line), call)?;
                    self.follow()?;
                }
                Next::Idle => self.pipe.wait(Need::Bytes, &|| news.is_raised())?,
                Next::Leave => return self.pipe.send(Tag::Stop, &[]),
            }
        }
    }

    /// Collects results for as long as the worker finds its own next job.
    fn follow(&mut self) -> Result<(), Gone> {
        while let Some(run) = &self.run {
            let outcome = match self.pipe.receive()? {
                (Tag::Value, value) => Ok(Parcel::Packed(value)),
                (Tag::Error, error) => Err(Failure::Error(Parcel::Packed(error))),
                (Tag::Request, request) => {
                    let (tag, answer) = self.answer(run, &request).ok_or(Gone)?;
                    self.pipe.send(tag, &answer)?;
                    continue;
                }
                _ => return Err(Gone),
            };
            let claim = Some(self.pipe.read_word()?).filter(|&claim| claim != NO_CLAIM);
            let run = self.run.take().expect("the loop has a run");
            self.finished += 1;
            self.run = self.post.finish_and_adopt(run, outcome, claim);
        }
        Ok(())
    }

    fn answer(&self, run: &Run<PyTask>, request: &Packet) -> Option<(Tag, Packet)> {
        Python::attach(|py| {
            let answer = codec::unpack(py, request)
                .and_then(|request| run.task.recipient.answer(run.attempt, &request))
                .and_then(|answer| self.codec.pack(&answer));
            match answer {
                Ok(answer) => Some((Tag::Value, answer)),
                Err(error) => Some((Tag::Error, self.codec.pack_error(py, error, true).ok()?)),
            }
        })
    }
}
