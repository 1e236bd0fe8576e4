//! The copying that a route needs, worked out in advance: arrays in and out, ghosts and wraps.

use bingata_compiler::{BufferId, Filler, Step};
use bingata_machine::{Elem, Ghost, Reflection};

use super::area::{Area, CELLS, Cell, PLANES, ROWS};
use super::bounds::Stencils;
use super::memory::in_whole_vectors;
use super::route::Route;

/// Cells to set, in the view at position `to`. A tile's views are its buffers, then their arrays.
pub struct Patch {
    pub to: usize,
    pub elem: Elem,
    pub area: Area,
    pub content: Content,
}

pub enum Content {
    /// The cells at an offset in another view or the same, or else 0, plus an addend.
    Block { from: Option<(usize, Cell)>, negated: bool, add: Option<Filler> },
    /// The same cells of another view, written past the caches. The rows start on a cache line,
    /// and may be rounded up to whole ones.
    Streamed { from: usize },
    /// A few cells of each row, from that row. Most ghosts are such, and small grids are mostly ends.
    Ends(Vec<End>),
}

#[derive(Clone, Copy)]
pub struct End {
    pub to: i64,
    pub from: Option<i64>,
    pub negated: bool,
}

/// The most cells in one [`Content::Ends`].
pub const MOST_ENDS: usize = 8;

/// What a step copies, after its kernel if it has one.
pub fn patches(stencils: &Stencils, route: &Route, position: usize) -> Vec<Patch> {
    let (mut list, area) =
        (List { stencils, route, patches: vec![] }, route.bounds.steps[position]);
    match stencils.sweep.steps[position] {
        Step::Fetch(to) if route.is_apart(to) => list.fetch(to, area),
        Step::Keep(from) => list.keep(from, area),
        Step::Compute(ref stage) => stage.stores.iter().for_each(|&to| list.wrap(to)),
        Step::Extend { from, to, axis, ghosts } => {
            list.extend(from, to, stencils.layout.axis(axis), ghosts, area)
        }
        _ => {}
    }
    list.patches
}

struct List<'l> {
    stencils: &'l Stencils<'l>,
    route: &'l Route,
    patches: Vec<Patch>,
}

impl List<'_> {
    fn array(&self, buffer: BufferId) -> usize {
        self.route.owners.len() + buffer.0
    }

    fn fetch(&mut self, to: BufferId, area: Area) {
        let (layout, site) = (self.stencils.layout, self.route.site);
        // The zeros span the tile too, since its wrapped margins are copied from them.
        let mut inside = site.spanned(area);
        for axis in [PLANES, ROWS, CELLS].into_iter().filter(|&axis| !layout.periodic[axis]) {
            for outside in inside.around(axis, site.grid.range(axis)) {
                self.push(to.0, outside, None, false, None);
            }
            inside = inside.within(axis, site.grid.range(axis));
        }
        // An array's planes wrap by themselves.
        let mut pieces = vec![(inside, [0; 3])];
        for axis in [ROWS, CELLS].into_iter().filter(|&axis| layout.periodic[axis]) {
            pieces = pieces.into_iter().flat_map(|(area, by)| self.laps(area, by, axis)).collect();
        }
        pieces.into_iter().for_each(|(area, by)| self.copy(to.0, self.array(to), by, area));
        self.wrap(to);
    }

    fn keep(&mut self, from: BufferId, area: Area) {
        let (to, elem) = (self.array(from), self.stencils.sweep[from].elem);
        let is_apart = self.route.is_apart(from);
        if is_apart && self.route.streams {
            self.patches.push(Patch {
                to,
                elem,
                area,
                content: Content::Streamed { from: from.0 },
            });
        } else if is_apart {
            return self.copy(to, from.0, [0; 3], area);
        }
        // Whole vectors were written, and may have spilt into the margin.
        let [_, spilt] = in_whole_vectors(area).around(CELLS, area.range(CELLS));
        if !self.stencils.layout.periodic[CELLS] {
            self.push(to, spilt, None, false, None);
        }
    }

    /// Fills a buffer's margins along the axes that the tile wraps around.
    fn wrap(&mut self, buffer: BufferId) {
        let (site, need) = (self.route.site, self.route.bounds.needs[buffer.0]);
        let mut filled = site.spanned(need);
        for axis in [CELLS, ROWS].into_iter().filter(|&axis| site.wraps[axis] && !need.is_empty()) {
            for margin in filled.with(axis, need.range(axis)).around(axis, site.tile.range(axis)) {
                for (area, by) in self.laps(margin, [0; 3], axis) {
                    self.copy(buffer.0, buffer.0, by, area);
                }
            }
            filled = filled.with(axis, need.range(axis));
        }
    }

    fn extend(
        &mut self,
        from: BufferId,
        to: BufferId,
        axis: usize,
        ghosts: [Ghost<Filler>; 2],
        area: Area,
    ) {
        let inside = self.route.site.grid.range(axis);
        if self.route.owners[from.0] != self.route.owners[to.0] {
            self.copy(to.0, from.0, [0; 3], area.within(axis, inside.clone()));
        }
        for (Ghost { copy, add }, outside) in
            ghosts.into_iter().zip(area.around(axis, inside.clone()))
        {
            if copy == Reflection::Zero {
                self.push(to.0, outside, None, false, add);
                continue;
            }
            for index in outside.range(axis) {
                let source = copy.source(index - inside.start, inside.end - inside.start);
                let from = source
                    .map(|source| (from.0, along([0; 3], axis, inside.start + source - index)));
                self.push(
                    to.0,
                    outside.with(axis, index..index + 1),
                    from,
                    copy == Reflection::Odd,
                    add,
                );
            }
        }
    }

    /// The parts of `area` in each lap of a periodic axis, with the offset back into the box.
    fn laps(&self, area: Area, by: Cell, axis: usize) -> Vec<(Area, Cell)> {
        let (grid, period) = (self.route.site.grid, self.stencils.layout.size[axis]);
        if area.stays_within(&grid, axis) {
            return vec![(area, by)];
        }
        // The face that is crossed is exact, though the other may have been moved away.
        let ([start, end], [first, limit]) = (area.0[axis], grid.0[axis]);
        let first = if start < first { first } else { limit - period };
        let laps = (start - first).div_euclid(period)..=(end - 1 - first).div_euclid(period);
        let part = |lap: i64| area.within(axis, first + lap * period..first + (lap + 1) * period);
        laps.map(|lap| (part(lap), along(by, axis, -lap * period))).collect()
    }

    fn copy(&mut self, to: usize, from: usize, by: Cell, area: Area) {
        self.push(to, area, Some((from, by)), false, None);
    }

    fn push(
        &mut self,
        to: usize,
        area: Area,
        from: Option<(usize, Cell)>,
        negated: bool,
        add: Option<Filler>,
    ) {
        if area.is_empty() {
            return;
        }
        let owners = &self.route.owners;
        let elem = self.stencils.sweep.buffers[to % owners.len()].elem;
        let is_own_row =
            |(from, by): (usize, Cell)| owners.get(from) == owners.get(to) && by[1..] == [0, 0];
        if add.is_some() || area.length(CELLS) > MOST_ENDS as i64 || !from.is_none_or(is_own_row) {
            return self.patches.push(Patch {
                to,
                elem,
                area,
                content: Content::Block { from, negated, add },
            });
        }
        let rows = area.with(CELLS, 0..1);
        for x in area.range(CELLS) {
            let end = End { to: x, from: from.map(|(_, by)| x + by[CELLS]), negated };
            match self.patches.last_mut() {
                Some(Patch { to: same, area, content: Content::Ends(ends), .. })
                    if (*same, *area) == (to, rows) && ends.len() < MOST_ENDS =>
                {
                    ends.push(end)
                }
                _ => self.patches.push(Patch {
                    to,
                    elem,
                    area: rows,
                    content: Content::Ends(vec![end]),
                }),
            }
        }
    }
}

fn along(mut offset: Cell, axis: usize, cells: i64) -> Cell {
    offset[axis] = cells;
    offset
}
