//! Threads that share a sweep's tiles.
//!
//! They form a tree. Each offers the job to a few juniors, works, and merges their results with its
//! own, so no thread does anything once for each of the others.
//!
//! A sweep of a small grid takes microseconds, so a worker spins briefly before it sleeps. Nobody
//! waits for a junior that has not begun: the senior withdraws the offer and stands in. So a busy
//! machine, more threads than cores, or a `fork` that left the workers behind costs speed but never
//! hangs.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// The most juniors that a thread has. With four, 85 threads are three offers from the caller.
const JUNIORS: usize = 4;

/// The most other threads whose tiles one looks at when it has run out.
const NEIGHBOURS: usize = 8;

/// How long a thread spins before it gives up its core.
const PATIENCE: Duration = Duration::from_micros(100);

const IDLE: u8 = 0;
const OFFERED: u8 = 1;
const WORKING: u8 = 2;
const PANICKED: u8 = 3;
const DISMISSED: u8 = 4;

type Job<'j> = &'j (dyn Fn(usize) + Sync);

pub type Tiles<'t> = &'t mut dyn Iterator<Item = usize>;

pub struct Team {
    desks: Arc<[Desk]>,
    /// The lock also keeps jobs one at a time.
    staff: Mutex<Staff>,
}

#[derive(Default)]
struct Staff {
    /// Started when first needed. The caller has the first desk, and these the others.
    workers: Vec<Thread>,
    /// How many tiles all jobs so far have had.
    tiles_shared: u64,
}

/// All that one thread shares with the others, in cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Desk {
    state: AtomicU8,
    job: AtomicPtr<()>,
    /// Tiles are numbered on from job to job, so that nobody need go round and reset this.
    next_tile: AtomicU64,
}

impl Team {
    pub fn new(size: usize) -> Team {
        Team { desks: (0..size).map(|_| Desk::default()).collect(), staff: Mutex::default() }
    }

    pub fn size(&self) -> usize {
        self.desks.len()
    }

    /// Calls `work` on up to `threads` threads, each with its number and the tiles that it wins, and
    /// merges the results. A thread that stands in for another is called once more.
    ///
    /// A thread has the same tiles each time unless it falls behind, so it finds them in its own
    /// cache and on its own memory node.
    pub fn share<R: Send + Sync>(
        &self,
        tiles: usize,
        threads: usize,
        work: impl Fn(usize, Tiles) -> R + Sync,
        merge: impl Fn(R, R) -> R + Sync,
    ) -> R {
        let mut staff = self.staff.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let Staff { workers, tiles_shared } = &mut *staff;
        while workers.len() + 1 < threads.min(self.size()) {
            let (desks, number) = (self.desks.clone(), workers.len() + 1);
            let Ok(worker) = thread::Builder::new().spawn(move || serve(&desks[number], number))
            else {
                break;
            };
            workers.push(worker.thread().clone());
        }
        let (desks, base) = (&self.desks[..threads.min(workers.len() + 1)], *tiles_shared);
        *tiles_shared += tiles as u64;
        Shift { desks, workers, tiles, base }.lead(0, 0, &work, &merge)
    }
}

/// One job, and those who share it.
struct Shift<'t> {
    desks: &'t [Desk],
    workers: &'t [Thread],
    tiles: usize,
    /// What the desks call its first tile.
    base: u64,
}

impl Shift<'_> {
    /// On `thread`, does the work of `desk` and sees to that of all below it.
    fn lead<R: Send + Sync>(
        &self,
        desk: usize,
        thread: usize,
        work: &(impl Fn(usize, Tiles) -> R + Sync),
        merge: &(impl Fn(R, R) -> R + Sync),
    ) -> R {
        let (juniors, results) =
            (juniors(desk, self.desks.len()), [const { OnceLock::new() }; JUNIORS]);
        let job: Job = &|junior| {
            results[junior - juniors.start].get_or_init(|| self.lead(junior, junior, work, merge));
        };
        let withdrawn_even_on_panic = Offers(&self.desks[juniors.clone()]);
        for junior in juniors.clone() {
            self.desks[junior].job.store(&raw const job as *mut (), Relaxed);
            self.desks[junior].state.store(OFFERED, Release);
            self.workers[junior - 1].unpark();
        }
        let mut total = work(thread, &mut self.tiles_for(desk));
        for junior in juniors.clone().filter(|&junior| self.desks[junior].withdraw()) {
            total = merge(total, self.lead(junior, thread, work, merge));
        }
        drop(withdrawn_even_on_panic);
        results.into_iter().filter_map(OnceLock::into_inner).fold(total, merge)
    }

    /// Claims a desk's own tiles, and then what is left at the next few.
    fn tiles_for(&self, desk: usize) -> impl Iterator<Item = usize> {
        let count = self.desks.len();
        // With a tile each there is nothing to even out.
        let visits = if self.tiles > count { count.min(1 + NEIGHBOURS) } else { 1 };
        (desk..desk + visits).flat_map(move |desk| self.claims(desk % count))
    }

    fn claims(&self, desk: usize) -> impl Iterator<Item = usize> {
        let start = |desk: usize| self.base + (desk * self.tiles).div_ceil(self.desks.len()) as u64;
        let (first, end) = (start(desk), start(desk + 1));
        std::iter::from_fn(move || {
            let advance = |next: u64| Some(next.max(first) + 1).filter(|&after| after <= end);
            let next = self.desks[desk].next_tile.fetch_update(Relaxed, Relaxed, advance).ok()?;
            Some((next.max(first) - self.base) as usize)
        })
    }
}

fn juniors(desk: usize, count: usize) -> Range<usize> {
    let first = |desk: usize| (JUNIORS * desk + 1).min(count);
    first(desk)..first(desk + 1)
}

impl Desk {
    /// Takes back an offer, unless the worker has begun.
    fn withdraw(&self) -> bool {
        self.state.compare_exchange(OFFERED, IDLE, AcqRel, Acquire).is_ok()
    }
}

/// Keeps a job alive until no worker can touch it.
struct Offers<'t>(&'t [Desk]);

impl Drop for Offers<'_> {
    fn drop(&mut self) {
        let mut panicked = false;
        for desk in self.0 {
            if desk.state.load(Acquire) != IDLE && !desk.withdraw() {
                wait(|| desk.state.load(Acquire) != WORKING, thread::yield_now);
                panicked |= desk.state.load(Relaxed) == PANICKED;
            }
        }
        assert!(!panicked || thread::panicking(), "a worker thread panicked");
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.desks.iter().for_each(|desk| desk.state.store(DISMISSED, Release));
        let staff = self.staff.get_mut().unwrap_or_else(|poisoned| poisoned.into_inner());
        staff.workers.iter().for_each(Thread::unpark);
    }
}

fn serve(desk: &Desk, number: usize) {
    loop {
        wait(|| matches!(desk.state.load(Relaxed), OFFERED | DISMISSED), thread::park);
        match desk.state.compare_exchange(OFFERED, WORKING, Acquire, Relaxed) {
            Ok(_) => {
                // SAFETY: `Offers` keeps the job alive for as long as this desk is `WORKING`.
                let job = unsafe { *desk.job.load(Relaxed).cast::<Job>() };
                let outcome = catch_unwind(AssertUnwindSafe(|| job(number)));
                desk.state.store(if outcome.is_ok() { IDLE } else { PANICKED }, Release);
            }
            Err(DISMISSED) => return,
            Err(_) => {}
        }
    }
}

fn wait(is_over: impl Fn() -> bool, rest: fn()) {
    let mut since = None;
    loop {
        for _ in 0..64 {
            if is_over() {
                return;
            }
            std::hint::spin_loop();
        }
        if since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
            rest();
        }
    }
}

#[cfg(test)]
mod tests;
