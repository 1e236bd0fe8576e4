//! Reductions whose result does not depend on the order of their terms.

use super::arithmetic::binary;
use super::exact_sum::ExactSum;
use crate::{Binary, Reduction};

/// A reduction in progress. Any split of the terms among reducers gives the same bits.
#[derive(Clone, Debug)]
pub struct Reducer {
    kind: Reduction,
    sum: ExactSum,
    extreme: f64,
}

impl Reducer {
    /// A reduction of no terms.
    pub fn new(kind: Reduction) -> Reducer {
        Reducer { kind, sum: ExactSum::default(), extreme: kind.identity() }
    }

    /// Takes in more terms.
    #[inline]
    pub fn add(&mut self, terms: impl IntoIterator<Item = f64>) {
        let terms = terms.into_iter();
        match self.kind {
            Reduction::Sum => terms.for_each(|term| self.sum.add(term)),
            Reduction::Min => {
                self.extreme = terms.fold(self.extreme, |a, b| binary(Binary::Min, a, b))
            }
            Reduction::Max => {
                self.extreme = terms.fold(self.extreme, |a, b| binary(Binary::Max, a, b))
            }
        }
    }

    /// Takes in all the terms of another reducer of the same kind.
    pub fn merge(&mut self, other: &Reducer) {
        match self.kind {
            Reduction::Sum => self.sum.merge(&other.sum),
            _ => self.add([other.extreme]),
        }
    }

    /// Appends all that it knows, for another process to read.
    pub fn write_words(&self, words: &mut Vec<u64>) {
        match self.kind {
            Reduction::Sum => self.sum.write_words(words),
            _ => words.push(self.extreme.to_bits()),
        }
    }

    /// Takes a reducer of this kind from the front of `words`.
    pub fn read_words(&self, words: &mut &[u64]) -> Reducer {
        let mut next = || *words.split_off_first().expect("a whole reducer was written");
        let mut read = Reducer::new(self.kind);
        match self.kind {
            Reduction::Sum => read.sum = ExactSum::read_words(next),
            _ => read.extreme = f64::from_bits(next()),
        }
        read
    }

    /// The result so far.
    pub fn result(&self) -> f64 {
        match self.kind {
            Reduction::Sum => self.sum.result(),
            // Which of 0 and -0 wins a tie depends on the order, and adding 0 erases that.
            _ => self.extreme + 0.0,
        }
    }
}
