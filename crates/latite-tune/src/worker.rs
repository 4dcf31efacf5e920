//! Evaluates in another process, so that a hang or a crash costs one candidate.
//!
//! Requests and replies are lines of JSON on the worker's standard input and output.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Evaluator, Fault, Reply, Request};

/// Marks a reply, since a driver may print to standard output too.
const REPLY: &str = "latite-reply ";
/// How often a wait asks whether it should end.
const POLLING: Duration = Duration::from_millis(20);

/// Starts a command as its worker when one is needed, and again after that one has failed.
pub struct Worker {
    command: Command,
    running: Option<Running>,
}

struct Running {
    child: Child,
    requests: Sender<String>,
    replies: Receiver<Reply>,
}

impl Worker {
    /// A worker that runs `command`, whose program must call [`serve`].
    pub fn new(mut command: Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        Self { command, running: None }
    }

    /// Another worker with the same program, arguments, variables and folder, and one more variable.
    pub fn twin_with(&self, variable: &str) -> Self {
        let mut command = Command::new(self.command.get_program());
        command.args(self.command.get_args());
        for (name, value) in self.command.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(folder) = self.command.get_current_dir() {
            command.current_dir(folder);
        }
        command.env(variable, "1");
        Self::new(command)
    }

    /// Starts the process ahead of its first request, which reports a failure.
    pub fn start_early(&mut self) {
        self.running = self.start().ok();
    }

    /// Sends a request, and waits for the reply. A worker that is given up on is stopped.
    pub fn ask(&mut self, request: &impl Serialize, gives_up: impl Fn() -> bool) -> Reply {
        let not_started =
            |error: io::Error| Fault::Crashed(format!("the worker did not start: {error}"));
        let mut running =
            self.running.take().map_or_else(|| self.start().map_err(not_started), Ok)?;
        let _ =
            running.requests.send(serde_json::to_string(request).expect("every key is a string"));
        loop {
            return match running.replies.recv_timeout(POLLING) {
                Err(RecvTimeoutError::Timeout) if gives_up() => Err(Fault::Hung),
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => Err(Fault::Crashed(running.stop())),
                Ok(Err(fault)) if fault.is_fatal() => Err(fault),
                Ok(reply) => {
                    self.running = Some(running);
                    reply
                }
            };
        }
    }

    /// Starts the process. Threads serve both pipes, so that every wait for it can have a deadline.
    fn start(&mut self) -> io::Result<Running> {
        let mut child = self.command.spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (mut input, output) = pipes.ok_or_else(|| io::Error::other("it has no pipes"))?;
        let ((requests, to_write), (read, replies)) = (mpsc::channel::<String>(), mpsc::channel());
        std::thread::spawn(move || to_write.iter().try_for_each(|line| writeln!(input, "{line}")));
        std::thread::spawn(move || {
            let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            let parse =
                |line: Vec<u8>| serde_json::from_slice(line.strip_prefix(REPLY.as_bytes())?).ok();
            lines.filter_map(parse).try_for_each(|reply| read.send(reply))
        });
        Ok(Running { child, requests, replies })
    }
}

impl Running {
    fn stop(&mut self) -> String {
        let _ = self.child.kill();
        self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Evaluator for Worker {
    fn evaluate(&mut self, request: &Request, deadline: Instant) -> Reply {
        self.ask(request, || Instant::now() >= deadline)
    }
}

/// Lowers this process's priority, so that its work does not delay the launches that are being timed.
pub fn give_way() {
    #[cfg(unix)]
    // SAFETY: the call has no preconditions, and a failure does no harm.
    unsafe {
        libc::nice(15);
    }
}

/// The worker's side. It ends the process once its parent has gone, even while a kernel hangs.
pub fn serve<Q: DeserializeOwned>(mut evaluate: impl FnMut(Q) -> Reply) -> ! {
    let (received, requests) = mpsc::channel::<String>();
    std::thread::spawn(move || {
        let _ = io::stdin().lines().map_while(Result::ok).try_for_each(|line| received.send(line));
        exit_at_once();
    });
    for line in requests {
        let request = serde_json::from_str(&line)
            .map_err(|error| Fault::Lost(format!("not a request: {error}")));
        let reply = serde_json::to_string(&request.and_then(&mut evaluate));
        if writeln!(io::stdout(), "\n{REPLY}{}", reply.expect("a reply has no keys")).is_err() {
            break;
        }
    }
    exit_at_once()
}

/// Exits without running exit handlers, since a driver's could wait for a kernel that never ends.
fn exit_at_once() -> ! {
    #[cfg(unix)]
    // SAFETY: a worker holds nothing that needs to be flushed or undone.
    unsafe {
        libc::_exit(0)
    }
    #[cfg(not(unix))]
    std::process::abort()
}
