//! Fetches the arrays' next planes a little at a time, while kernels compute.
//!
//! Otherwise the few steps that touch arrays wait for memory, and memory idles during all the rest.

use std::ops::Range;

use bingata_compiler::rows::{View, looks_ahead};
use bingata_compiler::{BufferId, Step};

use super::area::{Area, CELLS, PLANES, ROWS};
use super::bands::Band;
use super::block::LINE;
use super::bounds::Stencils;
use super::cells::address;
use super::route::{Route, Turn};

/// Far enough for memory to answer, and near enough for the lines to stay in the cache.
const ROWS_AHEAD: i64 = 2;

/// The rows that a round of turns reads from arrays or writes to them, dealt out among the steps
/// of the round before.
pub struct Prefetch {
    rows: Vec<Row>,
    shares: Vec<Range<usize>>,
    /// For each step, how many rows ahead it asks for its own operands.
    pub rows_ahead: Vec<i64>,
}

struct Row {
    /// The position of its array among the tile's views.
    view: usize,
    /// Its first byte, row and plane. The plane counts from the round's time.
    start: [i64; 3],
    lines: usize,
    /// The planes that are worth fetching.
    planes: Range<i64>,
}

impl Prefetch {
    pub fn new(
        stencils: &Stencils,
        route: &Route,
        band: &Band,
        leads: &[i64],
        stride: i64,
    ) -> Prefetch {
        let (sweep, mut rows) = (stencils.sweep, Vec::new());
        let mut rows_ahead = vec![0; sweep.steps.len()];
        for (position, step) in sweep.steps.iter().enumerate() {
            let (Step::Fetch(buffer) | Step::Keep(buffer)) = *step else { continue };
            if route.streams && route.is_apart(buffer) && matches!(step, Step::Keep(_)) {
                continue;
            }
            if let Some(first) = asks_for_itself(stencils, route, buffer) {
                rows_ahead[first] = ROWS_AHEAD;
                continue;
            }
            let area = match step {
                Step::Fetch(_) if !route.is_apart(buffer) => {
                    route.bounds.steps[position].with(ROWS, band.windows[buffer.0].clone())
                }
                _ => band.steps[position],
            };
            let in_box = (0..3).filter(|&axis| axis != PLANES || !stencils.layout.periodic[axis]);
            let area: Area =
                in_box.fold(area, |area, axis| area.within(axis, route.site.grid.range(axis)));
            let lines = (area.length(CELLS) as usize * sweep[buffer].elem.bytes()).div_ceil(LINE);
            let view = sweep.buffers.len() + buffer.0;
            for plane in (0..stride).filter(|_| !area.is_empty()) {
                let start = |row| {
                    [
                        area.0[CELLS][0] * sweep[buffer].elem.bytes() as i64,
                        row,
                        leads[position] + stride + plane,
                    ]
                };
                rows.extend(area.range(ROWS).map(|row| Row {
                    view,
                    start: start(row),
                    lines,
                    planes: area.range(PLANES),
                }));
            }
        }
        let work = |step: &Step| match step {
            Step::Compute(stage) if !stage.stores.is_empty() => stage.body.cost() as usize,
            _ => 0,
        };
        let (total, mut done) = (sweep.steps.iter().map(work).sum::<usize>().max(1), 0);
        let share = |step| {
            let before = done;
            done += work(step);
            before * rows.len() / total..done * rows.len() / total
        };
        let shares = sweep.steps.iter().map(share).collect();
        Prefetch { shares, rows, rows_ahead }
    }

    /// Appends the address of each cache line that a turn should ask for.
    ///
    /// # Safety
    /// `views` are those of a tile on this route.
    #[inline]
    pub unsafe fn list(&self, turn: &Turn, views: &[View], lines: &mut Vec<*const u8>) {
        for row in &self.rows[self.shares[turn.step].clone()] {
            let [x, y, plane] = row.start;
            if row.planes.contains(&(plane + turn.time)) {
                // SAFETY: an array's table has each of the tile's planes.
                let start = unsafe { address::<u8>(views[row.view], [x, y, plane + turn.time]) };
                lines.extend(
                    (0..row.lines).map(|line| start.wrapping_add(line * LINE).cast_const()),
                );
            }
        }
    }
}

/// The first step that touches an array in place, if its kernel can ask for the rows by itself.
fn asks_for_itself(stencils: &Stencils, route: &Route, array: BufferId) -> Option<usize> {
    let is_array = |buffer: &BufferId| route.owners[buffer.0] == array && !route.is_apart(array);
    let mut steps = stencils.sweep.steps.iter().enumerate();
    let (position, stage) = steps.find_map(|(position, step)| match step {
        Step::Compute(stage) if stage.loads.iter().chain(&stage.stores).any(is_array) => {
            Some((position, stage))
        }
        _ => None,
    })?;
    looks_ahead(&stage.body, stencils.layout.dims).then_some(position)
}
