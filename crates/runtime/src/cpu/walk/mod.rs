//! Follows a route through one tile.
//!
//! # Why the memory is there
//!
//! Bounds inference gives each step an area and each buffer the cells that are read of it. The
//! route gives every such plane a place in scratch memory for as long as it is in use, wide enough
//! for whole vectors and deep enough for any band's window, or else has shown that an array has
//! those cells. A tile writes only its own cells of an array, and its width is whole vectors unless
//! the row's padding follows.

mod shelf;
mod sources;

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use bingata_compiler::rows::{Call, View};
use bingata_compiler::{BufferId, Purpose, Sink, Stage, Step};
use bingata_machine::{Elem, Reducer, Reduction};

use super::area::{Area, CELLS, Cell, Layout, PLANES, ROWS, SUM_RUN};
use super::block::Block;
use super::cells;
use super::homes::Home;
use super::pass::{Binding, Operands, Pass, Placement};
use super::route::{Route, Turn};
use crate::Error;

/// What one thread works with.
#[derive(Default)]
#[repr(align(128))]
pub struct Bench {
    scratch: Option<Block>,
    views: Vec<View>,
    indices: [Vec<i32>; 3],
    /// For each buffer of sources, its planes. One with no source is the plane of zeros.
    sparse_planes: Vec<Vec<i64>>,
    partials: Vec<f64>,
    ahead: Vec<*const u8>,
    pub reducers: Vec<Reducer>,
}

// SAFETY: the views are set anew for each tile, by the thread that then uses them.
unsafe impl Send for Bench {}

impl Bench {
    pub fn prepare(&mut self, pass: &Pass) -> Result<(), Error> {
        let bytes = pass.tiling.scratch_bytes_a_thread();
        if self.scratch.as_ref().is_none_or(|scratch| scratch.bytes < bytes) {
            self.scratch = None;
            self.scratch = Some(Block::alone(bytes)?);
        }
        self.reducers.clear();
        self.reducers.extend(pass.reductions.iter().map(|&(_, kind)| Reducer::new(kind)));
        Ok(())
    }
}

/// Calls a function that is generic in the type of a cell. Integers are only ever copied, which
/// any type of their size can do.
macro_rules! for_elem {
    ($elem:expr, $($function:ident)::+ ($($argument:expr),*)) => {
        match $elem {
            Elem::F64 => $($function)::+::<f64>($($argument),*),
            _ => $($function)::+::<f32>($($argument),*),
        }
    };
}

pub struct Walk<'w> {
    pass: &'w Pass,
    layout: &'w Layout,
    operands: &'w Operands<'w>,
    bench: &'w mut Bench,
    route: &'w Route,
    band: usize,
    origin: Cell,
    indices: [*const i32; 3],
}

impl<'w> Walk<'w> {
    pub fn new(
        pass: &'w Pass,
        layout: &'w Layout,
        operands: &'w Operands,
        bench: &'w mut Bench,
        tile: usize,
    ) -> Walk<'w> {
        let tile = &pass.tiling.tiles[tile];
        let (route, origin) = (&pass.tiling.routes[tile.route], tile.origin);
        let mut walk = Walk {
            pass,
            layout,
            operands,
            bench,
            route,
            band: 0,
            origin,
            indices: [std::ptr::null(); 3],
        };
        walk.bench.views.clear();
        for buffer in (0..route.owners.len()).map(BufferId) {
            let view = walk.home(route.owners[buffer.0]);
            walk.bench.views.push(view);
        }
        for buffer in (0..route.owners.len()).map(BufferId) {
            let view = walk.array(buffer);
            walk.bench.views.push(view);
        }
        if let Some(reach) = pass.index_reach {
            walk.indices = [CELLS, ROWS, PLANES].map(|axis| walk.number(axis, reach[axis]));
        }
        walk
    }

    /// # Safety
    /// As for [`Pass::run`], and no other thread has this tile.
    pub unsafe fn run(mut self) {
        // SAFETY: see "Why the memory is there".
        unsafe {
            self.share_zeros();
            self.clear_columns();
            for band in 0..self.route.bands.len() {
                if band > 0 {
                    self.move_to(band);
                }
                match &self.pass.times {
                    None => self.route.turns.iter().for_each(|turn| self.take(turn)),
                    Some(times) => self.route.turns.iter().for_each(|turn| {
                        let start = Instant::now();
                        self.take(turn);
                        times[turn.step].fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
                    }),
                }
            }
        }
    }

    unsafe fn clear_columns(&self) {
        let Route { zeros, planes, rows_a_plane, pitch, .. } = self.route;
        for &word in zeros {
            let column = self.scratch().wrapping_add(word);
            for row in 0..planes * rows_a_plane {
                // SAFETY: the word is within a row of scratch memory.
                unsafe { column.add(row * pitch).cast::<u32>().write(0) };
            }
        }
    }

    fn move_to(&mut self, band: usize) {
        self.band = band;
        for (buffer, &owner) in self.route.owners.iter().enumerate() {
            self.bench.views[buffer].base = self.home(owner).base;
        }
    }

    fn scratch(&self) -> *mut u8 {
        self.bench.scratch.as_ref().expect("the bench is prepared").start()
    }

    fn home(&self, owner: BufferId) -> View {
        let Home::Scratch(planes) = &self.route.homes[owner.0] else { return self.array(owner) };
        let (base, pitch) = (self.scratch().cast(), self.route.pitch as i64);
        let window = self.route.bands[self.band].windows[owner.0].clone();
        let by = self.route.extent.with(ROWS, window).0.map(|[start, _]| -start);
        let view = View { base, planes: planes.as_ptr(), pitch };
        for_elem!(self.pass.sweep[owner].elem, cells::moved(view, by))
    }

    fn array(&self, buffer: BufferId) -> View {
        let base = std::ptr::with_exposed_provenance_mut(self.operands.arrays[buffer.0]);
        let Placement { pitch, planes, origin } = &self.pass.placements[buffer.0];
        let view = View { base, planes: planes.as_ptr(), pitch: *pitch };
        let by = [CELLS, ROWS, PLANES].map(|axis| self.origin[axis] - origin[axis]);
        for_elem!(self.pass.sweep[buffer].elem, cells::moved(view, by))
    }

    /// Tabulates the grid's index at each of the tile's coordinates along an axis.
    fn number(&mut self, axis: usize, reach: i64) -> *const i32 {
        let ([start, end], line) = (self.route.extent.0[axis], &mut self.bench.indices[axis]);
        let indices = self.origin[axis] + start - reach..self.origin[axis] + end + reach;
        line.clear();
        match self.layout.periodic[axis] {
            true => {
                let cells = self.layout.size[axis];
                let lap = (0..cells as i32).cycle().skip(indices.start.rem_euclid(cells) as usize);
                line.extend(lap.take(indices.count()));
            }
            false => line.extend(indices.map(|index| index as i32)),
        }
        line.as_ptr().wrapping_offset((reach - start) as isize)
    }

    #[inline]
    unsafe fn take(&mut self, turn: &Turn) {
        let band = &self.route.bands[self.band];
        let area = band.steps[turn.step].with(PLANES, turn.planes.clone());
        // SAFETY: see "Why the memory is there".
        unsafe {
            turn.placed.iter().for_each(|shelved| self.take_from_shelf(shelved));
            if !area.is_empty() {
                self.perform(turn, area);
            }
            turn.given_up.iter().for_each(|shelved| self.put_on_shelf(shelved));
        }
    }

    #[inline]
    unsafe fn perform(&mut self, turn: &Turn, area: Area) {
        let (sweep, binding) = (&self.pass.sweep, &self.pass.bindings[turn.step]);
        // SAFETY: see "Why the memory is there".
        unsafe {
            match sweep.steps[turn.step] {
                Step::Compute(ref stage) => match stage.purpose {
                    Purpose::Store => self.compute(turn, binding, area),
                    Purpose::Reduce { ref nodes, .. } => {
                        self.reduce(turn, stage, nodes.len(), area)
                    }
                    Purpose::Pick(_) => self.pick(binding, area),
                },
                Step::Inject { to, .. } => {
                    for_elem!(sweep[to].elem, Self::inject(self, to, binding, area))
                }
                _ => {}
            }
            // What a tile wraps around is patched beyond the step's rows.
            let rows =
                if self.route.site.wraps[ROWS] { i64::MIN..i64::MAX } else { area.range(ROWS) };
            for patch in &self.route.patches[turn.step] {
                let area = patch.area.within(PLANES, area.range(PLANES)).within(ROWS, rows.clone());
                for_elem!(
                    patch.elem,
                    cells::apply(patch, area, &self.bench.views, self.operands.scalars)
                );
            }
        }
    }

    #[inline]
    unsafe fn call(&mut self, binding: &Binding, area: Area, [pace, rows_ahead]: [i64; 2]) {
        let call = Call {
            views: self.bench.views.as_ptr(),
            scalars: self.operands.scalars.as_ptr(),
            slots: binding.slots.as_ptr(),
            indices: self.indices.as_ptr(),
            tables: binding.tables.as_ptr().cast(),
            partials: self.bench.partials.as_mut_ptr(),
            ahead: self.bench.ahead.as_ptr(),
            pace,
            rows_ahead,
        };
        // SAFETY: see "Why the memory is there". Callers make room for the partial results.
        unsafe { binding.kernel.expect("a stage has one")(&call, &area.0) }
    }

    unsafe fn compute(&mut self, turn: &Turn, binding: &Binding, area: Area) {
        let Bench { views, ahead, .. } = &mut *self.bench;
        ahead.clear();
        let prefetch = self.route.prefetches.get(self.band);
        let rows_ahead = prefetch.map_or(0, |prefetch| prefetch.rows_ahead[turn.step]);
        if let Some(prefetch) = prefetch {
            // SAFETY: these are the tile's views.
            unsafe { prefetch.list(turn, views, ahead) };
        }
        let pace = Call::pace(ahead.len(), &area.0, self.pass.lanes);
        // Asking for any line will do, and one that is at hand costs least.
        ahead.resize(ahead.len() + Call::overrun(pace), views.as_ptr().cast());
        // SAFETY: see "Why the memory is there".
        unsafe { self.call(binding, area, [pace, rows_ahead]) };
    }

    unsafe fn reduce(&mut self, turn: &Turn, stage: &Stage, count: usize, area: Area) {
        let binding = &self.pass.bindings[turn.step];
        let area = area.intersect(binding.locus.area.relative_to(self.origin));
        if area.is_empty() {
            return;
        }
        self.bench.partials.resize(count * (area.length(ROWS) * area.length(PLANES)) as usize, 0.0);
        let ([start, end], length) =
            (area.0[CELLS], if stage.body.sums() { SUM_RUN } else { 1 << 62 });
        for run in (start & -length..end).step_by(length as usize) {
            // SAFETY: there is room for each result of each row.
            unsafe { self.compute(turn, binding, area.within(CELLS, run..run + length)) };
            let Bench { reducers, partials, .. } = &mut *self.bench;
            for (result, reducer) in
                reducers[binding.first_result..][..count].iter_mut().enumerate()
            {
                let is_sum = stage.body.results[result].1 == Sink::Reduce(Reduction::Sum);
                let rows = if is_sum { partials.len() / count } else { 1 };
                reducer.add((0..rows).map(|row| partials[row * count + result]));
            }
        }
    }

    unsafe fn pick(&mut self, binding: &Binding, area: Area) {
        let [start, end] = area.0[PLANES].map(|plane| plane + self.origin[PLANES]);
        self.bench.partials.resize(1, 0.0);
        for &(cell, position) in binding.locus.points_in(start..end) {
            let cell =
                Area(cell.map(|index| [index, index + 1])).relative_to(self.origin).intersect(area);
            if !cell.is_empty() {
                // SAFETY: there is room for the one result of the one row.
                unsafe { self.call(binding, cell, [0; 2]) };
                self.pass.picks[binding.first_result + position]
                    .1
                    .store(self.bench.partials[0].to_bits(), Relaxed);
            }
        }
    }
}
