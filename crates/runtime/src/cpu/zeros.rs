//! Columns of scratch memory that only ever hold 0, such as the ghost cells beyond a fixed wall.
//!
//! Planes are used again and again, so such a column is set once for a tile, and not for each row of
//! each step. On short rows that saves a tenth of a light stencil's time.

use bingata_compiler::{BufferId, Step};

use super::area::CELLS;
use super::bounds::Stencils;
use super::memory::in_whole_vectors;
use super::patches::{Content, End, Patch};
use super::route::Route;

/// Takes such columns out of the route's patches, and gives the byte at which each of their
/// 32-bit words starts in a row.
pub fn take_columns(stencils: &Stencils, route: &mut Route) -> Vec<usize> {
    let buffers = &stencils.sweep.buffers;
    let Some(bytes) = buffers.first().map(|buffer| buffer.elem.bytes()) else { return vec![] };
    if buffers.iter().any(|buffer| buffer.elem.bytes() != bytes) {
        return vec![];
    }
    let is_scratch = Vec::from_iter((0..buffers.len()).map(|it| route.is_apart(BufferId(it))));
    let is_in_scratch = |patch: &Patch| is_scratch.get(patch.to) == Some(&true);
    let (mut columns, mut filled) = (Vec::new(), Vec::new());
    for (step, area) in stencils.sweep.steps.iter().zip(&route.bounds.steps) {
        if !area.is_empty() && matches!(step, Step::Compute(_) | Step::Inject { .. }) {
            filled.push(in_whole_vectors(*area).range(CELLS));
        }
    }
    for patch in route.patches.iter().flatten().filter(|patch| is_in_scratch(patch)) {
        match &patch.content {
            Content::Block { from: None, add: None, .. } => {}
            Content::Ends(ends) => ends.iter().for_each(|end| match is_zero(end) {
                true => columns.push(end.to),
                false => filled.push(end.to..end.to + 1),
            }),
            _ => filled.push(patch.area.range(CELLS)),
        }
    }
    columns.sort_unstable();
    columns.dedup();
    columns.retain(|x| !filled.iter().any(|cells| cells.contains(x)));
    for patches in &mut route.patches {
        patches.retain_mut(|patch| match (is_in_scratch(patch), &mut patch.content) {
            (true, Content::Ends(ends)) => {
                ends.retain(|end| !columns.contains(&end.to));
                !ends.is_empty()
            }
            _ => true,
        });
    }
    let start = |x: i64| (x - route.extent.0[CELLS][0]) as usize * bytes;
    columns.into_iter().flat_map(|x| (start(x)..start(x + 1)).step_by(size_of::<u32>())).collect()
}

fn is_zero(end: &End) -> bool {
    end.from.is_none() && !end.negated
}
