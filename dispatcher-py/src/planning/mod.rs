//! `order`, and what `simulate` and `executors_needed` call once their columns are plain numbers.

mod numbers;
mod simulate;
mod triage;

pub(crate) use simulate::{Outcome, count_executors};
pub(crate) use triage::order;
