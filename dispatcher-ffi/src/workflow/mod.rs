//! Workflows on the thread pool. Inputs, values and messages are bytes.

mod context;
mod event;
mod options;
mod reports;
mod run;
mod work;
