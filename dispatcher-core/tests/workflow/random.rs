//! Random graphs with failures, retries and scheduled work, against a serial evaluation.

use std::collections::BTreeMap;
use std::sync::Arc;

use dispatcher_core::workflow::{Job, UnitId, Work, WorkUnit};
use dispatcher_core::{JobOptions, ThreadPool};
use fastrand::Rng;

const RETRIES: u32 = 1;

struct Spec {
    id: i64,
    depends_on: Vec<i64>,
    /// How many of its attempts fail, after scheduling.
    failures: u32,
    schedules: Option<Item>,
}

enum Item {
    Unit(Arc<Spec>),
    Parallel(Vec<Item>, Option<Arc<Spec>>),
    Sequence(Vec<Item>),
}

struct Maker {
    rng: Rng,
    next_id: i64,
    worst: u32,
}

impl Maker {
    /// `known` has the units that are sure to be in the job whenever this one is.
    fn unit(&mut self, depth: u32, known: &mut Vec<i64>) -> Arc<Spec> {
        self.next_id += 1;
        let id = self.next_id;
        let picks = (0..self.rng.usize(..3)).filter_map(|_| self.rng.choice(&*known));
        let depends_on = picks.copied().collect();
        known.push(id);
        let failures = [self.worst, 1, 1]
            .get(self.rng.usize(..12))
            .map_or(0, |&n| n);
        let schedules = depth > 0 && self.rng.u8(..3) == 0;
        Arc::new(Spec {
            id,
            depends_on,
            failures,
            schedules: schedules.then(|| self.item(depth - 1, &mut known.clone())),
        })
    }

    fn item(&mut self, depth: u32, known: &mut Vec<i64>) -> Item {
        let shape = self.rng.u8(..5);
        if depth == 0 || shape < 2 {
            return Item::Unit(self.unit(depth, known));
        }
        let items = (0..self.rng.usize(..5)).map(|_| self.item(depth - 1, known));
        let items = items.collect();
        match shape {
            2 => Item::Sequence(items),
            _ => Item::Parallel(items, (shape == 3).then(|| self.unit(depth - 1, known))),
        }
    }
}

/// Depends on the order of `inputs`.
fn mix(id: i64, inputs: impl Iterator<Item = u64>) -> u64 {
    inputs.fold(id as u64, |sum, n| sum.wrapping_mul(31).wrapping_add(n))
}

type Outcomes = BTreeMap<UnitId, Option<u64>>;
/// An item's values, flattened; `None` if it gave none.
type Flat = Option<Vec<u64>>;

fn evaluate_unit(spec: &Spec, given: Flat, outcomes: &mut Outcomes) -> Flat {
    let named: Flat = spec
        .depends_on
        .iter()
        .map(|&id| outcomes[&id.into()])
        .collect();
    let inputs = named.zip(given).filter(|_| spec.failures <= RETRIES);
    let value = inputs.map(|(named, given)| mix(spec.id, named.into_iter().chain(given)));
    outcomes.insert(spec.id.into(), value);
    if let (Some(_), Some(work)) = (value, &spec.schedules) {
        evaluate(work, Some(Vec::new()), outcomes);
    }
    value.map(|value| vec![value])
}

fn evaluate(item: &Item, before: Flat, outcomes: &mut Outcomes) -> Flat {
    let nothing = before.as_ref().map(|_| Vec::new());
    match item {
        Item::Unit(spec) => evaluate_unit(spec, before, outcomes),
        Item::Sequence(items) if items.is_empty() => nothing,
        Item::Sequence(items) => (items.iter()).fold(before, |b, item| evaluate(item, b, outcomes)),
        Item::Parallel(items, reduction) => {
            let values = items
                .iter()
                .map(|item| evaluate(item, before.clone(), outcomes));
            let list = values.fold(nothing, |all, one| Some([all?, one?].concat()));
            match reduction {
                Some(spec) => evaluate_unit(spec, list, outcomes),
                None => list,
            }
        }
    }
}

fn unit_of(spec: &Arc<Spec>) -> WorkUnit<Option<Arc<Spec>>, u64> {
    let unit = WorkUnit::new(Some(spec.clone())).id(spec.id);
    unit.depends_on(spec.depends_on.clone())
}

fn work_of(item: &Item) -> Work<Option<Arc<Spec>>, u64> {
    match item {
        Item::Unit(spec) => unit_of(spec).into(),
        Item::Sequence(items) => Work::sequence(items.iter().map(work_of)),
        Item::Parallel(items, None) => Work::parallel(items.iter().map(work_of)),
        Item::Parallel(items, Some(spec)) => Work::reduce(items.iter().map(work_of), unit_of(spec)),
    }
}

fn job_of(item: &Item) -> Job<Option<Arc<Spec>>, u64> {
    let job = Job::new(|ctx, spec: &Option<Arc<Spec>>| {
        let spec = spec.as_ref().expect("only the controller has none");
        if let Some(work) = &spec.schedules {
            ctx.schedule_work(work_of(work))?;
            std::thread::yield_now();
        }
        match ctx.attempt() > spec.failures {
            true => Ok(mix(spec.id, ctx.dependency_values().copied())),
            false => Err("as planned".into()),
        }
    });
    job.work(work_of(item)).options(JobOptions {
        retries: RETRIES,
        ..JobOptions::default()
    })
}

#[test]
fn random_jobs_give_the_serial_answer() {
    let pools = [1, 3].map(|workers| ThreadPool::new(workers).unwrap());
    for seed in 0..600 {
        let mut maker = Maker {
            rng: Rng::with_seed(seed),
            next_id: 0,
            worst: RETRIES + u32::from(seed % 3 > 0),
        };
        let (item, pool) = (maker.item(4, &mut Vec::new()), &pools[seed as usize % 2]);
        let mut expected = Outcomes::new();
        let value = evaluate(&item, Some(Vec::new()), &mut expected);

        let plain = pool.submit_job(job_of(&item)).unwrap().result().ok();
        let value = value.filter(|_| expected.values().all(Option::is_some));
        assert_eq!(
            plain.map(|v| v.leaves().copied().collect()),
            value,
            "seed {seed}"
        );

        let total = expected.len();
        let controller = WorkUnit::new(None).worker(move |ctx, _| {
            let heard = ctx
                .results()?
                .map(|r| (r.id, r.value.ok().map(|value| *value)));
            let mut heard: Vec<_> = heard.collect();
            heard.sort();
            assert_eq!(heard, Vec::from_iter(expected.clone()), "seed {seed}");
            Ok(0)
        });
        let run = pool
            .submit_job(job_of(&item).controller(controller))
            .unwrap();
        run.result().unwrap();
        assert_eq!(
            (run.progress().done(), run.progress().total),
            (total, total)
        );
    }
}
