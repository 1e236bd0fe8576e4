use std::sync::Barrier;

use super::*;

/// The tiles that each call of the work won, with its thread.
fn deal(
    team: &Team,
    tiles: usize,
    threads: usize,
    pause: impl Fn() + Sync,
) -> Vec<(usize, Vec<usize>)> {
    let work = |thread, tiles: Tiles| vec![(thread, tiles.inspect(|_| pause()).collect())];
    team.share(tiles, threads, work, |a, b| [a, b].concat())
}

#[test]
fn each_tile_goes_out_once_however_many_threads_come() {
    let (team, mut rng) = (Team::new(64), fastrand::Rng::with_seed(0));
    for _ in 0..300 {
        let (tiles, threads) = (rng.usize(..200), rng.usize(1..=70));
        let hands = deal(&team, tiles, threads, || {});
        let mut all = Vec::from_iter(hands.into_iter().flat_map(|(_, tiles)| tiles));
        all.sort_unstable();
        assert_eq!(all, Vec::from_iter(0..tiles), "{threads} threads");
    }
}

#[test]
fn threads_that_keep_pace_work_at_once_and_on_their_own_tiles() {
    let (team, abreast) = (Team::new(64), Barrier::new(64));
    for each in [1, 3] {
        let mut hands = deal(&team, 64 * each, 64, || _ = abreast.wait());
        hands.sort();
        let own = |thread| (thread, Vec::from_iter(thread * each..(thread + 1) * each));
        assert_eq!(hands, Vec::from_iter((0..64).map(own)));
    }
}

#[test]
fn the_results_of_64_threads_meet_in_a_dozen_merges_one_after_another() {
    let (team, abreast) = (Team::new(64), Barrier::new(64));
    let work = |_, _: Tiles| (abreast.wait(), 0).1;
    assert!(team.share(64, 64, work, |ours: usize, theirs| ours.max(theirs) + 1) <= 12);
}

#[test]
fn a_panic_reaches_the_caller_and_the_team_works_on() {
    let (team, abreast) = (Team::new(8), Barrier::new(8));
    let work = |thread, _: Tiles| assert_ne!((abreast.wait(), thread).1, 7);
    assert!(catch_unwind(AssertUnwindSafe(|| team.share(8, 8, work, |(), ()| ()))).is_err());
    assert_eq!(team.share(20, 8, |_, tiles| tiles.count(), |a, b| a + b), 20);
}

#[test]
fn sleeping_workers_end_with_a_team_that_has_panicked() {
    let team = Team::new(4);
    let work = |thread, _: Tiles| assert_ne!(thread, 0);
    assert!(catch_unwind(AssertUnwindSafe(|| team.share(4, 4, work, |(), ()| ()))).is_err());
    thread::sleep(1000 * PATIENCE);
    let desks = Arc::downgrade(&team.desks);
    drop(team);
    let have_ended = |_| (thread::sleep(100 * PATIENCE), desks.strong_count() == 0).1;
    assert!((0..1000).any(have_ended));
}
