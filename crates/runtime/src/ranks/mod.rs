//! Several processes that each hold one part of the grid, and what they do together.
//!
//! Every rank runs the same program and has the same scalars, so all take the same decisions. What
//! differs between them, such as the clock, must go through [`Ranks`] before it decides anything.
//!
//! [`Ranks`] builds its [`collective`] operations on the [`post`], which needs only a [`Wire`]: MPI, or threads.

mod collective;
pub mod halo;
mod launch;
#[cfg(feature = "mpi")]
mod mpi;
mod part;
mod post;
mod wire;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Error;
pub use part::Part;
use post::Post;
pub use post::{Ending, Traffic};
use wire::{Channels, Wire};

/// This process's place among those that share a computation.
///
/// A method that gives a `Result` is collective: all ranks must call it, in the same order. It
/// fails, and does not hang, if a rank that it waits for has left.
#[derive(Clone)]
pub struct Ranks {
    rank: usize,
    count: usize,
    machine: Machine,
    post: Option<Arc<Mutex<Post>>>,
}

/// The ranks that share this one's memory.
#[derive(Clone, Copy)]
struct Machine {
    /// The first of them, which names the machine.
    first: u64,
    place: usize,
    count: usize,
}

impl Ranks {
    /// A process that shares its work with no other.
    pub const ALONE: &Ranks =
        &Ranks { rank: 0, count: 1, machine: Machine { first: 0, place: 0, count: 1 }, post: None };

    /// Runs `work` on `count` threads as if each were a rank, and gives what each returns.
    pub fn on_threads<R: Send>(count: usize, work: impl Fn(&Ranks) -> R + Sync) -> Vec<R> {
        struct Leaving(Ranks);
        impl Drop for Leaving {
            fn drop(&mut self) {
                self.0.leave(0);
            }
        }
        std::thread::scope(|scope| {
            let start = |(rank, wire)| {
                let machine = Machine { first: 0, place: rank, count };
                let (ranks, work) = (Leaving(Ranks::over(wire, rank, count, machine)), &work);
                scope.spawn(move || work(&{ ranks }.0))
            };
            let threads: Vec<_> = Channels::among(count).enumerate().map(start).collect();
            let join = |thread: std::thread::ScopedJoinHandle<R>| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            threads.into_iter().map(join).collect()
        })
    }

    fn over(wire: impl Wire + 'static, rank: usize, count: usize, machine: Machine) -> Ranks {
        let post = Arc::new(Mutex::new(Post::new(Box::new(wire), rank, count)));
        Ranks { rank, count, machine, post: (count > 1).then_some(post) }
    }

    /// This one's number, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// How many run on this machine, this one included.
    pub fn on_this_machine(&self) -> usize {
        self.machine.count
    }

    /// This one's number among those, from 0.
    pub(crate) fn place_on_this_machine(&self) -> usize {
        self.machine.place
    }

    /// Whether there is no other.
    #[inline]
    pub fn is_alone(&self) -> bool {
        self.count == 1
    }

    /// Whether this is the one that prints and writes files.
    pub fn is_first(&self) -> bool {
        self.rank == 0
    }

    /// Moves messages along, without waiting. MPI may do so only while it is called.
    #[inline]
    pub(crate) fn poll(&self) {
        if let Some(mut post) = self.post() {
            post.poll();
        }
    }

    /// What this rank has sent so far.
    pub fn traffic(&self) -> Traffic {
        self.post().map(|post| post.traffic).unwrap_or_default()
    }

    /// Ends this rank's share of the work with an exit `status`, and waits until all have ended.
    pub fn leave(&self, status: u8) -> Ending {
        self.post().map_or(Ending { status, is_ours: true }, |mut post| post.leave(status))
    }

    /// Passes on the `outcome` of work that may fail on this rank alone. After a failure it is out
    /// of step with the others, so that nothing collective may succeed again.
    #[inline]
    pub(crate) fn watch<T>(&self, outcome: Result<T, Error>) -> Result<T, Error> {
        outcome.inspect_err(|_| self.post().into_iter().for_each(|mut post| post.close()))
    }

    /// The post, where there are other ranks.
    pub(crate) fn shared_post(&self) -> MutexGuard<'_, Post> {
        self.post().expect("there are other ranks")
    }

    #[inline]
    fn post(&self) -> Option<MutexGuard<'_, Post>> {
        Some(self.post.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
