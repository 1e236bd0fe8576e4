//! Bounds inference: where each step must run so that a tile's results are right.
//!
//! Tiles never wait for each other. Each computes for itself the margin that it needs.

use bingata_compiler::{BufferId, Filler, Step, Sweep};
use bingata_machine::Offset;

use super::area::{Area, Cell, Layout, PLANES};
use crate::caches::Caches;

/// A tile's place in its grid. Coordinates count from the tile's first cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub tile: Area,
    pub grid: Area,
    /// The periodic axes that the tile spans within a plane. There a margin is copied from the
    /// other end, not computed.
    pub wraps: [bool; 3],
}

impl Site {
    pub fn new(layout: &Layout, origin: Cell, size: Cell) -> Site {
        let spans = |axis: usize| layout.periodic[axis] && size[axis] == layout.size[axis];
        let (tile, mut grid) =
            (Area::of_size(size), Area::of_size(layout.size).relative_to(origin));
        // Where ranks cut a periodic axis, their halos do the wrapping.
        for axis in (0..3).filter(|&axis| layout.periodic[axis] && layout.cut[axis]) {
            grid.0[axis] = Site::remote(size).grid.0[axis];
        }
        Site { tile, grid, wraps: [0, 1, 2].map(|axis| axis != PLANES && spans(axis)) }
    }

    /// The area, with the tile's own range along each axis that the tile wraps around.
    pub fn spanned(&self, area: Area) -> Area {
        let wrapped = (0..3).filter(|&axis| self.wraps[axis] && !area.is_empty());
        wrapped.fold(area, |area, axis| area.with(axis, self.tile.range(axis)))
    }

    /// A tile far from every face.
    pub fn remote(size: Cell) -> Site {
        Site { tile: Area::of_size(size), grid: Area([[-1 << 40, 1 << 40]; 3]), wraps: [false; 3] }
    }
}

/// What each step of a sweep reads.
pub struct Stencils<'s> {
    pub sweep: &'s Sweep,
    pub layout: Layout,
    /// For each load of each stage, how far its reads move the bounds of an area.
    footprints: Vec<Vec<Area>>,
}

pub struct Bounds {
    /// Where each step runs.
    pub steps: Vec<Area>,
    /// Where each buffer is read.
    pub needs: Vec<Area>,
}

impl<'s> Stencils<'s> {
    pub fn new(sweep: &'s Sweep, layout: Layout) -> Stencils<'s> {
        let area = |ends: [Offset; 2]| {
            let ends = ends.map(|offset| layout.arrange(offset.0));
            Area([0, 1, 2].map(|axis| ends.map(|end| end[axis].into())))
        };
        let footprints = sweep.steps.iter().map(|step| match step {
            Step::Compute(stage) => stage.footprints().into_iter().map(area).collect(),
            _ => vec![],
        });
        Stencils { sweep, layout, footprints: footprints.collect() }
    }

    /// The bytes of the arrays that are read or written, in units of all cores' last caches.
    pub fn cachefuls(&self) -> f64 {
        let cells: f64 = self.layout.size.iter().map(|&n| n as f64).product();
        cells * self.sweep.bytes_a_cell() as f64 / Caches::total()
    }

    pub fn infer(&self, site: &Site) -> Bounds {
        let mut needs = vec![Area::default(); self.sweep.buffers.len()];
        let mut steps = vec![Area::default(); self.sweep.steps.len()];
        for (position, step) in self.sweep.steps.iter().enumerate().rev() {
            let written = step.writes().iter().map(|buffer| needs[buffer.0]).reduce(Area::hull);
            let area = written.unwrap_or(site.tile);
            let area = if matches!(step, Step::Compute(_)) { site.spanned(area) } else { area };
            steps[position] = area;
            self.reads(position, area, site, |b, read| needs[b.0] = needs[b.0].hull(read));
        }
        Bounds { steps, needs }
    }

    /// Reports what a step reads when it runs on `area`.
    pub fn reads(
        &self,
        position: usize,
        area: Area,
        site: &Site,
        mut read: impl FnMut(BufferId, Area),
    ) {
        let mut read = |buffer, area: Area| (!area.is_empty()).then(|| read(buffer, area));
        match self.sweep.steps[position] {
            Step::Fetch(_) | Step::Inject { .. } => {}
            Step::Keep(from) => _ = read(from, area),
            Step::Compute(ref stage) => {
                for (&buffer, &footprint) in stage.loads.iter().zip(&self.footprints[position]) {
                    read(buffer, area.grown(footprint));
                }
            }
            Step::Extend { from, axis, ghosts, .. } => {
                let axis = self.layout.axis(axis);
                let (inside, cells) = (site.grid.range(axis), site.grid.length(axis));
                read(from, area.within(axis, inside.clone()));
                for (ghost, outside) in ghosts.into_iter().zip(area.around(axis, inside.clone())) {
                    if let Some(Filler::Buffer(add)) = ghost.add {
                        read(add, outside);
                    }
                    let source = |index| {
                        Some(ghost.copy.source(index - inside.start, cells)? + inside.start)
                    };
                    let [start, end] = outside.0[axis];
                    if let (false, Some(a), Some(b)) =
                        (outside.is_empty(), source(start), source(end - 1))
                    {
                        read(from, outside.with(axis, a.min(b)..a.max(b) + 1));
                    }
                }
            }
        }
    }
}

impl Bounds {
    /// All that any step touches.
    pub fn extent(&self) -> Area {
        self.steps.iter().chain(&self.needs).copied().fold(Area::default(), Area::hull)
    }
}
