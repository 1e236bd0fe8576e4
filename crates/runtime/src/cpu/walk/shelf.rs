//! Hands rows from one [band](crate::cpu::bands) to the next.
//!
//! The unsafe functions here have one condition: the plane is one of this turn's. The shelf has room
//! for the most rows of it that any band leaves.

use std::ops::Range;

use super::Walk;
use crate::area::PLANES;
use crate::cpu::homes::Home;
use crate::cpu::route::Shelved;

impl Walk<'_> {
    pub(super) unsafe fn take_from_shelf(&self, shelved: &Shelved) {
        let (rows, shelf, bytes) = self.places(shelved, &self.route.bands[self.band].found);
        // SAFETY: the band's window covers the rows that it finds.
        unsafe { rows.copy_from_nonoverlapping(shelf, bytes) }
    }

    pub(super) unsafe fn put_on_shelf(&self, shelved: &Shelved) {
        let (rows, shelf, bytes) = self.places(shelved, &self.route.bands[self.band].left);
        // SAFETY: the band's window covers the rows that it leaves.
        unsafe { shelf.copy_from_nonoverlapping(rows, bytes) }
    }

    /// Where a plane has its owner's `rows`, where the shelf has them, and their bytes.
    fn places(&self, shelved: &Shelved, rows: &[Range<i64>]) -> (*mut u8, *mut u8, usize) {
        let (Shelved { owner, plane, row }, route) = (*shelved, self.route);
        let Home::Scratch(planes) = &route.homes[owner.0] else { unreachable!("arrays stay") };
        let (rows, window) = (&rows[owner.0], &route.bands[self.band].windows[owner.0]);
        let plane = planes[(plane - route.extent.0[PLANES][0]) as usize];
        let start = plane + (rows.start - window.start).max(0) * route.pitch as i64;
        let shelf = (route.planes * route.rows_a_plane + row) * route.pitch;
        let at = |byte| self.scratch().wrapping_add(byte);
        (at(start as usize), at(shelf), (rows.end - rows.start) as usize * route.pitch)
    }
}
