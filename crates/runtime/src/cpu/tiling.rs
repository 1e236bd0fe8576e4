//! Cuts a grid into tiles for one sweep, and gives each its route.

use bingata_compiler::{Knob, choose};
use rustc_hash::FxHashMap;

use super::area::{Area, CELLS, Cell, PLANES, ROWS};
use super::bounds::{Site, Stencils};
use super::model::{BAND, Model, STRIDE};
use super::route::Route;
use crate::parallel::cores;

/// The least work that is worth another thread: about two microseconds, as the model counts.
pub const GRAIN: f64 = 4e4;

#[derive(Default)]
pub struct Tiling {
    pub tiles: Vec<Tile>,
    pub routes: Vec<Route>,
    pub threads: usize,
    pub size: Cell,
    pub stride: i64,
    /// The rows of results in a band.
    pub band: i64,
}

pub struct Tile {
    pub origin: Cell,
    pub route: usize,
}

impl Tiling {
    /// The tiles of `region`, which starts at a multiple of [`SUM_RUN`](crate::area::SUM_RUN).
    pub fn new(stencils: &Stencils, region: Area, lanes: usize, most_threads: usize) -> Tiling {
        if region.is_empty() {
            return Tiling { threads: 1, ..Tiling::default() };
        }
        let (layout, model) = (stencils.layout, Model::new(stencils, lanes));
        let [cells, rows, planes] = region.size();
        let worthwhile = (model.tile_cost([cells, rows, planes, planes, rows]) / GRAIN) as usize;
        // Threads beyond the cores would only spin in each other's way, and add margins.
        let useful = worthwhile.min(most_threads).min(cores());
        let threads = choose(Knob::Threads, useful).clamp(1, most_threads);
        let advice = model.best_cut(region.size(), threads);
        let stride = choose(Knob::Stride, advice[STRIDE] as usize).clamp(1, 1024) as i64;
        let size = [CELLS, ROWS, PLANES].map(|axis| {
            let knob = [Knob::TileWidth, Knob::TileDepth, Knob::TileHeight][axis];
            model.fit(axis, choose(knob, advice[axis] as usize).min(1 << 30) as i64)
        });
        let band = match layout.dims {
            3 => {
                choose(Knob::BandDepth, advice[BAND] as usize).clamp(1, size[ROWS] as usize) as i64
            }
            _ => 1,
        };

        let starts = |axis: usize| region.range(axis).step_by(size[axis] as usize);
        let origins = starts(PLANES).flat_map(|plane| {
            starts(ROWS).flat_map(move |row| starts(CELLS).map(move |x| [x, row, plane]))
        });
        let (mut routes, mut known) = (Vec::new(), FxHashMap::default());
        let tile = |origin: Cell| {
            let size = [0, 1, 2].map(|axis| size[axis].min(region.0[axis][1] - origin[axis]));
            let mut site = Site::new(&layout, origin, size);
            site.wraps[ROWS] &= band >= size[ROWS];
            let site = representative(stencils, site);
            let route = *known.entry(site).or_insert_with(|| {
                routes.push(Route::new(stencils, site, stride, band));
                routes.len() - 1
            });
            Tile { origin, route }
        };
        let tiles: Vec<_> = origins.map(tile).collect();
        Tiling { threads: threads.min(tiles.len()), tiles, routes, size, stride, band }
    }

    pub fn scratch_bytes_a_thread(&self) -> usize {
        self.routes.iter().map(Route::scratch_bytes).max().unwrap_or(0)
    }
}

/// The site with the faces that it never reads past moved away, so that tiles alike share a route.
fn representative(stencils: &Stencils, mut site: Site) -> Site {
    let (seen, far) = (stencils.infer(&site).extent(), Site::remote([1; 3]).grid);
    for axis in 0..3 {
        let ([start, end], [first, limit]) = (site.grid.0[axis], seen.0[axis]);
        // A mirror's image is clamped to the far face, so that one counts once it is touched.
        site.grid.0[axis][0] = if start < first { far.0[axis][0] } else { start };
        site.grid.0[axis][1] = if end > limit { far.0[axis][1] } else { end };
    }
    site
}
