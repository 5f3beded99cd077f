//! Replays the scenario files, or those that `SCENARIO_FILES` names.

mod support;

use std::path::PathBuf;

use support::{Scenario, parse_options};

fn replay(name: &str, text: &str) {
    let (mut scenario, mut steps) = (None, 0);
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        let (step, expected) = line.split_once("->").unwrap_or((line, ""));
        match step.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            [first, ..] if first.starts_with('#') => {}
            ["scenario", _, ref options @ ..] => {
                scenario = Some(Scenario::new(&parse_options(options)));
            }
            _ => {
                let answer = scenario
                    .as_mut()
                    .expect("a scenario line comes first")
                    .step(step);
                if !expected.is_empty() || answer.starts_with("error ") {
                    assert_eq!(answer, expected.trim(), "{name}:{number}: {step}");
                }
                steps += 1;
            }
        }
    }
    assert!(steps > 0, "{name} has no steps");
}

#[test]
fn scenario_files_get_their_answers() {
    let files: Vec<PathBuf> = match std::env::var("SCENARIO_FILES") {
        Ok(files) => files.split_whitespace().map(PathBuf::from).collect(),
        Err(_) => std::fs::read_dir("../python-tests/conformance")
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "txt"))
            .collect(),
    };
    assert!(!files.is_empty());
    for file in files {
        let name = file.display().to_string();
        replay(&name, &std::fs::read_to_string(&file).expect(&name));
    }
}

#[test]
#[should_panic(expected = "wrong:3")]
fn a_wrong_answer_fails() {
    replay("wrong", "scenario s\nadd a\ndispatch 1 -> b");
}
