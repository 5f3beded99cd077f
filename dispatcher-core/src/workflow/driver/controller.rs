//! The controller's thread, and its reading of events.

use std::sync::Arc;

use super::host::{Host, Launch};
use super::pump::Driver;
use super::unit::UnitHandle;
use crate::error::{Result, refuse};
use crate::pool::{Backend, Failure};
use crate::workflow::{Event, Role};

impl<H: Host> Driver<H> {
    pub(super) fn start_controller(self: &Arc<Self>, controller: Launch<H>) -> Result<()> {
        let driver = self.clone();
        let body = move || {
            let handle = controller.handle.clone();
            let outcome = driver.host.control(controller, &|| driver.pump());
            handle.settle(outcome.map_err(Failure::Error));
        };
        self.pool.backend().spawn(None, Box::new(body))
    }
}

/// What a [`Reader`] finds.
pub enum Reading<V, E> {
    /// The next event.
    Event(Event<V, E>),
    /// Nothing yet: call [`Reader::wait`], and ask again.
    Pending,
    /// No other unit is unfinished.
    Exhausted,
    /// The job has ended.
    Over,
}

/// A loop over a job's events. While it lives, units are launched no faster than it reads.
pub struct Reader<H: Host> {
    driver: Arc<Driver<H>>,
}

impl<H: Host> UnitHandle<H> {
    /// Begins to read events.
    pub fn reader(&self) -> Result<Reader<H>> {
        if self.ticket.role != Role::Controller {
            return refuse!(
                InvalidArgument,
                "only the controller can wait for other units: schedule a unit that depends on \
                 them, or give the job a controller"
            );
        }
        let driver = self.driver.clone();
        driver.change(|state| state.machine.set_reading(true));
        Ok(Reader { driver })
    }
}

impl<H: Host> Reader<H> {
    /// Takes the next event, if it has come.
    pub fn poll(&self) -> Reading<H::Value, H::Error> {
        self.driver.change(|state| match state.machine.read() {
            Some(event) => Reading::Event(event),
            None if state.machine.is_over() => Reading::Over,
            None if state.machine.has_news() => Reading::Exhausted,
            None => {
                // Under the lock, so that whoever brings news next finds it lowered.
                self.driver.news.lower();
                Reading::Pending
            }
        })
    }

    /// Waits until [`Self::poll`] may have something new to say.
    pub fn wait(&self) {
        self.driver.news.wait(None);
    }
}

impl<H: Host> Drop for Reader<H> {
    fn drop(&mut self) {
        (self.driver).change(|state| state.machine.set_reading(false));
    }
}
