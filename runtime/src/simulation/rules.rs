//! Each rule on time and retries, one at a time.

use std::time::Duration;

use super::provider::Behaviour::{self, *};
use super::provider::{QUICK, RIGHT};
use super::world::{Ending, World};
use crate::api::openrouter::routing::Routing;
use crate::call::kind::ErrorKind;
use crate::call::report::Outcome;

const HUNG: Behaviour = Hangs { is_named: false };

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

const fn slow(wait: u64, pause: u64) -> Behaviour {
    Healthy {
        wait: seconds(wait),
        pause: seconds(pause),
    }
}

/// The time of a call that gave the right value, in whole seconds, and its number of requests.
#[track_caller]
fn cost(ending: Ending) -> (u64, usize) {
    assert_eq!(ending.result, Ok(RIGHT), "served by {:?}", ending.served_by);
    assert_eq!(
        ending.report.attempts.last().unwrap().outcome,
        Outcome::Accepted
    );
    assert_eq!(ending.report.attempts.len(), ending.served_by.len());
    (ending.elapsed.as_secs(), ending.served_by.len())
}

/// A client that has made twenty quick calls, and whose providers then become `providers`.
fn warmed(providers: &[Behaviour]) -> World {
    let mut world = World::new(&vec![QUICK; providers.len()]);
    (0..20).for_each(|_| assert_eq!(cost(world.call()), (0, 1)));
    world.providers = World::new(providers).providers;
    world
}

#[test]
fn a_hung_provider_costs_at_most_45_seconds_on_a_new_client_and_5_on_a_warm_one() {
    // The first rival goes to the very provider that hangs, if that is not named.
    assert_eq!(cost(World::new(&[HUNG, QUICK]).call()), (40, 3));
    assert_eq!(cost(warmed(&[HUNG, QUICK]).call()), (4, 3));
    assert_eq!(
        cost(World::new(&[Hangs { is_named: true }, QUICK]).call()),
        (20, 2)
    );
    assert_eq!(
        cost(warmed(&[Hangs { is_named: true }, QUICK]).call()),
        (2, 2)
    );
}

#[test]
fn the_calls_after_a_rescue_avoid_the_hang() {
    let mut world = World::new(&[HUNG, QUICK]);
    world.call();
    assert_eq!(cost(world.call()), (0, 1));
    world.now += seconds(301);
    assert_eq!(world.call().served_by[0], Some(0));
}

#[test]
fn a_healthy_provider_that_is_silent_or_pauses_is_not_cut_off() {
    for mut world in [
        World::new(&[slow(45, 0), slow(45, 0)]),
        warmed(&[slow(45, 0), slow(45, 0)]),
    ] {
        let ending = world.call();
        assert_eq!((ending.most_open, cost(ending).0), (2, 45));
    }
    // With no other provider, a rival would only queue behind the first attempt.
    assert_eq!(cost(World::new(&[slow(45, 0)]).call()), (45, 1));
    assert_eq!(cost(World::new(&[slow(0, 35)]).call()), (35, 2));
    assert_eq!(cost(World::new(&[slow(0, 29)]).call()), (29, 1));
}

#[test]
fn a_rival_that_runs_out_of_tokens_does_not_end_a_slow_attempt() {
    let mut world = World::new(&[Hangs { is_named: true }, RunsOutOfTokens]);
    let ending = world.call();
    assert_eq!(ending.result, Err(ErrorKind::TokenLimit));
    assert_eq!((ending.elapsed.as_secs(), ending.served_by.len()), (60, 2));
    // The first rival goes to the slow provider again, because that has not named itself.
    assert_eq!(
        cost(World::new(&[slow(45, 0), RunsOutOfTokens]).call()),
        (45, 3)
    );
}

#[test]
fn a_slow_provider_that_was_closed_early_gets_a_second_turn() {
    let mut world = World::new(&[slow(45, 0), HUNG]);
    world.providers[0].1 = 0;
    assert_eq!(cost(world.call()), (105, 4));
}

#[test]
fn a_stall_in_mid_answer_is_taken_back_only_for_a_whole_answer() {
    let ending = World::new(&[Stalls, QUICK]).call();
    assert_eq!(
        (ending.shown.clone(), ending.report.attempts[0].outcome),
        ("TRT".into(), Outcome::Failed(ErrorKind::Cancelled))
    );
    assert_eq!(cost(ending), (30, 2));
    assert_eq!(World::new(&[HUNG, QUICK]).call().shown, "TT");
}

#[test]
fn a_loop_is_no_progress_and_no_attempt_has_the_whole_deadline_to_itself() {
    assert!(matches!(
        cost(World::new(&[Reasons { repeats: true }, QUICK]).call()),
        (30..50, 2)
    ));
    assert_eq!(
        cost(World::new(&[Reasons { repeats: false }, QUICK]).call()),
        (300, 2)
    );
    let alone = World::new(&[Reasons { repeats: false }]).call();
    assert_eq!(
        (alone.result, alone.elapsed),
        (Err(ErrorKind::Deadline), seconds(600))
    );
}

#[test]
fn rivals_that_lose_are_held_to_about_one_in_ten_calls() {
    // One call in twelve is slow at every provider, which is too few to become the usual wait.
    let mut world = warmed(&[QUICK, QUICK]);
    let mut requests = 0;
    for call in 0..1_200 {
        world.providers =
            World::new(&[if call % 12 == 0 { slow(30, 0) } else { QUICK }; 2]).providers;
        requests += cost(world.call()).1;
    }
    assert!((1_250..=1_330).contains(&requests), "{requests}");
}

#[test]
fn a_model_that_is_usually_slow_is_not_raced() {
    let mut world = World::new(&[slow(45, 0), slow(45, 0)]);
    let requests: Vec<usize> = (0..30).map(|_| cost(world.call()).1).collect();
    assert!(
        requests[..8].iter().sum::<usize>() <= 12 && requests[8..] == [1; 22],
        "{requests:?}"
    );
}

#[test]
fn without_the_race_only_the_timeouts_end_a_silence() {
    let mut world = World::new(&[Hangs { is_named: true }, QUICK]);
    world.limits.races = false;
    assert_eq!(cost(world.call()), (180, 2));

    let mut world = World::new(&[Stalls, Hangs { is_named: true }, QUICK]);
    world.limits.first_token_timeout = Some(seconds(3));
    world.limits.stall_timeout = seconds(5);
    let ending = world.call();
    assert_eq!((ending.most_open, cost(ending)), (1, (8, 3)));
}

#[test]
fn a_model_that_reasons_in_silence_has_until_the_deadline() {
    let mut world = World::new(&[slow(400, 0)]);
    world.is_silent_model = true;
    assert_eq!(cost(world.call()), (400, 1));
}

#[test]
fn time_that_the_caller_spends_is_no_silence() {
    let mut world = World::new(&[slow(1, 1), QUICK]);
    world.caller_delay = seconds(200);
    assert_eq!(cost(world.call()), (401, 1));
}

#[test]
fn a_providers_wait_binds_only_that_provider() {
    let limited = |wait| Limited {
        retry_after: Some(seconds(wait)),
    };
    assert_eq!(cost(World::new(&[limited(3_600), QUICK]).call()), (0, 2));
    assert_eq!(
        cost(World::new(&[Down { is_named: true }, Down { is_named: true }, QUICK]).call()),
        (1, 3)
    );

    // With all limited, the call waits for the one that is free first.
    let ending = World::new(&[limited(3_600), limited(7)]).call();
    assert_eq!(
        (ending.served_by, ending.elapsed.as_secs()),
        ([0, 1, 1, 1].map(Some).into(), 14)
    );
    // A provider that garbled one reply is a better hope than an hour's wait.
    assert_eq!(
        World::new(&[Empty, limited(3_600)]).call().served_by,
        [0, 1, 0, 0].map(Some)
    );
    let alone = World::new(&[limited(3_600)]).call();
    assert_eq!(
        (alone.result, alone.elapsed.as_secs(), alone.served_by.len()),
        (Err(ErrorKind::RateLimited), 0, 1)
    );
}

#[test]
fn accounts_share_what_is_known_of_providers_but_not_their_limits() {
    for (behaviour, requests) in [(Limited { retry_after: None }, 2), (Empty, 1)] {
        let mut world = World::new(&[behaviour, QUICK]);
        world.call();
        assert_eq!(cost(world.call()).1, 1);
        world.account = 7;
        assert_eq!(cost(world.call()).1, requests);
    }
}

#[test]
fn an_outage_that_names_nobody_is_followed_by_pins() {
    assert_eq!(
        World::new(&[Down { is_named: false }, QUICK])
            .call()
            .served_by,
        [0, 0, 1].map(Some)
    );
}

#[test]
fn a_race_stays_within_what_the_user_allowed() {
    let mut world = World::new(&[HUNG, QUICK, QUICK]);
    world.parameters.routing = Routing::new().ignore(["p1"]);
    assert_eq!(world.call().served_by, [0, 0, 2].map(Some));
    world.parameters.routing = Routing::new().pin("p0");
    let pinned = world.call();
    assert_eq!(
        (pinned.result, pinned.most_open),
        (Err(ErrorKind::Deadline), 1)
    );
}
