//! Seeded random steps, taken by the dispatcher and by a naive model, which must always agree.

mod naive;
#[cfg(feature = "journal")]
mod reopening;
#[path = "../support/mod.rs"]
mod support;

use fastrand::Rng;
use naive::{Model, UNLIMITED};
use support::{Scenario, list, parse_options};

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn random_options(rng: &mut Rng) -> Vec<&'static str> {
    let mut options = vec![
        pick(rng, &["tie_break=rotation", "tie_break=least_recent"]),
        pick(rng, &["max_backlog=0", "max_backlog=5", "max_backlog=none"]),
        pick(rng, &["max_attempts=1", "max_attempts=3"]),
        pick(rng, &["heartbeat_timeout=40", "heartbeat_timeout=400"]),
    ];
    let many_classes = "max_wait=0:9,1:3,2:20,3:60,4:0,5:5,6:5,7:30,8:2,9:1,10:7";
    options.extend(pick(
        rng,
        &[None, Some("max_wait=1:3,2:20,3:60"), Some(many_classes)],
    ));
    options
}

/// Takes one step in the model. Returns the step as a scenario file has it, and its answer.
fn random_step(rng: &mut Rng, model: &mut Model, names: usize) -> Option<(String, String)> {
    let id = format!("e{}", rng.usize(..names));
    let job = rng.i64(0..400);
    let jobs: Vec<_> = (0..rng.usize(2..7)).map(|_| rng.i64(0..400)).collect();
    let (most, random_capacity) = (pick(rng, &[4, 11]), rng.usize(1..9));
    let priority = rng.bool().then(|| rng.i32(0..most));
    let class = priority.map_or(String::new(), |priority| format!("priority={priority}"));
    let capacity = pick(rng, &[1, random_capacity, UNLIMITED]);
    let speed = pick(rng, &[1.0, 1.0, 1.0, 0.1, 0.5, 3.0]);
    let lease = model.leases.saturating_sub(rng.usize(1..12));
    let (step, answer) = match rng.u32(..100) {
        0..12 => {
            let jobs = &jobs[..pick(rng, &[0, 0, 2])];
            let step = format!(
                "add {id} capacity={capacity} speed={speed} jobs={}",
                list(jobs, ",")
            );
            (step, model.add(&id, capacity, speed, jobs))
        }
        12..15 => (format!("remove {id}"), model.remove(&id)),
        15..17 => (format!("fail_executor {id}"), model.crash(&[id])),
        17..35 => (
            format!("dispatch {job} {class}"),
            model.dispatch(&[job], priority),
        ),
        35..38 => (
            format!("dispatch_many {} {class}", list(&jobs, ",")),
            model.dispatch(&jobs, priority),
        ),
        38..40 => (format!("cancel {job}"), model.cancel(job)),
        40..44 => (
            format!("advance {}", job % 9),
            model.advance(job as u64 % 9),
        ),
        44 => ("reap".into(), model.reap()),
        45..57 if model.leases > 0 => (format!("complete {lease}"), model.end(lease, true)),
        57..63 if model.leases > 0 => (format!("fail {lease}"), model.end(lease, false)),
        _ if !model.knows(&id) => return None,
        63..65 => (format!("heartbeat {id}"), model.heartbeat(&id)),
        65..67 => (format!("assign {id} {job}"), model.assign(&id, job)),
        67 => (
            format!("set_speed {id} {speed}"),
            model.resize(&id, None, Some(speed)),
        ),
        68 => (
            format!("set_capacity {id} {capacity}"),
            model.resize(&id, Some(capacity), None),
        ),
        69..82 => (format!("start {id}"), model.take(&id, true)),
        _ => (format!("execute {id}"), model.take(&id, false)),
    };
    Some((
        step,
        answer.unwrap_or_else(|error| format!("error {error}")),
    ))
}

fn compare(seed: u64, names: usize, steps: usize, list_every: usize) {
    let mut rng = Rng::with_seed(seed);
    let options = parse_options(&random_options(&mut rng));
    let (mut real, mut model) = (Scenario::new(&options), Model::new(&options));
    let run = format!("seed {seed}");
    take_steps(
        &mut rng,
        &mut real,
        &mut model,
        &run,
        [names, steps, list_every],
    );
}

fn take_steps(
    rng: &mut Rng,
    real: &mut Scenario,
    model: &mut Model,
    run: &str,
    [names, steps, list_every]: [usize; 3],
) {
    for number in 0..steps {
        let Some((step, expected)) = random_step(rng, model, names) else {
            continue;
        };
        let context = format!("{run}, step {number}: {step}");
        assert_eq!(real.step(&step), expected, "{context}");
        real.dispatcher.check_invariants();
        // Listing is the slow part, so larger runs do it less often.
        if number % list_every == 0 {
            let snapshot = ["state", "backlog", "dead"].map(|step| real.step(step));
            assert_eq!(snapshot, model.snapshot(), "{context}");
        }
    }
}

#[test]
fn a_few_executors() {
    (0..40).for_each(|seed| compare(seed, 5, 300, 1));
}

#[test]
fn enough_executors_for_a_deep_index() {
    (100..104).for_each(|seed| compare(seed, 400, 3_000, 100));
}

#[test]
fn load_equals_the_jobs_held_through_a_long_run() {
    compare(7, 12, 10_000, 1_000);
}
