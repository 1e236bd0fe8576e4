//! Estimates what a sweep costs when cut in a given way, and searches for the best way.
//!
//! Large tiles waste least on margins, and long turns least on calls. Small ones stay in the cache,
//! and each thread needs its share. Costs are in the units of [`cost`], about 20 to a nanosecond.

use bingata_compiler::{Step, cost, rows};
use bingata_machine::{Axis, Offset};

use super::area::{Area, CELLS, Cell, PLANES, ROWS, SUM_RUN};
use super::bounds::{Site, Stencils};
use super::homes::Home;
use super::memory::MOST_LANES;
use super::route::Route;
use crate::caches::Caches;

/// The most planes in a tile, which bounds the size of a route.
const TALLEST: i64 = 1024;

/// What it costs to start a tile, a turn, a buffer's row, and a run of an array's memory.
const TILE: f64 = 4000.0;
const TURN: f64 = 1000.0;
const ROW: f64 = 10.0;
const RUN: f64 = 700.0;

/// What it costs to copy a vector to the shelf and back.
const SHELVING: f64 = 60.0;

/// A tile's cells, rows and planes, then the planes in a turn and the rows in a band.
pub type Cut = [i64; 5];
pub const STRIDE: usize = 3;
pub const BAND: usize = 4;

pub struct Model<'s> {
    stencils: &'s Stencils<'s>,
    lanes: i64,
    /// What a tile's width is a multiple of, and what a stride should be.
    width_unit: i64,
    stride_unit: i64,
    steps: Vec<Work>,
    /// All that a tile of one cell touches.
    reach: Area,
    /// The bytes alive for each cell of a plane: in any case, and for each plane of the stride.
    alive: [f64; 2],
    /// The bytes of the widest cell.
    widest: f64,
    /// The rows of all buffers that one band leaves to the next, in each plane.
    shelved: f64,
}

struct Work {
    /// Where it runs for a tile of one cell.
    area: Area,
    cost: f64,
    buffers: f64,
    /// The planes that a turn reads besides its own, of all buffers together.
    halo: f64,
    is_array: bool,
}

impl<'s> Model<'s> {
    pub fn new(stencils: &'s Stencils, lanes: usize) -> Model<'s> {
        let (sweep, bounds) = (stencils.sweep, stencils.infer(&Site::remote([1; 3])));
        let outer = Axis::ALL[stencils.layout.dims - 1];
        let depth = |[least, most]: &[Offset; 2]| f64::from(most.0[outer] - least.0[outer]);
        let work = |(step, &area): (&Step, &Area)| match step {
            _ if area.is_empty() => None,
            Step::Compute(stage) if !stage.is_sparse() => Some(Work {
                area,
                cost: stage.body.cost().into(),
                buffers: stage.body.views() as f64,
                halo: stage.footprints().iter().map(depth).sum(),
                is_array: false,
            }),
            Step::Fetch(_) | Step::Keep(_) => Some(Work {
                area,
                cost: (cost::KEEP / 3).into(),
                buffers: 1.0,
                halo: 0.0,
                is_array: true,
            }),
            _ => None,
        };
        let steps: Vec<_> = sweep.steps.iter().zip(&bounds.steps).filter_map(work).collect();
        let reach = bounds.extent();
        let widest = sweep.buffers.iter().map(|buffer| buffer.elem.bytes()).max().unwrap_or(4);
        let alive = |stride: i64| {
            let height = (2 * reach.length(PLANES) + 2 * stride).min(TALLEST);
            let scratch =
                Route::new(stencils, Site::remote([1, 1, height]), stride, 1).planes as i64;
            let arrays = steps
                .iter()
                .filter(|step| step.is_array)
                .map(|step| step.area.length(PLANES) + stride - 1);
            ((scratch + arrays.sum::<i64>()) * widest as i64) as f64
        };
        let growth = (alive(9) - alive(1)) / 8.0;
        let bodies = || sweep.stages().map(|stage| &stage.body);
        let has_sums = bodies().any(|body| body.sums());
        Model {
            stencils,
            lanes: lanes as i64,
            width_unit: if has_sums { SUM_RUN } else { MOST_LANES },
            stride_unit: bodies()
                .map(|body| rows::planes_at_once(body, stencils.layout.dims))
                .max()
                .unwrap_or(1) as i64,
            alive: [alive(1) - growth, growth],
            widest: widest as f64,
            shelved: if stencils.layout.dims == 3 { shelved_rows(stencils) as f64 } else { 0.0 },
            steps,
            reach,
        }
    }

    /// The nearest length that a tile may have along an axis.
    pub fn fit(&self, axis: usize, length: i64) -> i64 {
        let (unit, most) = [(self.width_unit, i64::MAX), (1, i64::MAX), (1, TALLEST)][axis];
        ((length.max(1) + unit - 1) / unit * unit).min(most).min(self.stencils.layout.size[axis])
    }

    /// The best way for `threads` to share a box of this size.
    pub fn best_cut(&self, size: Cell, threads: usize) -> Cut {
        let candidates = |axis: usize| -> Vec<i64> {
            if axis == STRIDE {
                let longest = if size[CELLS] * size[ROWS] < 64 { 64 } else { 32 };
                return [1, 2, 4, 8, 16, longest].map(|stride| self.stride_unit.max(stride)).into();
            }
            if axis == BAND {
                let depths = [size[ROWS], 64, 48, 32, 24, 16, 12, 8];
                return depths.map(|rows| rows.min(size[ROWS])).into();
            }
            let counts = std::iter::successors(Some(1), |count| Some(count + (count / 4).max(1)));
            let counts = counts
                .take_while(|&count| count <= size[axis])
                .flat_map(|count| [count, count * threads as i64]);
            counts.map(|count| self.fit(axis, (size[axis] + count - 1) / count)).collect()
        };
        let total_cost = |cut: Cut| {
            let tiles: f64 =
                (0..3).map(|axis| (size[axis] as f64 / cut[axis] as f64).ceil()).product();
            // With more tiles than threads, one that falls behind holds the rest up less.
            let straggling =
                if threads > 1 && self.stencils.cachefuls() > 1.0 { 0.15 } else { 0.0 };
            self.tile_cost(cut) * ((tiles / threads as f64).ceil() + straggling)
        };
        // From several starts, improve one length at a time.
        let descend = |width: i64| {
            let height = self.fit(PLANES, (size[PLANES] + threads as i64 - 1) / threads as i64);
            let (width, rows) = (self.fit(CELLS, width.min(size[CELLS])), size[ROWS]);
            let improve = |best: Cut, axis| {
                let with =
                    |length| std::array::from_fn(|a| if a == axis { length } else { best[a] });
                cheapest(candidates(axis).into_iter().map(with), total_cost)
            };
            let axes = [BAND, ROWS, STRIDE, CELLS, PLANES].repeat(2);
            axes.into_iter().fold([width, rows, height, self.stride_unit, rows], improve)
        };
        cheapest([128, 512, 4096].into_iter().map(descend), total_cost)
    }

    pub fn tile_cost(&self, cut: Cut) -> f64 {
        let (layout, stride) = (&self.stencils.layout, cut[STRIDE] as f64);
        let bands = (cut[ROWS] as f64 / cut[BAND] as f64).ceil();
        // Where a tile spans an axis, margins are ghosts or copies, which cost little.
        let wraps = [true, bands == 1.0, false];
        let spans =
            |axis: usize| cut[axis] == layout.size[axis] && (wraps[axis] || !layout.periodic[axis]);
        let length = |area: Area, axis: usize| {
            (cut[axis] + if spans(axis) { 0 } else { area.length(axis) - 1 }) as f64
        };
        let alive = self.alive[0] + self.alive[1] * stride.min(length(self.reach, PLANES));
        // A step runs ahead of a band by half its margins, and so much of an array is read twice.
        let lead = |area: Area| (area.length(ROWS) - 1) as f64 / 2.0;
        let window = match bands > 1.0 {
            // The first step leads by that much, and the last not at all.
            true => cut[BAND] as f64 + lead(self.reach) / 2.0,
            false => length(self.reach, ROWS),
        };
        let plane = length(self.reach, CELLS) * window;
        let step_cost = |&Work { area, cost, buffers, halo, is_array }: &Work| {
            let vectors = (length(area, CELLS) / self.lanes as f64).ceil();
            let touched = (buffers * stride + halo) * plane * self.widest;
            let miss = miss_cost(alive * plane, (!is_array).then_some(touched));
            // In 3-D a plane outgrows the nearest cache, so any stride reads its halo anew.
            let moved = buffers + if layout.dims == 2 { halo / stride } else { 0.0 };
            let run = if is_array && !spans(CELLS) { RUN } else { 0.0 };
            let (row, planes) =
                (vectors * (cost + moved * miss) + buffers * ROW + run, length(area, PLANES));
            let again = if is_array { (bands - 1.0) * lead(area) } else { 0.0 };
            planes * (length(area, ROWS) + again) * row + bands * (planes / stride).ceil() * TURN
        };
        let shelf = self.shelved * length(self.reach, CELLS) * length(self.reach, PLANES);
        let shelving =
            shelf / self.lanes as f64 * (SHELVING + miss_cost(shelf * self.widest, None));
        TILE + (bands - 1.0) * shelving + self.steps.iter().map(step_cost).sum::<f64>()
    }
}

fn shelved_rows(stencils: &Stencils) -> usize {
    let banded = Route::new(stencils, Site::remote([1, 2, 1]), 1, 1);
    let left = banded.bands[0].left.iter().zip(&banded.homes);
    left.filter(|(_, home)| **home != Home::Array).map(|(rows, _)| rows.clone().count()).sum()
}

fn cheapest(cuts: impl Iterator<Item = Cut>, cost: impl Fn(Cut) -> f64) -> Cut {
    cuts.map(|cut| (cost(cut), cut))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .expect("there is always one")
        .1
}

/// What moving one vector costs when a tile keeps so many bytes `alive`. Where all that a turn has
/// `touched` fits a cache, the next one finds most of its planes there. Arrays and the shelf have
/// no such turn.
fn miss_cost(alive: f64, touched: Option<f64>) -> f64 {
    let missed = |bytes: f64, capacity: f64| (1.0 - capacity / bytes).max(0.0);
    // Conflicts begin before a cache is full.
    let Caches { first, second, last } = Caches::here();
    let most = touched.map_or(1.0, |touched| (touched / (0.65 * first) - 1.0).max(0.25));
    6.0 * missed(alive, 0.65 * first).min(most)
        + 6.0 * missed(alive, 0.5 * second)
        + 12.0 * touched.map_or(0.0, |touched| missed(touched, 0.8 * second))
        + 30.0 * missed(alive, 0.5 * last)
        + 200.0 * missed(alive, 1.5 * last)
}
