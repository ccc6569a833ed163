//! Many calls through random mixes of providers, faults, latencies and slow callers.
//!
//! `cargo test -p strictly mixes -- --ignored --nocapture` prints the figures that the manual gives.

use std::time::Duration;

use fastrand::Rng;
use serde_json::json;

use super::provider::{Behaviour, RIGHT};
use super::world::{World, allowed_by};
use crate::api::openrouter::routing::Routing;
use crate::call::kind::ErrorKind;

const CALLS_FOR_A_CLIENT: usize = 40;

/// Mostly under two seconds, with one in fifty that takes up to a minute.
fn healthy(random: &mut Rng) -> Behaviour {
    let mut delay = |usual_millis| {
        let most = if random.u8(..50) == 0 {
            60_000
        } else {
            usual_millis
        };
        Duration::from_millis(random.u64(..most))
    };
    Behaviour::Healthy {
        wait: delay(2_000),
        pause: delay(3_000),
    }
}

fn faulty(random: &mut Rng) -> Behaviour {
    let retry_after = random
        .choice([None, Some(2), Some(3_600)])
        .flatten()
        .map(Duration::from_secs);
    let behaviours = [
        Behaviour::Misreads,
        Behaviour::Hangs { is_named: false },
        Behaviour::Hangs { is_named: true },
        Behaviour::Stalls,
        Behaviour::Reasons {
            repeats: random.u8(..4) > 0,
        },
        Behaviour::Chats,
        Behaviour::Empty,
        Behaviour::RefusesSchema,
        Behaviour::Limited { retry_after },
        Behaviour::Down {
            is_named: random.bool(),
        },
        Behaviour::FailsLate,
        Behaviour::Breaks,
    ];
    random.choice(behaviours).unwrap()
}

fn routing(random: &mut Rng, providers: usize) -> Routing {
    let mut some = || {
        (0..providers)
            .filter(|_| random.bool())
            .chain([0])
            .map(|each| format!("p{each}"))
            .collect::<Vec<_>>()
    };
    let first = some();
    let second = some();
    match random.u8(..12) {
        0 => Routing::new().only(first),
        1 => Routing::new().ignore(first.into_iter().filter(|name| name != "p0")),
        2 => Routing::new().order(first).allow_fallbacks(false),
        3 => Routing::new().order(first).only(second),
        _ => Routing::new(),
    }
}

#[derive(Default)]
struct Figures {
    times: Vec<Duration>,
    requests: usize,
    values: usize,
}

fn run(clients: u64, races: bool) -> Figures {
    let mut figures = Figures::default();
    for client in 0..clients {
        // The router's draws have a generator of their own, so that both runs meet the same providers.
        let mut random = Rng::with_seed(client);
        let mut world = World::new(&[]);
        world.random = random.fork();
        world.limits.races = races;
        world.limits.max_attempts = random.choice([2, 4, 4, 4, 6]).unwrap();
        world.has_catalogue = random.u8(..10) > 0;
        let mut faults: Vec<_> = (0..random.usize(1..=5))
            .map(|_| (random.u8(..3) == 0).then(|| faulty(&mut random)))
            .collect();
        world.parameters.routing = routing(&mut random, faults.len());
        let allowed = allowed_by(&json!(world.parameters.routing), faults.len());

        for call in 0..CALLS_FOR_A_CLIENT {
            // Now and then a provider breaks or recovers.
            if random.u8(..20) == 0 {
                let changed = random.usize(..faults.len());
                faults[changed] = (random.u8(..3) == 0).then(|| faulty(&mut random));
            }
            world.providers = faults
                .iter()
                .map(|fault| (fault.unwrap_or(healthy(&mut random)), 1))
                .collect();
            world.caller_delay = Duration::from_secs(if random.u8(..200) == 0 { 31 } else { 0 });
            world.now += Duration::from_secs(random.u64(..20));

            let ending = world.call();
            let context = || {
                format!(
                    "client {client}, call {call}: {:?} from {:?}",
                    ending.served_by, world.providers
                )
            };
            assert!(
                ending.result.is_err() || ending.result == Ok(RIGHT),
                "a wrong value in {}",
                context()
            );
            assert!(
                ending.elapsed <= world.limits.deadline + ending.overrun,
                "past the deadline in {}",
                context()
            );
            assert!(
                ending.most_open <= 1 + usize::from(races),
                "too many open in {}",
                context()
            );
            assert!(
                ending.served_by.len() <= world.limits.max_attempts,
                "too many requests in {}",
                context()
            );

            let faulty = allowed
                .iter()
                .filter(|&&provider| faults[provider].is_some())
                .count();
            // With no healthy provider, the call may fail, and does not count in the figures.
            if faulty == allowed.len() {
                continue;
            }
            if let Err(kind) = ending.result {
                assert!(
                    is_excusable(&world, &allowed, faulty, kind),
                    "{kind:?} in {}",
                    context()
                );
            }
            if world.caller_delay.is_zero() {
                figures.times.push(ending.elapsed);
                figures.requests += ending.served_by.len();
                figures.values += usize::from(ending.result.is_ok());
            }
        }
    }
    figures
}

/// Whether a call could not be expected to find the healthy provider among the `allowed` ones.
fn is_excusable(world: &World, allowed: &[usize], faulty: usize, kind: ErrorKind) -> bool {
    let count = |picks: fn(&Behaviour) -> bool| {
        allowed
            .iter()
            .filter(|&&each| picks(&world.providers[each].0))
            .count()
    };
    let unnamed = count(|behaviour| {
        matches!(
            behaviour,
            Behaviour::Hangs { is_named: false } | Behaviour::Down { is_named: false }
        )
    });
    let silent = count(|behaviour| {
        matches!(
            behaviour,
            Behaviour::Hangs { .. } | Behaviour::Stalls | Behaviour::Reasons { .. }
        )
    });
    let endless = count(|behaviour| matches!(behaviour, Behaviour::Reasons { repeats: false }));
    // A failure that names nobody costs an attempt and rules nobody out. Nor can a slow, healthy
    // provider be told from a hung one, so it may need a second turn.
    let slow = count(
        |behaviour| matches!(behaviour, Behaviour::Healthy { wait, .. } if wait.as_secs() >= 2),
    );
    let needed = faulty
        + 1
        + (unnamed + slow).min(1)
        + count(|behaviour| *behaviour == Behaviour::Misreads).min(1)
        + slow;
    let takes_too_long = !world.caller_delay.is_zero()
        || if world.limits.races {
            endless > 0 && silent > 1
        } else {
            endless > 0 || silent + unnamed.min(1) > 2
        };
    needed > world.limits.max_attempts
        || (unnamed > 0 && !world.has_catalogue)
        || (kind == ErrorKind::Deadline && takes_too_long)
}

#[test]
fn no_mix_gives_a_wrong_value_a_late_end_or_a_needless_failure() {
    compare(150);
}

#[test]
#[ignore = "takes half a minute"]
fn the_same_holds_for_a_hundred_thousand_calls() {
    compare(2_500);
}

fn compare(clients: u64) {
    let [with, without] = std::thread::scope(|scope| {
        [true, false]
            .map(|races| scope.spawn(move || run(clients, races)))
            .map(|run| run.join().unwrap())
    });
    let mut slowest = Vec::new();
    for (
        name,
        Figures {
            mut times,
            requests,
            values,
        },
    ) in [("With the race", with), ("Without", without)]
    {
        times.sort();
        let [median, p99, p999] =
            [500, 990, 999].map(|share| times[times.len() * share / 1_000].as_secs_f64());
        let calls = times.len();
        let per_value = requests as f64 / values as f64;
        println!(
            "| {name} | {calls} | {} | {median:.1} s | {p99:.1} s | {p999:.1} s | {per_value:.3} |",
            calls - values
        );
        slowest.push(p99);
    }
    assert!(slowest[0] < slowest[1] / 2.0);
}
