//! Which buffers of a tile share memory, and which need none but their arrays.

use bingata_compiler::{BufferId, Step};

use super::area::{Area, PLANES};
use super::bounds::{Bounds, Site, Stencils};
use super::memory::Pool;

#[derive(Clone, PartialEq)]
pub enum Home {
    /// The array that it is fetched from or kept in.
    Array,
    /// The byte at which each plane of the extent starts.
    Scratch(Vec<i64>),
}

/// The owner of each buffer's memory, and for each owner, all that is read of it.
///
/// Ghost cells may go around the buffer that they extend unless a result depends on what is there.
pub fn share_memory(
    stencils: &Stencils,
    site: &Site,
    bounds: &Bounds,
) -> (Vec<BufferId>, Vec<Area>) {
    let mut owners: Vec<_> = (0..bounds.needs.len()).map(BufferId).collect();
    let mut used = bounds.needs.clone();
    let mut has_margin = Vec::from_iter(stencils.sweep.buffers.iter().map(|it| it.has_margin));
    for step in &stencils.sweep.steps {
        if let Step::Extend { from, to, axis, .. } = *step {
            let is_free = !has_margin[owners[from.0].0][axis];
            let (owner, along) = (owners[from.0], stencils.layout.axis(axis));
            let is_inside = |area: &Area| area.stays_within(&site.grid, along);
            if is_free || is_inside(&bounds.needs[to.0]) || is_inside(&used[owner.0]) {
                has_margin[owner.0] =
                    [0, 1, 2].map(|a| has_margin[owner.0][a] || has_margin[to.0][a]);
                // Even ghosts that no result depends on would overwrite those of a second rule.
                has_margin[owner.0][axis] |= !is_inside(&bounds.needs[to.0]);
                owners[to.0] = owner;
                used[owner.0] = used[owner.0].hull(bounds.needs[to.0]);
            }
        }
    }
    (owners, used)
}

/// Arrays are used in place where the tile reads only cells that they have, or writes only its own.
pub fn choose_homes(
    stencils: &Stencils,
    site: &Site,
    bounds: &Bounds,
    owners: &[BufferId],
    used: &[Area],
) -> Vec<Home> {
    let mut homes = vec![Home::Scratch(vec![]); owners.len()];
    let stored = site.grid.grown(Area(Pool::margin(&stencils.layout).map(|m| [-m, m])));
    let mut fills_tile = vec![false; owners.len()];
    for (step, &area) in stencils.sweep.steps.iter().zip(&bounds.steps) {
        match *step {
            Step::Fetch(to) => {
                let wraps = |axis| axis == PLANES && stencils.layout.periodic[axis];
                if (0..3).all(|axis| wraps(axis) || used[to.0].stays_within(&stored, axis)) {
                    homes[to.0] = Home::Array;
                }
            }
            Step::Extend { to, axis, .. }
                if !area.stays_within(&site.grid, stencils.layout.axis(axis)) =>
            {
                homes[owners[to.0].0] = Home::Scratch(vec![]);
            }
            Step::Compute(ref stage) => {
                stage.stores.iter().for_each(|to| fills_tile[to.0] = area == site.tile)
            }
            Step::Keep(from) if fills_tile[from.0] && used[from.0] == site.tile => {
                homes[from.0] = Home::Array
            }
            _ => {}
        }
    }
    homes
}
