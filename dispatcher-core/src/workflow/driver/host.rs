//! What a job asks of the language that its units are written in.

use super::unit::UnitHandle;
use crate::pool::Backend;
use crate::workflow::{Fault, Role, UnitId, Value};

/// A unit that is ready to run.
pub struct Launch<H: Host> {
    /// Its way back to the job.
    pub handle: UnitHandle<H>,
    /// Its ID.
    pub id: UnitId,
    /// What it is to the job.
    pub role: Role,
    /// What to call, and with what.
    pub payload: H::Payload,
    /// The values of its `depends_on`, then of its items or of the item before it. While they are
    /// held, the work that it schedules can depend on the same units.
    pub inputs: Vec<Value<H::Value>>,
}

/// One job's link to its language. Every method is called under no lock, on any thread.
pub trait Host: Send + Sync + Sized + 'static {
    /// The kind of pool.
    type Backend: Backend;
    /// What a unit calls, and with what.
    type Payload: Send + 'static;
    /// What a unit returns or sends.
    type Value: Send + Sync + 'static;
    /// What a unit's own code fails with.
    type Error: Send + Sync + 'static;

    /// Makes the pool's task for a unit. The task calls [`UnitHandle::fail_attempt`] before it is
    /// retried, and [`UnitHandle::settle`] in the end. An error fails the unit.
    fn task(&self, unit: Launch<Self>) -> Result<<Self::Backend as Backend>::Task, Self::Error>;

    /// Runs the controller, on a thread of its own. It calls `begin` just before the user's code,
    /// which lets the other units start.
    fn control(&self, unit: Launch<Self>, begin: &dyn Fn()) -> Result<Self::Value, Self::Error>;

    /// Delivers the job's one outcome.
    fn finish(&self, outcome: Result<Value<Self::Value>, Fault<Self::Error>>);

    /// About how many bytes `value` keeps alive.
    fn weigh(&self, value: &Self::Value) -> usize;

    /// A value as the journal stores it. An error fails its unit.
    fn save_value(&self, value: &Self::Value) -> Result<Vec<u8>, Self::Error>;

    /// The value that was saved as `bytes`. With `None`, its unit runs again.
    fn load_value(&self, bytes: &[u8]) -> Option<Self::Value>;

    /// A scheduled unit's payload as the journal stores it. With `None`, as for one that holds
    /// code, the result of the unit that scheduled it is not stored.
    fn save_payload(&self, payload: &Self::Payload) -> Option<Vec<u8>>;

    /// The payload that was saved as `bytes`. With `None`, the unit that scheduled it runs again.
    fn load_payload(&self, bytes: &[u8]) -> Option<Self::Payload>;

    /// Runs a wait for the disk. A binding lets go of its interpreter's lock meanwhile.
    fn around_disk_wait(&self, wait: &mut (dyn FnMut() + Send)) {
        wait();
    }

    /// Runs many calls of the methods above. A binding takes its interpreter's lock once for all.
    fn around_batch(&self, batch: &mut dyn FnMut()) {
        batch();
    }
}
