//! The same, with a journal that is now and then closed or killed, and reopened.

#[path = "../support/copy.rs"]
mod copy;

use fastrand::Rng;

use crate::naive::Model;
use crate::support::{Scenario, parse_options};
use crate::{random_options, take_steps};

#[test]
fn a_journal_brings_back_what_the_model_holds() {
    for seed in 200..212 {
        let mut rng = Rng::with_seed(seed);
        let mut options = parse_options(&random_options(&mut rng));
        let mut model = Model::new(&options);
        let mut folder = tempfile::tempdir().unwrap();
        for round in 0..6 {
            (options.journal, options.sync) = (Some(folder.path().into()), rng.bool());
            let mut real = Scenario::new(&options);
            let run = format!("seed {seed}, round {round}");
            take_steps(&mut rng, &mut real, &mut model, &run, [5, 80, 1]);
            // A new journal is slow to copy, so the first round ends in a close.
            let killed = (round > 0 && rng.bool()).then(|| copy::copy_of(folder.path()));
            drop(real);
            model.reopen(killed.is_some());
            folder = killed.unwrap_or(folder);
        }
    }
}
