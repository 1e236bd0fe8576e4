//! Builds that run side by side.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// `build` of each source, with one under way on each core.
pub fn side_by_side<R: Send + Sync>(
    sources: &[String],
    build: impl Fn(&String) -> R + Sync,
) -> Vec<R> {
    let results: Vec<_> = sources.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let work = || {
        let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in claims.take_while(|&index| index < sources.len()) {
            results[index].get_or_init(|| build(&sources[index]));
        }
    };
    thread::scope(|scope| {
        for _ in 1..cores().min(sources.len()) {
            scope.spawn(work);
        }
        work();
    });
    results.into_iter().map(|slot| slot.into_inner().expect("each was claimed")).collect()
}

/// How many cores this process may run on. Asking reads several files, so it is done once.
pub fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from))
}
