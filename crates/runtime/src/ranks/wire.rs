//! What carries messages between ranks.

use std::sync::mpsc::{self, Receiver, Sender};

use bingata_effects::tape;

use crate::Error;

/// Carries messages without ever waiting. Those from one rank to another arrive in order.
pub trait Wire: Send {
    /// Starts a message on its way.
    fn send(&mut self, to: usize, words: Vec<u64>) -> Result<(), Error>;

    /// Moves all messages along, and gives the next that has arrived, with its sender.
    fn poll(&mut self, spares: &mut Spares) -> Option<(usize, Vec<u64>)>;

    /// Whether a message that was sent still needs polling here to arrive.
    fn is_sending(&self) -> bool;
}

/// The memory of old messages. Touching new memory would cost more than sending what it holds.
#[derive(Default)]
pub struct Spares(Vec<Vec<u64>>);

impl Spares {
    /// The allocator reuses shorter ones by itself.
    const SHORTEST: usize = 1 << 12;
    /// A message to each neighbour of a box, and one from each.
    const MOST: usize = 2 * 26;

    /// So many words, which hold anything.
    pub fn take(&mut self, length: usize) -> Vec<u64> {
        let fits = |spare: &Vec<u64>| (length..=2 * length).contains(&spare.capacity());
        let mut words = self.0.iter().rposition(fits).map_or_else(Vec::new, |at| self.0.remove(at));
        // In huge pages if it is long, since each page is pinned for each transfer.
        if words.is_empty() {
            tape::reserve(&mut words, length);
        }
        words.resize(length, 0);
        words
    }

    pub fn keep(&mut self, words: Vec<u64>) {
        self.0.extend((words.capacity() >= Self::SHORTEST).then_some(words));
        self.0.drain(..self.0.len().saturating_sub(Self::MOST));
    }
}

/// A wire between threads.
pub struct Channels {
    rank: usize,
    outboxes: Vec<Sender<(usize, Vec<u64>)>>,
    inbox: Receiver<(usize, Vec<u64>)>,
}

impl Channels {
    /// Each rank's end.
    pub fn among(count: usize) -> impl Iterator<Item = Channels> {
        let (outboxes, inboxes): (Vec<_>, Vec<_>) = (0..count).map(|_| mpsc::channel()).unzip();
        let end = move |(rank, inbox)| Channels { rank, outboxes: outboxes.clone(), inbox };
        inboxes.into_iter().enumerate().map(end)
    }
}

impl Wire for Channels {
    fn send(&mut self, to: usize, words: Vec<u64>) -> Result<(), Error> {
        self.outboxes[to].send((self.rank, words)).map_err(|_| Error::RankLeft(to))
    }

    fn poll(&mut self, _: &mut Spares) -> Option<(usize, Vec<u64>)> {
        self.inbox.try_recv().ok()
    }

    fn is_sending(&self) -> bool {
        false
    }
}
