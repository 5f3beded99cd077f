//! Runs the steps of a scenario file through the public interface.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use dispatcher_core::{
    ErrorKind, Executor, ExecutorOptions, JobDispatcher, Lease, ManualClock, Options, Result,
};

pub fn list<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() {
        "-".into()
    } else {
        items.join(separator)
    }
}

pub fn or_none(value: Option<impl Display>) -> String {
    value.map_or("none".into(), |value| value.to_string())
}

fn parse<T: FromStr>(text: &str) -> T {
    text.parse()
        .unwrap_or_else(|_| panic!("cannot read {text:?}"))
}

fn parse_limit<T: FromStr>(text: &str) -> Option<T> {
    (text != "none").then(|| parse(text))
}

fn parse_list(text: &str) -> Vec<i64> {
    text.split(',')
        .filter(|&item| item != "-")
        .map(parse)
        .collect()
}

fn parse_seconds(text: &str) -> Duration {
    Duration::from_secs(parse(text))
}

pub fn parse_options(words: &[&str]) -> Options {
    let mut options = Options {
        clock: Some(ManualClock::new()),
        ..Options::default()
    };
    for word in words {
        match word.split_once('=').expect("option=value") {
            ("tie_break", value) => options.tie_break = parse(value),
            ("max_backlog", value) => options.max_backlog = parse_limit(value),
            ("max_attempts", value) => options.max_attempts = parse(value),
            ("heartbeat_timeout", value) => options.heartbeat_timeout = Some(parse_seconds(value)),
            ("max_wait", value) => {
                let classes = value.split(',').map(|class| class.split_once(':').unwrap());
                options.max_wait =
                    Some(classes.map(|(p, s)| (parse(p), parse_seconds(s))).collect());
            }
            _ => panic!("unknown option {word}"),
        }
    }
    options
}

pub struct Scenario {
    pub dispatcher: JobDispatcher,
    clock: ManualClock,
    executors: HashMap<String, Executor>,
    leases: Vec<Lease>,
}

impl Scenario {
    pub fn new(options: &Options) -> Self {
        Self {
            dispatcher: JobDispatcher::with_options(&[], options).unwrap(),
            clock: options.clock.clone().unwrap(),
            executors: HashMap::new(),
            leases: Vec::new(),
        }
    }

    /// The step's answer as a scenario file writes it; empty if it has none.
    pub fn step(&mut self, step: &str) -> String {
        let name = match self.call(step) {
            Ok(answer) => return answer,
            Err(error) => match error.kind() {
                ErrorKind::NoExecutor => "no_executor",
                ErrorKind::QueueFull => "queue_full",
                ErrorKind::UnknownExecutor => "unknown_executor",
                ErrorKind::DuplicateExecutor => "duplicate_executor",
                ErrorKind::StaleLease => "stale_lease",
                ErrorKind::InvalidArgument => "invalid_argument",
                _ => panic!("{step}: {error}"),
            },
        };
        format!("error {name}")
    }

    fn call(&mut self, step: &str) -> Result<String> {
        let (named, words): (Vec<_>, Vec<_>) =
            step.split_whitespace().partition(|w| w.contains('='));
        let named: HashMap<_, _> = named
            .iter()
            .filter_map(|word| word.split_once('='))
            .collect();
        let priority = named.get("priority").map(|text| parse(text));
        let (dispatcher, executors) = (&self.dispatcher, &mut self.executors);
        match words[..] {
            ["add", id] => {
                let options = ExecutorOptions {
                    capacity: named.get("capacity").and_then(|text| parse_limit(text)),
                    speed: named.get("speed").map_or(1.0, |text| parse(text)),
                    ..ExecutorOptions::default()
                };
                let executor = Executor::with_options(id, options)?;
                for job in parse_list(named.get("jobs").unwrap_or(&"-")) {
                    executor.assign_job(job)?;
                }
                dispatcher.add_executor(&executor)?;
                executors.insert(id.into(), executor);
            }
            ["remove", id] => dispatcher.remove_executor(id)?,
            ["fail_executor", id] => dispatcher.fail_executor(id)?,
            ["dispatch", job] => return Ok(or_none(dispatcher.dispatch(parse(job), priority)?)),
            ["dispatch_many", jobs] => dispatcher.dispatch_many(&parse_list(jobs), priority)?,
            ["assign", id, job] => executors[id].assign_job(parse(job))?,
            ["heartbeat", id] => executors[id].heartbeat()?,
            ["execute", id] => return Ok(or_none(executors[id].execute_next_job()?)),
            ["start", id] => {
                let lease = executors[id].start_next_job(Some(Duration::ZERO))?;
                let shown = lease
                    .as_ref()
                    .map(|l| format!("{} attempt={}", l.job_id(), l.attempt()));
                self.leases.extend(lease);
                return Ok(or_none(shown));
            }
            ["complete", lease] => self.leases[parse::<usize>(lease)].complete()?,
            ["fail", lease] => self.leases[parse::<usize>(lease)].fail()?,
            ["set_speed", id, speed] => executors[id].set_speed(parse(speed))?,
            ["set_capacity", id, capacity] => executors[id].set_capacity(parse_limit(capacity))?,
            ["advance", seconds] => self.clock.advance(parse_seconds(seconds))?,
            ["cancel", job] => return Ok(dispatcher.cancel(parse(job))?.to_string()),
            ["reap"] => return Ok(list(dispatcher.reap()?, ",")),
            ["backlog"] => return Ok(list(dispatcher.get_backlog(), ",")),
            ["dead"] => return Ok(list(dispatcher.get_dead_jobs(false)?, ",")),
            ["state"] => {
                let queues = dispatcher.get_state().into_iter();
                return Ok(list(
                    queues.map(|(id, jobs)| format!("{id}:{}", list(jobs, ","))),
                    " ",
                ));
            }
            _ => panic!("unknown step: {step}"),
        }
        Ok(String::new())
    }
}
