//! Buffers of sources, which are 0 but for a few cells.

use bingata_compiler::BufferId;

use super::Walk;
use crate::area::{Area, CELLS, Layout, PLANES, ROWS};
use crate::cpu::cells::{self, Real};
use crate::cpu::pass::Binding;

impl Walk<'_> {
    /// Points each buffer of sources at a table of its own, whose planes start as the zero plane.
    pub(super) unsafe fn share_zeros(&mut self) {
        let (extent, sparse) = (self.route.extent, &self.route.sparse);
        if sparse.is_empty() {
            return;
        }
        self.bench.sparse_planes.resize(self.bench.sparse_planes.len().max(sparse.len()), vec![]);
        for (buffer, planes) in sparse.iter().zip(&mut self.bench.sparse_planes) {
            planes.clear();
            planes.resize(extent.length(PLANES) as usize, 0);
            self.bench.views[buffer.0].planes =
                planes.as_mut_ptr().wrapping_offset(-extent.0[PLANES][0] as isize);
        }
        // SAFETY: the first plane of scratch memory is set aside for this.
        unsafe { self.scratch().write_bytes(0, self.route.rows_a_plane * self.route.pitch) };
    }

    pub(super) unsafe fn inject<T: Real>(&mut self, to: BufferId, binding: &Binding, area: Area) {
        let (home, Layout { size, periodic, .. }) = (self.home(to), *self.layout);
        let sparse = self.route.sparse.iter().position(|&buffer| buffer == to);
        // The coordinates in `area` at which an index of the grid appears.
        let images = |axis: usize, index: i64| {
            let (at, [start, end]) = (index - self.origin[axis], area.0[axis]);
            let laps = if periodic[axis] {
                start + (at - start).rem_euclid(size[axis])..end
            } else {
                at.max(start)..(at + 1).min(end)
            };
            laps.step_by(size[axis] as usize)
        };
        for plane in area.range(PLANES) {
            let index = plane + self.origin[PLANES];
            let index = if periodic[PLANES] { index.rem_euclid(size[PLANES]) } else { index };
            let sources = binding.locus.points_in(index..index + 1);
            if sources.is_empty() && sparse.is_some() {
                continue;
            }
            // SAFETY: see "Why the memory is there". The images lie in `area`.
            unsafe {
                if let Some(sparse) = sparse {
                    let entry = (plane - self.route.extent.0[PLANES][0]) as usize;
                    *self.bench.sparse_planes[sparse].as_mut_ptr().add(entry) =
                        *home.planes.wrapping_offset(plane as isize);
                }
                cells::zero::<T>(home, area.with(PLANES, plane..plane + 1));
                for &(cell, position) in sources {
                    let amount = T::round(self.operands.scalars[binding.amounts[position].index()]);
                    for row in images(ROWS, cell[ROWS]) {
                        for x in images(CELLS, cell[CELLS]) {
                            let cell = cells::address::<T>(home, [x, row, plane]);
                            *cell = *cell + amount;
                        }
                    }
                }
            }
        }
    }
}
