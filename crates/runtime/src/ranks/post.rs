//! Waiting for messages, and leaving without leaving anyone waiting.
//!
//! # Why no rank hangs
//!
//! A rank that ends, for whatever reason, sends every other a farewell, and takes in messages until
//! it has all of theirs. A farewell arrives after all else from its sender. So a rank that waits for
//! a message either gets it or gets the farewell, and then it fails and says farewell in turn.

use std::collections::VecDeque;
use std::thread;
use std::time::{Duration, Instant};

use super::wire::{Spares, Wire};
use crate::Error;

/// A rank offers its core to others at once, and after this long it sleeps between polls.
const PATIENCE: Duration = Duration::from_millis(2);
const NAP: Duration = Duration::from_micros(50);

/// The last word of a message says what it is.
const LETTER: u64 = 0;
const FAREWELL: u64 = 1;

/// Why a rank left. Of the least reason, the first rank speaks for all.
const FAILED: u64 = 0;
const STRANDED: u64 = 1;
const DONE: u64 = 2;

/// How the work of all ranks ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ending {
    /// The exit status for all.
    pub status: u8,
    /// Whether this is the one rank that should say why.
    pub is_ours: bool,
}

/// What a rank has sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Traffic {
    pub messages: u64,
    pub bytes: u64,
}

pub struct Post {
    wire: Box<dyn Wire>,
    spares: Spares,
    rank: usize,
    letters: Vec<VecDeque<Vec<u64>>>,
    /// The reason and the status of each rank that has left.
    farewells: Vec<Option<[u64; 2]>>,
    /// The rank whose failure has put this one out of step, which may be itself.
    lost: Option<usize>,
    pub traffic: Traffic,
}

impl Post {
    pub fn new(wire: Box<dyn Wire>, rank: usize, count: usize) -> Post {
        let (letters, farewells) = (vec![VecDeque::new(); count], vec![None; count]);
        let (spares, traffic) = Default::default();
        Post { wire, spares, rank, letters, farewells, lost: None, traffic }
    }

    /// A message with room for so many bytes, which hold anything.
    pub fn blank(&mut self, bytes: usize) -> Vec<u64> {
        let mut words = self.spares.take(bytes.div_ceil(size_of::<u64>()) + 1);
        words.pop();
        words
    }

    /// Gets memory ready for messages of these sizes, so that the first of them do not wait for it.
    pub fn reserve(&mut self, sizes: impl Iterator<Item = usize>) {
        for words in Vec::from_iter(sizes.map(|bytes| self.blank(bytes))) {
            self.recycle(words);
        }
    }

    /// Takes back a message that has been read.
    pub fn recycle(&mut self, words: Vec<u64>) {
        self.spares.keep(words);
    }

    /// Starts a message on its way. One that was [blank](Self::blank) is not copied.
    pub fn send(&mut self, to: usize, mut words: Vec<u64>) -> Result<(), Error> {
        self.check_open()?;
        self.traffic.messages += 1;
        self.traffic.bytes += size_of_val(&words[..]) as u64;
        words.reserve_exact(1);
        words.push(LETTER);
        self.wire.send(to, words).inspect_err(|_| self.close())
    }

    /// Waits for the next message from a rank.
    pub fn receive(&mut self, from: usize) -> Result<Vec<u64>, Error> {
        self.check_open()?;
        self.wait(|post| !post.letters[from].is_empty() || post.farewells[from].is_some());
        self.letters[from].pop_front().ok_or_else(|| Error::RankLeft(*self.lost.insert(from)))
    }

    /// Waits until no other rank needs this one's help to get what it was sent.
    pub fn flush(&mut self) {
        self.wait(|post| !post.wire.is_sending());
    }

    /// Moves messages along, without waiting.
    pub fn poll(&mut self) {
        while let Some((from, mut words)) = self.wire.poll(&mut self.spares) {
            match words.pop() {
                Some(LETTER) => self.letters[from].push_back(words),
                _ => self.farewells[from] = Some([words[0], words[1]]),
            }
        }
    }

    /// Refuses all further messages.
    pub fn close(&mut self) {
        self.lost.get_or_insert(self.rank);
    }

    pub fn leave(&mut self, status: u8) -> Ending {
        if self.farewells[self.rank].is_none() {
            let is_stranded = self.lost.is_some_and(|rank| rank != self.rank);
            let reason = match status {
                0 => DONE,
                _ if is_stranded => STRANDED,
                _ => FAILED,
            };
            self.close();
            self.farewells[self.rank] = Some([reason, status.into()]);
            for other in (0..self.farewells.len()).filter(|&other| other != self.rank) {
                // A rank that cannot be reached waits for nothing.
                let _ = self.wire.send(other, vec![reason, status.into(), FAREWELL]);
            }
            self.wait(|post| post.farewells.iter().all(Option::is_some) && !post.wire.is_sending());
        }
        let farewells = self.farewells.iter().flatten().enumerate();
        let (speaker, &[_, status]) =
            farewells.min_by_key(|(_, [reason, _])| reason).expect("there is this rank's");
        Ending { status: status as u8, is_ours: speaker == self.rank }
    }

    fn check_open(&self) -> Result<(), Error> {
        self.lost.map_or(Ok(()), |rank| Err(Error::RankLeft(rank)))
    }

    fn wait(&mut self, is_over: impl Fn(&Post) -> bool) {
        let mut since = None;
        while !is_over(self) {
            match since {
                None => since = Some(Instant::now()),
                Some(since) if since.elapsed() < PATIENCE => thread::yield_now(),
                Some(_) => thread::sleep(NAP),
            }
            self.poll();
        }
    }
}
