//! One job, as a dispatcher's journal stores it.

use std::io;

use varint_rs::{VarintReader, VarintWriter};

use super::Bytes;
use crate::JobId;
use crate::scheduling::{NEVER, Terms, Time};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Waiting = 0,
    Running = 1,
    Dead = 2,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Record {
    /// Grows with each acceptance and each death.
    pub order: i64,
    pub id: JobId,
    /// The deadline is on the dispatcher's clock.
    pub terms: Terms,
    pub failures: u32,
    pub stage: Stage,
}

impl Record {
    /// Variable-length integers: most records then fit in the 20 bytes that need no allocation.
    /// `epoch` is when the dispatcher's clock stood at 0.
    pub(super) fn encode(&self, epoch: Time) -> Bytes {
        let Terms { priority, deadline } = self.terms;
        let (stage, failures) = (self.stage as i64, self.failures.into());
        let fields = [stage, self.order, self.id, priority.into(), failures];
        let deadline = (deadline != NEVER).then(|| deadline.saturating_add(epoch));
        let mut bytes = io::Cursor::new([0; 60]);
        for field in fields.into_iter().chain(deadline) {
            bytes.write_i64_varint(field).expect("six fields fit");
        }
        Bytes::from(&bytes.get_ref()[..bytes.position() as usize])
    }

    pub(super) fn decode(mut bytes: &[u8], epoch: Time) -> Option<Self> {
        let mut field = || bytes.read_i64_varint().ok();
        let stage = match field()? {
            0 => Stage::Waiting,
            1 => Stage::Running,
            2 => Stage::Dead,
            _ => return None,
        };
        let (order, id, priority, failures) = (field()?, field()?, field()?, field()?);
        let deadline = field().map_or(NEVER, |at| at.saturating_sub(epoch).min(NEVER));
        let priority = priority.try_into().ok()?;
        Some(Self {
            order,
            id,
            terms: Terms { priority, deadline },
            failures: failures.try_into().ok()?,
            stage,
        })
    }
}
