//! Keeps the fake router's time and memory out of the client's, by giving it a process of its own.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use strictly::testing::FakeRouter;

pub struct Server {
    pub url: String,
    /// It stops when its input closes.
    _child: Child,
}

/// In the child, this never returns.
pub fn server(start: fn() -> FakeRouter) -> Server {
    if std::env::var_os("BENCH_SERVER").is_some() {
        let router = start().without_records();
        println!("{}", router.url());
        let _ = std::io::stdin().read(&mut [0]);
        std::process::exit(0);
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    let mut child = command
        .env("BENCH_SERVER", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    Server {
        url: BufReader::new(child.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap(),
        _child: child,
    }
}

pub fn cpu_seconds(of: UsageWho) -> f64 {
    let usage = getrusage(of).unwrap();
    (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
}

/// On Linux. `getrusage` would report the peak of cargo, from which this process was forked.
pub fn peak_megabytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let kibibytes = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    kibibytes
        .trim_end_matches("kB")
        .trim()
        .parse::<f64>()
        .unwrap()
        * 1024.0
        / 1e6
}
