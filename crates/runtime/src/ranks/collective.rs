//! What all ranks do together.

use std::fmt::Display;
use std::hash::{BuildHasher, Hash};
use std::time::{Duration, Instant};

use bingata_machine::Reducer;
use rustc_hash::FxBuildHasher;

use super::Ranks;
use crate::Error;

impl Ranks {
    /// Whether `holds` on any rank.
    #[inline]
    pub fn any(&self, holds: bool) -> Result<bool, Error> {
        Ok(self.least((!holds).into())? == 0)
    }

    /// The least `number` of any rank.
    #[inline]
    pub fn least(&self, number: u64) -> Result<u64, Error> {
        if self.is_alone() {
            return Ok(number);
        }
        Ok(self.combine(vec![number], |ours, theirs| ours[0] = ours[0].min(theirs[0]))?[0])
    }

    /// The greatest `number` of any rank.
    #[inline]
    pub fn greatest(&self, number: u64) -> Result<u64, Error> {
        Ok(!self.least(!number)?)
    }

    /// Whether all ranks have the same `number`.
    pub fn agree_on(&self, number: u64) -> Result<bool, Error> {
        Ok(self.least(number)? == self.greatest(number)?)
    }

    /// The longest time that has passed `since` on any rank.
    #[inline]
    pub fn elapsed(&self, since: Instant) -> Result<Duration, Error> {
        Ok(Duration::from_nanos(self.greatest(since.elapsed().as_nanos() as u64)?))
    }

    /// The first rank's `bytes`.
    pub fn broadcast(&self, bytes: &[u8]) -> Result<Vec<u8>, Error> {
        let words = bytes.iter().filter(|_| self.is_first()).map(|&byte| byte.into()).collect();
        Ok(self.gather(words)?.into_iter().map(|word| word as u8).collect())
    }

    /// The `words` of all ranks, one rank's after another's, in an order that differs between them.
    pub fn gather(&self, words: Vec<u64>) -> Result<Vec<u64>, Error> {
        self.combine(words, |ours, theirs| ours.extend(theirs))
    }

    /// How many on this machine, this one included, name the same `thing`, such as a GPU.
    pub(crate) fn sharing(&self, thing: impl Hash) -> Result<usize, Error> {
        let ours = FxBuildHasher.hash_one((self.machine.first, thing));
        Ok(self.gather(vec![ours])?.into_iter().filter(|&theirs| theirs == ours).count())
    }

    /// Fails unless all ranks have the same `thing`, which is `what` the user knows it as.
    /// They compare its text, since a hash may take in addresses.
    pub(crate) fn require_same(
        &self,
        what: &'static str,
        thing: impl Display,
    ) -> Result<(), Error> {
        let are_alike =
            self.is_alone() || self.agree_on(FxBuildHasher.hash_one(thing.to_string()))?;
        are_alike.then_some(()).ok_or(Error::RanksDiffer(what))
    }

    /// On the first rank, the `words` of the rank `from`, which makes them only when they are asked
    /// for. No other rank takes part, and all but the first get none.
    pub fn hand_in(
        &self,
        from: usize,
        words: impl FnOnce() -> Vec<u64>,
    ) -> Result<Option<Vec<u64>>, Error> {
        match self.rank {
            0 if from == 0 => return Ok(Some(words())),
            0 => {
                let mut post = self.shared_post();
                post.send(from, vec![])?;
                return post.receive(from).map(Some);
            }
            rank if rank == from => {
                let mut post = self.shared_post();
                post.receive(0)?;
                post.send(0, words())?;
                post.flush();
            }
            _ => {}
        }
        Ok(None)
    }

    /// Merges all ranks' `totals`, and their `bits`, of which each is 0 on the ranks that lack it.
    pub(crate) fn merge(&self, totals: &mut [Reducer], bits: &mut [u64]) -> Result<(), Error> {
        if self.is_alone() || (totals.is_empty() && bits.is_empty()) {
            return Ok(());
        }
        let (mut words, count) = (bits.to_vec(), bits.len());
        totals.iter().for_each(|total| total.write_words(&mut words));
        let words = self.combine(words, |merged, theirs| {
            let ours = merged.split_off(count);
            merged.iter_mut().zip(theirs).for_each(|(bits, more)| *bits |= more);
            let (mut ours, mut theirs) = (&ours[..], &theirs[count..]);
            for model in &*totals {
                let mut total = model.read_words(&mut ours);
                total.merge(&model.read_words(&mut theirs));
                total.write_words(merged);
            }
        })?;
        let (merged_bits, mut rest) = words.split_at(count);
        bits.copy_from_slice(merged_bits);
        totals.iter_mut().for_each(|total| *total = total.read_words(&mut rest));
        Ok(())
    }

    /// Merges all ranks' `words`, by recursive doubling. The order of merging must not matter.
    fn combine(
        &self,
        mut words: Vec<u64>,
        merge: impl Fn(&mut Vec<u64>, &[u64]),
    ) -> Result<Vec<u64>, Error> {
        let Some(mut post) = self.post() else { return Ok(words) };
        // Each rank past the last power of two has a partner below it, which stands in for it.
        let rounds = self.count.ilog2();
        let partner = self.rank ^ 1 << rounds;
        if partner < self.rank {
            post.send(partner, words)?;
            return post.receive(partner);
        }
        if partner < self.count {
            merge(&mut words, &post.receive(partner)?);
        }
        for other in (0..rounds).map(|round| self.rank ^ 1 << round) {
            post.send(other, words.clone())?;
            merge(&mut words, &post.receive(other)?);
        }
        if partner < self.count {
            post.send(partner, words.clone())?;
        }
        post.flush();
        Ok(words)
    }
}
