//! Memory at scale. One test, because the allocator counts for the whole process.

use dispatcher_core::{Executor, JobDispatcher, Options, TieBreak};
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

fn filled(executors: usize, options: &Options) -> JobDispatcher {
    let executors: Vec<_> = (0..executors)
        .map(|i| Executor::new(&format!("e{i}")).unwrap())
        .collect();
    JobDispatcher::with_options(&executors, options).unwrap()
}

#[test]
fn memory_follows_what_is_held() {
    // A tenth of the stated scale: 10 million jobs, on up to 100,000 executors, in 320 MB.
    // On 7,750 each queue is just past a power of two.
    for executors in [1, 8, 7_750, 10_000] {
        let before = HEAP.current_usage();
        let dispatcher = filled(executors, &Options::default());
        (0..1_000).for_each(|_| dispatcher.dispatch_many(&[7; 1_000], None).unwrap());
        let used = HEAP.current_usage() - before;
        assert!(used < 32_000_000, "{used} bytes on {executors} executors");
    }

    for tie_break in [TieBreak::Rotation, TieBreak::LeastRecent] {
        let dispatcher = filled(
            100,
            &Options {
                tie_break,
                ..Options::default()
            },
        );
        let churn = |cycles: std::ops::Range<i64>| {
            for cycle in cycles {
                let executor =
                    Executor::new(&format!("a long name for passing executor {cycle}")).unwrap();
                dispatcher.add_executor(&executor).unwrap();
                let id = dispatcher.dispatch(cycle, None).unwrap().unwrap();
                dispatcher
                    .get_executor(&id)
                    .unwrap()
                    .execute_next_job()
                    .unwrap();
                dispatcher.remove_executor(executor.id()).unwrap();
            }
            HEAP.current_usage()
        };
        let (early, late) = (churn(0..5_000), churn(5_000..100_000));
        assert!(late < early + 20_000, "{early} bytes grew to {late}");
    }
}
