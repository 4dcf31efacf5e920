//! Runs other processes, and tests that need a process to themselves.

use std::process::Command;

use super::isolate;

#[derive(Debug)]
pub struct Finished {
    pub status: Option<i32>,
    pub output: String,
    pub errors: String,
}

impl From<std::process::Output> for Finished {
    fn from(ended: std::process::Output) -> Self {
        let [output, errors] =
            [ended.stdout, ended.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: ended.status.code(), output, errors }
    }
}

impl Finished {
    #[track_caller]
    pub fn expect(self, status: i32, in_errors: &str) -> Self {
        assert!(self.status == Some(status) && self.errors.contains(in_errors), "{self:#?}");
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.output).unwrap()
    }

    pub fn warnings(&self) -> usize {
        self.errors.matches("warning:").count()
    }
}

pub fn finish(command: &mut Command) -> Finished {
    command.output().unwrap().into()
}

/// Runs the calling test again, alone in a new process with these variables, and there runs `body`.
pub fn in_own_process(variables: &[(&str, &str)], body: impl FnOnce()) {
    const MARK: &str = "LATITE_TEST_IS_ALONE";
    isolate();
    if std::env::var_os(MARK).is_some() {
        return body();
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let mut command = Command::new(std::env::current_exe().unwrap());
    let finished =
        finish(command.args(["--exact", &name]).env(MARK, "1").envs(variables.iter().copied()));
    assert!(
        finished.status == Some(0) && finished.output.contains("1 passed"),
        "{}",
        finished.output
    );
}
