//! Resident memory at scale. Each row is a process of its own, so that none reuses freed pages.

use std::process::Command;

use dispatcher_core::{Executor, JobDispatcher, Options};

use crate::scale::{executors, with_promises};

const ROW_VARIABLE: &str = "DISPATCH_BENCH_MEMORY_ROW";

type Row = (&'static str, fn() -> f64);
const ROWS: [Row; 5] = [
    ("10 million jobs, 8 executors", || hold(8, false)),
    ("10 million jobs, 100,000 executors", || {
        hold(100_000, false)
    }),
    ("the same with deadlines, 8", || hold(8, true)),
    ("the same with deadlines, 100,000", || hold(100_000, true)),
    ("a million add-and-remove cycles", churn),
];

fn growth_mb<T>(work: impl FnOnce() -> T) -> f64 {
    let resident = || memory_stats::memory_stats().unwrap().physical_mem as f64 / 1e6;
    let before = resident();
    let _held = work();
    resident() - before
}

fn hold(count: usize, deadlines: bool) -> f64 {
    let options = match deadlines {
        true => with_promises(1),
        false => Options::default(),
    };
    growth_mb(|| {
        let dispatcher = JobDispatcher::with_options(&executors(count), &options).unwrap();
        (0..10_000).for_each(|_| dispatcher.dispatch_many(&[7; 1_000], None).unwrap());
        dispatcher
    })
}

fn churn() -> f64 {
    let dispatcher = JobDispatcher::new(&executors(1_000)).unwrap();
    growth_mb(|| {
        for cycle in 0..1_000_000 {
            let executor = Executor::new(&format!("passing executor {cycle}")).unwrap();
            dispatcher.add_executor(&executor).unwrap();
            dispatcher.remove_executor(executor.id()).unwrap();
        }
    })
}

/// Prints one row, if this process was started for that.
pub fn print_own_row() -> Option<()> {
    let wanted = std::env::var(ROW_VARIABLE).ok()?;
    let (name, measure) = ROWS.into_iter().find(|row| row.0 == wanted)?;
    println!("{name:44}{:>12.1}", measure());
    Some(())
}

pub fn report() {
    println!("\n{:44}{:>12}", "Rust: growth of resident memory", "MB");
    for (name, _) in ROWS {
        let mut child = Command::new(std::env::current_exe().unwrap());
        assert!(child.env(ROW_VARIABLE, name).status().unwrap().success());
    }
}
