//! The workflow of python-tests/workflows/test_same_answer.py, which C runs too.

use std::sync::mpsc::channel;

use dispatcher_core::workflow::{Fault, Job, Role, Work};
use dispatcher_core::{BoxError, JobOptions};

use super::{Ctx, Unit, value_of};

fn mix(ctx: &Ctx, &n: &u64) -> Result<u64, BoxError> {
    if n == 7 {
        ctx.schedule_work(Unit::new(100 * u64::from(ctx.attempt())).id("child"))?;
    }
    if n == 13 || (n == 7 && ctx.attempt() == 1) {
        return Err("unlucky".into());
    }
    let first = n + 1000 * u64::from(ctx.role() == Role::Reduction);
    Ok((ctx.dependency_values()).fold(first, |folded, value| (folded * 31 + value) % 1_000_003))
}

#[test]
fn a_workflow_gives_the_answer_that_it_gives_in_c_and_python() {
    let (sender, receiver) = channel();
    let controller = Unit::new(0).worker(move |ctx, _| {
        let mut total = 0;
        for result in ctx.results()? {
            let outcome = match &result.value {
                Ok(value) => value.to_string(),
                Err(Fault::Aborted { .. }) => "aborted".into(),
                Err(_) => "faulted".into(),
            };
            sender.send(format!("{} {outcome}", result.id))?;
            total += result.value.as_deref().unwrap_or(&0);
            if result.id == "r".into() {
                ctx.schedule_work(Unit::new(9).id("last").depends_on(["r"]))?;
            }
        }
        Ok(total)
    });
    let unit = |n, id: &str| Work::from(Unit::new(n).id(id));
    let pair = Work::parallel([unit(3, "c"), unit(7, "d")]);
    let dependent = Unit::new(5).id("e").depends_on(["b"]);
    let reduced = Work::reduce([unit(2, "b"), pair, dependent.into()], Unit::new(6).id("r"));
    let good = Work::sequence([unit(1, "a"), reduced]);
    let bad = Work::sequence([unit(13, "bad"), unit(8, "after")]);
    let options = JobOptions {
        retries: 1,
        ..JobOptions::default()
    };
    let job = Job::new(mix).work(Work::parallel([good, bad]));
    let total = value_of(job.controller(controller).options(options));

    let mut lines: Vec<_> = receiver.try_iter().collect();
    lines.push(format!("total {total}"));
    lines.sort();
    let answer = include_str!("../../../python-tests/conformance/workflow.answer");
    assert_eq!(lines, answer.lines().collect::<Vec<_>>());
}
