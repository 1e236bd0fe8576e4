//! Boxes of cells, counted as kernels count them: cells, rows, planes.

use std::ops::Range;

use bingata_compiler::rows::{arrange, layout_axis};
use bingata_machine::{Axis, Grid};

use crate::Part;

pub const CELLS: usize = 0;
pub const ROWS: usize = 1;
pub const PLANES: usize = 2;

/// A row is summed in runs of this many cells, which are then added exactly. Tiles and parts end
/// between runs, so a sum has the same bits however the grid is cut.
pub const SUM_RUN: i64 = 256;

pub type Cell = [i64; 3];

/// The start and the end along each axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Area(pub [[i64; 2]; 3]);

impl Area {
    pub fn of_size(size: Cell) -> Area {
        Area(size.map(|n| [0, n]))
    }

    pub fn start(&self) -> Cell {
        self.0.map(|[start, _]| start)
    }

    pub fn size(&self) -> Cell {
        [CELLS, ROWS, PLANES].map(|axis| self.length(axis))
    }

    /// The first cell of each row, in order.
    pub fn rows(self) -> impl Iterator<Item = Cell> {
        let rows = move |plane| self.range(ROWS).map(move |row| [self.0[CELLS][0], row, plane]);
        self.range(PLANES).filter(move |_| !self.is_empty()).flat_map(rows)
    }

    /// Each cell, in order.
    pub fn each(self) -> impl Iterator<Item = Cell> {
        self.rows().flat_map(move |[_, row, plane]| self.range(CELLS).map(move |x| [x, row, plane]))
    }

    pub fn cells(&self) -> usize {
        self.size().into_iter().fold(1, |cells, length| cells.saturating_mul(length as usize))
    }

    /// How many of its cells come before `cell`.
    pub fn position(&self, cell: Cell) -> usize {
        let further = |at, axis: usize| at * self.length(axis) + cell[axis] - self.0[axis][0];
        [PLANES, ROWS, CELLS].into_iter().fold(0, further) as usize
    }

    pub fn has(&self, cell: Cell) -> bool {
        (0..3).all(|axis| self.range(axis).contains(&cell[axis]))
    }

    pub fn contains(&self, other: Area) -> bool {
        (0..3).all(|axis| other.stays_within(self, axis))
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().any(|[start, end]| start >= end)
    }

    pub fn range(&self, axis: usize) -> Range<i64> {
        self.0[axis][0]..self.0[axis][1]
    }

    pub fn length(&self, axis: usize) -> i64 {
        (self.0[axis][1] - self.0[axis][0]).max(0)
    }

    /// The same, with another range along one axis.
    pub fn with(mut self, axis: usize, range: Range<i64>) -> Area {
        self.0[axis] = [range.start, range.end];
        self
    }

    /// The part within a range along one axis.
    pub fn within(self, axis: usize, range: Range<i64>) -> Area {
        self.with(axis, self.0[axis][0].max(range.start)..self.0[axis][1].min(range.end))
    }

    /// The parts before and after a range along one axis.
    pub fn around(self, axis: usize, range: Range<i64>) -> [Area; 2] {
        [self.within(axis, i64::MIN..range.start), self.within(axis, range.end..i64::MAX)]
    }

    pub fn intersect(self, other: Area) -> Area {
        (0..3).fold(self, |area, axis| area.within(axis, other.range(axis)))
    }

    /// The least area that covers both.
    pub fn hull(self, other: Area) -> Area {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => self.zip(other, [i64::min, i64::max]),
        }
    }

    /// The area with each bound moved by the corresponding one of `by`.
    pub fn grown(self, by: Area) -> Area {
        if self.is_empty() { self } else { self.zip(by, [|a, b| a + b; 2]) }
    }

    /// The same cells, counted from `origin`.
    pub fn relative_to(self, origin: Cell) -> Area {
        Area([0, 1, 2].map(|axis| self.0[axis].map(|bound| bound - origin[axis])))
    }

    pub fn stays_within(&self, other: &Area, axis: usize) -> bool {
        let ([start, end], [first, limit]) = (self.0[axis], other.0[axis]);
        self.is_empty() || (first <= start && end <= limit)
    }

    fn zip(self, other: Area, f: [fn(i64, i64) -> i64; 2]) -> Area {
        Area([0, 1, 2].map(|axis| [0, 1].map(|end| f[end](self.0[axis][end], other.0[axis][end]))))
    }
}

/// A grid, with its axes in the order of an [`Area`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub dims: usize,
    pub size: Cell,
    pub periodic: [bool; 3],
    /// The axes along which no rank holds all cells.
    pub cut: [bool; 3],
}

impl Layout {
    pub fn of(grid: &Grid) -> Layout {
        let space = grid.space();
        let size = arrange(grid.size().map(|n| n as i64), space.dims);
        let periodic = arrange(space.periodic, space.dims);
        Layout { dims: space.dims, size, periodic, cut: [false; 3] }
    }

    /// The layout of a grid that `count` ranks share, and the cells of each.
    pub fn among(grid: &Grid, count: usize) -> (Layout, Vec<Area>) {
        let layout = Layout::of(grid);
        let parts: Vec<_> =
            Part::all(grid.size(), count).iter().map(|it| layout.area(it)).collect();
        let is_cut = |axis: usize| parts.iter().all(|part| part.length(axis) < layout.size[axis]);
        (Layout { cut: [0, 1, 2].map(is_cut), ..layout }, parts)
    }

    fn area(&self, part: &Part) -> Area {
        let bounds = |axis: usize| [part.start[axis], part.start[axis] + part.size[axis]];
        Area(self.arrange([0, 1, 2].map(|axis| bounds(axis).map(|bound| bound as i64))))
    }

    pub fn axis(&self, axis: Axis) -> usize {
        layout_axis(axis, self.dims)
    }

    /// Values for x, y and z, in this order of axes.
    pub fn arrange<T: Copy>(&self, values: [T; 3]) -> [T; 3] {
        arrange(values, self.dims)
    }
}
