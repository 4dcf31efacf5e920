//! The tuner, its database and traces. Each test has a home of its own.

mod database;
mod faults;
mod searching;
mod traces;

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::support::{finish, in_a_few_runs, latite};

struct Home(tempfile::TempDir);

impl Home {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The words of `line` are its arguments, and it runs in this folder.
    fn latite(&self, line: &str) -> Command {
        let mut command = latite(&Vec::from_iter(line.split_whitespace()));
        command.env("LATITE_HOME", self.0.path()).current_dir(self.0.path());
        command
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        let finished = finish(self.latite(line).arg("--json")).expect(0, "");
        assert_eq!(finished.warnings(), 0, "{}", finished.errors);
        finished.json()
    }

    #[track_caller]
    fn records(&self) -> Vec<Value> {
        self.json("db show").as_array().unwrap().clone()
    }

    #[track_caller]
    fn first_step(&self, device: &str, workload: &str) -> Value {
        self.json(&format!("explain {workload} --device {device}"))["steps"][0].take()
    }
}
