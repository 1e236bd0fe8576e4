//! The cells that a rank reads but does not hold, and the messages that bring them.
//!
//! Bounds inference says what a sweep reads of each array for a rank's part of the grid. Every rank
//! works that out for every other, so a message needs no header: it is those cells, in order.
//!
//! While messages travel, a rank can sweep its [`interior`]. The *seams* [`around`] that come last.

use std::fmt;

use bingata_compiler::{BufferId, Step};
use bingata_machine::Elem;

use crate::area::{Area, CELLS, Cell, Layout, PLANES, ROWS, SUM_RUN};
use crate::bounds::{Site, Stencils};

/// What one rank sends and receives before it can finish a sweep.
pub struct Halo {
    pub outgoing: Vec<Parcel>,
    pub incoming: Vec<Parcel>,
    /// What the rank reads of its own cells.
    pub own: Vec<Piece>,
}

/// All that goes to one rank, or comes from it.
pub struct Parcel {
    pub rank: usize,
    pub pieces: Vec<Piece>,
}

/// A box of one array, which one rank holds.
pub struct Piece {
    pub buffer: BufferId,
    pub elem: Elem,
    /// Where it is read, which may be outside the grid on a periodic axis.
    pub area: Area,
    /// How far that is from where it is held.
    lap: Cell,
}

impl Halo {
    /// The halo of `rank`, where each rank holds one of `parts`, and sweeps the `region` for that.
    pub fn new(
        stencils: &Stencils,
        parts: &[Area],
        rank: usize,
        region: impl Fn(Area) -> Area,
    ) -> Halo {
        let ours = reads(stencils, region(parts[rank]));
        let parcel = |other: usize, reads: &[_], holder: usize| {
            let pieces = pieces(stencils, reads, parts[holder]);
            (other != rank && !pieces.is_empty()).then_some(Parcel { rank: other, pieces })
        };
        let to = |other: usize| parcel(other, &reads(stencils, region(parts[other])), rank);
        Halo {
            outgoing: (0..parts.len()).filter_map(to).collect(),
            incoming: (0..parts.len()).filter_map(|other| parcel(other, &ours, other)).collect(),
            own: pieces(stencils, &ours, parts[rank]),
        }
    }

    /// The bytes of all its messages, both ways.
    pub fn bytes(&self) -> usize {
        self.outgoing.iter().chain(&self.incoming).map(Parcel::bytes).sum()
    }
}

impl fmt::Display for Halo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bytes: usize = self.outgoing.iter().map(Parcel::bytes).sum();
        write!(f, "sends {bytes} bytes in {} messages", self.outgoing.len())
    }
}

/// The cells of each fetched array that a sweep reads for its results in `region`.
pub fn reads(stencils: &Stencils, region: Area) -> Vec<(BufferId, Area)> {
    if region.is_empty() {
        return vec![];
    }
    let needs = stencils.infer(&Site::new(&stencils.layout, region.start(), region.size())).needs;
    let read = |step: &Step| {
        let Step::Fetch(buffer) = *step else { return None };
        Some((buffer, in_grid(&stencils.layout, region, needs[buffer.0])))
    };
    stencils.sweep.steps.iter().filter_map(read).collect()
}

/// The cells of the grid that cover `region` and an `area` that is counted from its start. Along an
/// axis that no rank cuts, that is taken to be all of them.
pub fn in_grid(layout: &Layout, region: Area, area: Area) -> Area {
    let narrow = |area: Area, axis: usize| match (layout.cut[axis], layout.periodic[axis]) {
        (true, true) => area,
        (true, false) => area.within(axis, 0..layout.size[axis]),
        (false, _) => area.with(axis, 0..layout.size[axis]),
    };
    (0..3).fold(area.relative_to(region.start().map(|index| -index)).hull(region), narrow)
}

/// A large box in `part` for which all that is `read` lies in `part`.
pub fn interior(part: Area, read: impl Fn(Area) -> Area) -> Area {
    let (outer, mut inner) = (read(part), part);
    for axis in [CELLS, ROWS, PLANES] {
        let ([start, end], [first, limit]) = (part.0[axis], outer.0[axis]);
        let grain = if axis == CELLS { SUM_RUN } else { 1 };
        let inner_end = if limit > end { (end - (limit - end)) & -grain } else { end };
        inner.0[axis] = [(start + (start - first) + grain - 1) & -grain, inner_end];
    }
    // A mirror at one face can reach past a seam at the other.
    if !inner.is_empty() && part.contains(read(inner)) { inner } else { Area::default() }
}

/// Boxes that make up `outer` but for `inner`.
pub fn around(inner: Area, outer: Area) -> Vec<Area> {
    if inner.is_empty() {
        return Vec::from_iter((!outer.is_empty()).then_some(outer));
    }
    let (mut boxes, mut rest) = (Vec::new(), outer);
    for axis in [CELLS, ROWS, PLANES] {
        boxes.extend(rest.around(axis, inner.range(axis)).into_iter().filter(|it| !it.is_empty()));
        rest = rest.within(axis, inner.range(axis));
    }
    boxes
}

/// The parts of `reads` that lie in `held`, in any lap of the grid.
fn pieces(stencils: &Stencils, reads: &[(BufferId, Area)], held: Area) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for &(buffer, read) in reads {
        let laps = |axis: usize| {
            let ([start, end], period) = (read.0[axis], stencils.layout.size[axis]);
            (start.div_euclid(period)..=(end - 1).div_euclid(period)).map(move |lap| lap * period)
        };
        let laps = laps(PLANES).flat_map(|plane| {
            laps(ROWS).flat_map(move |row| laps(CELLS).map(move |x| [x, row, plane]))
        });
        let piece = |lap: Cell| {
            let area = read.intersect(held.relative_to(lap.map(|cells| -cells)));
            Piece { buffer, elem: stencils.sweep[buffer].elem, area, lap }
        };
        pieces.extend(laps.map(piece).filter(|piece| !piece.area.is_empty()));
    }
    pieces
}

impl Parcel {
    pub fn bytes(&self) -> usize {
        self.pieces.iter().map(Piece::bytes).sum()
    }
}

impl Piece {
    /// Where its holder has it.
    pub fn held(&self) -> Area {
        self.area.relative_to(self.lap)
    }

    pub fn row_bytes(&self) -> usize {
        self.area.length(CELLS) as usize * self.elem.bytes()
    }

    pub fn bytes(&self) -> usize {
        self.area.cells() * self.elem.bytes()
    }
}
