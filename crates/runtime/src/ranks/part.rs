//! How a grid is dealt out among ranks.

use std::borrow::Cow;
use std::ops::Range;

use bingata_machine::{Array, Cells, Elem, Reducer, Reduction};

use crate::area::SUM_RUN;
use crate::{Error, Ranks};

/// What a cut costs along x, y and z, as if it added so many cells to each part. One across x costs
/// most, since it breaks rows. One across y costs least, since tiles are cut that way in any case.
const CUT_COSTS: [usize; 3] = [SUM_RUN as usize, 2, 3];

/// The box of cells that one rank holds. An idle rank's is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// Its first cell along x, y and z.
    pub start: [usize; 3],
    /// Its cells along x, y and z.
    pub size: [usize; 3],
    /// Those of the grid.
    pub whole: [usize; 3],
    is_shared: bool,
}

impl Part {
    /// This rank's part of a grid with `whole` cells along x, y and z.
    pub fn of(whole: [usize; 3], ranks: &Ranks) -> Part {
        Part::all(whole, ranks.count())[ranks.rank()]
    }

    /// Each rank's part, among `count` ranks, such that the largest and its halo are least.
    ///
    /// Rows are cut only between the runs in which they are summed, which keeps the bits of sums.
    pub fn all(whole: [usize; 3], count: usize) -> Vec<Part> {
        let grain = [SUM_RUN as usize, 1, 1];
        let grains = [0, 1, 2].map(|axis| whole[axis].div_ceil(grain[axis]));
        let cost = |cuts: &[usize; 3]| {
            let length = |axis: usize| match cuts[axis] {
                1 => whole[axis],
                cuts => grains[axis].div_ceil(cuts) * grain[axis] + CUT_COSTS[axis],
            };
            ([0, 1, 2].map(|axis| length(axis) as u128).into_iter().product::<u128>(), *cuts)
        };
        let choices = (1..=grains[0].min(count)).flat_map(|x| {
            (1..=grains[1].min(count / x)).map(move |y| [x, y, grains[2].min(count / (x * y))])
        });
        let cuts = choices.min_by_key(cost).expect("one part is always a choice");
        let part = |rank: usize| {
            let place = [rank % cuts[0], rank / cuts[0] % cuts[1], rank / (cuts[0] * cuts[1])];
            let face = |axis: usize, at: usize| {
                (at * grains[axis] / cuts[axis] * grain[axis]).min(whole[axis])
            };
            let start = [0, 1, 2].map(|axis| face(axis, place[axis]));
            let size = [0, 1, 2].map(|axis| face(axis, place[axis] + 1) - start[axis]);
            let [start, size] = if size.contains(&0) { [[0; 3]; 2] } else { [start, size] };
            Part { start, size, whole, is_shared: count > 1 }
        };
        (0..count).map(part).collect()
    }

    /// How many cells it has.
    pub fn cells(&self) -> usize {
        self.size.into_iter().fold(1, usize::saturating_mul)
    }

    /// The position in the whole grid of its own cell number `cell`.
    pub fn position(&self, cell: usize) -> usize {
        let ([nx, ny, _], [x, y, z]) = (self.size, self.start);
        let row = (z + cell / (nx * ny)) * self.whole[1] + y + cell / nx % ny;
        row * self.whole[0] + x + cell % nx
    }

    /// Its cells in order, as the longest ranges of positions in the whole grid.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.runs_of(0..self.cells())
    }

    /// The same, for some of its own `cells`.
    pub fn runs_of(&self, cells: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let last = (0..2).find(|&axis| self.size[axis] < self.whole[axis]).unwrap_or(2);
        let length = self.size[..=last].iter().product::<usize>().max(1);
        let run = move |number: usize| {
            let (first, end) = (cells.start.max(number * length), (number + 1) * length);
            self.position(first)..self.position(first) + cells.end.min(end) - first
        };
        (cells.start / length..cells.end.div_ceil(length)).map(run)
    }

    /// The sum over all ranks of the `term` of each own cell, with the same bits however many share it.
    pub fn sum(&self, ranks: &Ranks, term: impl Fn(usize) -> f64) -> Result<f64, Error> {
        let (mut total, width) = ([Reducer::new(Reduction::Sum)], self.size[0].max(1));
        for row in (0..self.cells()).step_by(width) {
            let run = |first| (first..(row + width).min(first + SUM_RUN as usize)).map(&term).sum();
            total[0].add((row..row + width).step_by(SUM_RUN as usize).map(run));
        }
        ranks.merge(&mut total, &mut [])?;
        Ok(total[0].result())
    }

    /// An array of just its cells, which serves wherever a whole one does.
    pub fn array(&self, elem: Elem, values: impl IntoIterator<Item = f64>) -> Array {
        self.holding(Array::collect(self.size, elem, values).into_cells())
    }

    /// The same, of `cells` as they are.
    pub fn holding(&self, cells: Cells) -> Array {
        let array = Array::new(self.size, cells);
        if self.is_shared { array.into_part_of(self.whole) } else { array }
    }

    /// Its cells of `array`, which has all those of the grid or just these.
    pub fn cut_from<'a>(&self, array: &'a Array) -> Cow<'a, Array> {
        assert_eq!(array.whole_size(), self.whole, "the array does not fit the grid");
        if array.size() == self.size {
            return Cow::Borrowed(array);
        }
        assert!(!array.is_part(), "the array is another rank's part");
        Cow::Owned(self.array(array.elem(), self.runs().flatten().map(|cell| array.at(cell))))
    }

    /// On every rank, the whole array of which each gives its `own` part. A whole one stays as it is.
    pub fn join(own: Array, ranks: &Ranks) -> Result<Array, Error> {
        if !own.is_part() {
            return Ok(own);
        }
        let part = Part::of(own.whole_size(), ranks);
        let mut bits = vec![0; part.whole.iter().product()];
        for (cell, position) in part.runs().flatten().enumerate() {
            bits[position] = own.at(cell).to_bits();
        }
        ranks.merge(&mut [], &mut bits)?;
        let values = bits.into_iter().map(f64::from_bits);
        Ok(Array::collect(part.whole, own.elem(), values))
    }
}
