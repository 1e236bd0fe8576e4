//! Bands: sweeping a 3-D tile several times, a few rows each time, so that its planes stay small.
//!
//! Tiles as thin as that would spend most of their time on margins. A band computes none: each step
//! runs just far enough ahead of its readers, and goes on from there in the next band. The rows that
//! a later band still reads wait on a shelf. They go there when their plane of scratch memory is
//! given up, and come back when it is next placed.

use std::ops::Range;

use bingata_compiler::{BufferId, Step};

use super::area::{Area, ROWS};
use super::bounds::{Bounds, Site, Stencils};

/// Beyond any row.
const FAR: i64 = 1 << 50;

pub struct Band {
    /// Where each step runs.
    pub steps: Vec<Area>,
    /// For each buffer that owns memory, the rows that it needs room for.
    pub windows: Vec<Range<i64>>,
    /// For each of those, the rows that it finds on the shelf, and the rows that it leaves there.
    pub found: Vec<Range<i64>>,
    pub left: Vec<Range<i64>>,
}

/// The bands of a tile, in each of which the results advance by `depth` rows.
pub fn bands(
    stencils: &Stencils,
    site: &Site,
    bounds: &Bounds,
    owners: &[BufferId],
    depth: i64,
) -> Vec<Band> {
    let [first, last] = [-FAR, FAR].map(|row| vec![row; bounds.steps.len()]);
    let between = |starts: &[i64], ends: &[i64]| -> Vec<Area> {
        let steps = bounds.steps.iter().zip(starts).zip(ends);
        steps.map(|((area, &start), &end)| area.within(ROWS, start..end)).collect()
    };
    let touched = |areas: &[Area]| Touched::new(stencils, site, owners, areas);
    let goals = site.tile.range(ROWS).step_by(depth as usize).skip(1);
    let all_ends = goals.map(|goal| progress(stencils, site, bounds, goal)).chain([last.clone()]);
    let (mut starts, mut found) = (first.clone(), vec![Area::default(); owners.len()]);
    let band = |ends: Vec<i64>| {
        let (done, to_come) = (touched(&between(&first, &ends)), touched(&between(&ends, &last)));
        let left = done.written.into_iter().zip(to_come.read);
        let left = Vec::from_iter(left.map(|(written, read)| written.intersect(read)));
        let steps = between(&starts, &ends);
        let Touched { written, read } = touched(&steps);
        let window = |o: usize| written[o].hull(read[o]).hull(found[o]).hull(left[o]);
        let windows = rows(&Vec::from_iter((0..owners.len()).map(window)));
        let band = Band { steps, windows, found: rows(&found), left: rows(&left) };
        (starts, found) = (ends, left);
        band
    };
    all_ends.map(band).collect()
}

/// For each buffer that owns memory, the cells that some steps touch.
struct Touched {
    written: Vec<Area>,
    read: Vec<Area>,
}

impl Touched {
    /// `areas` says where each step runs.
    fn new(stencils: &Stencils, site: &Site, owners: &[BufferId], areas: &[Area]) -> Touched {
        let [mut written, mut read] = [0; 2].map(|_| vec![Area::default(); owners.len()]);
        let add = |all: &mut [Area], buffer: BufferId, area: Area| {
            // A wrapped margin is a copy of the tile's own cells, and goes where they go.
            let owner = owners[buffer.0].0;
            all[owner] = all[owner].hull(area).hull(site.spanned(area));
        };
        for (position, (step, &area)) in stencils.sweep.steps.iter().zip(areas).enumerate() {
            step.writes().iter().for_each(|&buffer| add(&mut written, buffer, area));
            stencils.reads(position, area, site, |buffer, area| add(&mut read, buffer, area));
        }
        Touched { written, read }
    }
}

fn rows(areas: &[Area]) -> Vec<Range<i64>> {
    areas.iter().map(|area| if area.is_empty() { 0..0 } else { area.range(ROWS) }).collect()
}

/// The row that each step must come to for the results to come to `goal`.
fn progress(stencils: &Stencils, site: &Site, bounds: &Bounds, goal: i64) -> Vec<i64> {
    let mut wanted = vec![-FAR; bounds.needs.len()];
    let mut ends = vec![goal; bounds.steps.len()];
    for (position, step) in stencils.sweep.steps.iter().enumerate().rev() {
        // A step keeps up even while nothing reads it, as between two walls that share a field.
        // Otherwise all that it reads would wait on the shelf for the last band.
        let in_step = goal + bounds.steps[position].0[ROWS][1] - site.tile.0[ROWS][1];
        let end = step.writes().iter().map(|buffer| wanted[buffer.0]).fold(in_step, i64::max);
        let mut want = |buffer: BufferId, end: i64| wanted[buffer.0] = wanted[buffer.0].max(end);
        let area = bounds.steps[position].within(ROWS, -FAR..end);
        stencils.reads(position, area, site, |buffer, read| want(buffer, read.0[ROWS][1]));
        // Ghost cells are written after the cells that they surround, read or not.
        if let Step::Extend { from, .. } = *step {
            want(from, end);
        }
        ends[position] = end;
    }
    ends
}
