//! Where fields live: blocks that return to a pool when dropped.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bingata_machine::{Array, Cells, Elem};

use super::area::{Area, CELLS, Cell, Layout, PLANES, ROWS};
use super::block::{Block, HUGE_PAGE, LINE, PAGE, Quarry};
use super::team::{Team, Tiles};
use crate::Error;
use crate::parallel::cores;

/// The most cells in a vector.
pub const MOST_LANES: i64 = 16;

/// The cells that a kernel touches when it runs on `area`.
pub fn in_whole_vectors(area: Area) -> Area {
    let [start, end] = area.0[CELLS];
    area.with(CELLS, start & -MOST_LANES..(end + MOST_LANES - 1) & -MOST_LANES)
}

/// About how many arrays a run holds.
const USUAL_ARRAYS: usize = 8;

/// The arrays of one box of a grid: all of it, unless ranks share it.
pub struct Pool {
    pub held: Area,
    /// The box with the rows and planes of other ranks that there is room for.
    pub room: Area,
    /// That of the box, as if it were a grid.
    layout: Layout,
    spares: Mutex<Spares>,
}

#[derive(Default)]
struct Spares {
    blocks: Vec<Block>,
    quarry: Quarry,
}

impl Pool {
    pub fn new(layout: Layout, held: Area, room: Area) -> Arc<Pool> {
        let layout = Layout { size: held.size(), ..layout };
        Arc::new(Pool { held, room, layout, spares: Mutex::default() })
    }

    /// The cells of 0 around the box along each axis that has an outside. Stencils that read no
    /// further use an array in place.
    pub fn margin(layout: &Layout) -> Cell {
        let has_outside = layout.arrange([0, 1, 2].map(|axis| axis < layout.dims));
        let widths = [MOST_LANES, 4, 1 << 40];
        [CELLS, ROWS, PLANES]
            .map(|a| if has_outside[a] && !layout.periodic[a] { widths[a] } else { 0 })
    }

    /// The bytes from one row to the next: whole vectors, and never half a page or a multiple,
    /// which would crowd a column's cells into few sets of the cache. Rows share their margins.
    pub fn pitch(&self, elem: Elem) -> usize {
        let cells = (self.layout.size[CELLS] + Pool::margin(&self.layout)[CELLS]) as usize;
        let bytes = cells.next_multiple_of(MOST_LANES as usize) * elem.bytes();
        if bytes.is_multiple_of(PAGE / 2) { bytes + LINE } else { bytes }
    }

    /// The row at which a plane of the box starts. One plane of zeros stands for all those outside.
    pub fn first_row(&self, plane: i64) -> i64 {
        let (periodic, margin) = (self.layout.periodic, Pool::margin(&self.layout));
        let is_there = self.room.range(PLANES).contains(&(self.held.0[PLANES][0] + plane));
        let planes = self.room.length(PLANES);
        let plane =
            if is_there || periodic[PLANES] { plane.rem_euclid(planes.max(1)) } else { planes };
        let before = margin[ROWS] + self.held.0[ROWS][0] - self.room.0[ROWS][0];
        before + plane * (self.room.length(ROWS) + margin[ROWS])
    }

    pub fn bytes(&self, elem: Elem) -> usize {
        let (size, margin) = (self.room.size(), Pool::margin(&self.layout));
        let planes = size[PLANES] + margin[PLANES].min(1);
        self.pitch(elem)
            .saturating_mul((margin[ROWS] + planes * (size[ROWS] + margin[ROWS])) as usize)
    }

    /// A field whose box holds anything. Whoever fills it leaves the margin at 0.
    pub fn take(self: &Arc<Pool>, elem: Elem) -> Result<Field, Error> {
        let (bytes, mut spares) = (self.bytes(elem), self.spares.lock().expect("no holder panics"));
        // The one dropped last is the likeliest to be in a cache.
        let block = match spares.blocks.iter().rposition(|block| block.bytes == bytes) {
            Some(position) => spares.blocks.remove(position),
            None => spares.quarry.cut(bytes, USUAL_ARRAYS)?,
        };
        static TAKEN: AtomicU64 = AtomicU64::new(0);
        Ok(Field {
            block: Some(block),
            elem,
            serial: TAKEN.fetch_add(1, Relaxed),
            pool: self.clone(),
        })
    }

    /// The same with its pages in place. Each is first touched by the thread whose tiles are
    /// likeliest to lie there, and so is on that thread's memory node.
    pub fn take_touched(self: &Arc<Pool>, elem: Elem, team: &Team) -> Result<Field, Error> {
        let is_spare = |block: &Block| block.bytes == self.bytes(elem);
        if self.spares.lock().expect("no holder panics").blocks.iter().any(is_spare) {
            return self.take(elem);
        }
        let unused = (self.room.length(PLANES) - self.held.length(PLANES)) * self.room.length(ROWS);
        let (field, bytes) =
            (self.take(elem)?, self.bytes(elem) - unused as usize * self.pitch(elem));
        let parts = bytes.div_ceil(HUGE_PAGE);
        let touch = |_, parts: Tiles| {
            let pages = |part| (part * HUGE_PAGE..bytes.min((part + 1) * HUGE_PAGE)).step_by(PAGE);
            // SAFETY: the byte is in this field, which nothing else sees. 0 suits the margin too.
            parts.flat_map(pages).for_each(|at| unsafe { field.start().add(at).write_volatile(0) });
        };
        // As many threads as a sweep has, so that each gets the same stretch of the grid.
        team.share(parts, if parts > 1 { cores() } else { 1 }, touch, |(), ()| ());
        Ok(field)
    }

    pub fn upload(self: &Arc<Pool>, array: &Array, team: &Team) -> Result<Field, Error> {
        let field = self.take_touched(array.elem(), team)?;
        match array.cells() {
            Cells::F32(values) => field.fill(values, |value| value),
            Cells::F64(values) => field.fill(values, |value| value),
            Cells::I32(values) => field.fill(values, |value| value),
            Cells::Bool(values) => field.fill(values, i32::from),
        }
        Ok(field)
    }
}

/// A field's cells, row after row. Booleans are stored as `i32`.
pub struct Field {
    block: Option<Block>,
    pub elem: Elem,
    /// No other field has had this number.
    pub serial: u64,
    pool: Arc<Pool>,
}

impl Field {
    pub fn start(&self) -> *mut u8 {
        self.block.as_ref().expect("it is taken only on drop").start()
    }

    pub fn is_laid_out_like(&self, pool: &Pool, elem: Elem) -> bool {
        self.elem == elem && (self.pool.layout, self.pool.room) == (pool.layout, pool.room)
    }

    pub fn download(&self) -> Cells {
        match self.elem {
            Elem::F32 => Cells::F32(self.collect(|value: f32| value)),
            Elem::F64 => Cells::F64(self.collect(|value: f64| value)),
            Elem::I32 => Cells::I32(self.collect(|value: i32| value)),
            Elem::Bool => Cells::Bool(self.collect(|value: i32| value != 0)),
        }
    }

    /// The bytes of a row, from a `cell` of the grid on.
    pub fn row_from(&self, cell: Cell) -> &[u8] {
        // SAFETY: these are cells of this field, which never changes while it is shared.
        unsafe { &*self.rest_of_row(cell) }
    }

    /// Sets the cells that it has room for of `area`, from each row that `row_from` gives.
    ///
    /// # Safety
    /// Nothing else uses those cells meanwhile.
    pub unsafe fn set<'r>(&self, area: Area, row_from: impl Fn(Cell) -> &'r [u8]) {
        let area = area.intersect(self.pool.room);
        let bytes = area.length(CELLS) as usize * self.elem.bytes();
        for cell in area.rows() {
            // SAFETY: these are cells of this field, which nothing else sees.
            let row = unsafe { &mut *self.rest_of_row(cell) };
            row[..bytes].copy_from_slice(&row_from(cell)[..bytes]);
        }
    }

    fn rest_of_row(&self, cell: Cell) -> *mut [u8] {
        let (pool, held, bytes) = (&self.pool, self.pool.held, self.elem.bytes());
        assert!(pool.room.has(cell), "no {cell:?} here");
        let [x, row, plane] = [CELLS, ROWS, PLANES].map(|axis| cell[axis] - held.0[axis][0]);
        let row = (pool.first_row(plane) + row) as usize * pool.pitch(self.elem);
        let start = self.start().wrapping_add(row + x as usize * bytes);
        std::ptr::slice_from_raw_parts_mut(start, (held.length(CELLS) - x) as usize * bytes)
    }

    fn fill<T: Copy, Stored>(&self, values: &[T], convert: impl Fn(T) -> Stored) {
        for (row, values) in
            self.rows().zip(values.chunks(self.pool.layout.size[CELLS].max(1) as usize))
        {
            // SAFETY: the field is new, so nothing else sees it, and a row has room for these.
            let row = unsafe { std::slice::from_raw_parts_mut(row, values.len()) };
            row.iter_mut().zip(values).for_each(|(cell, &value)| *cell = convert(value));
        }
    }

    fn collect<Stored: Copy, T>(&self, convert: impl Fn(Stored) -> T) -> Vec<T> {
        let size = self.pool.layout.size.map(|n| n as usize);
        let mut values = Vec::with_capacity(size.iter().product());
        for row in self.rows() {
            // SAFETY: a row has this many cells, and a finished field never changes.
            let row = unsafe { std::slice::from_raw_parts(row, size[CELLS]) };
            values.extend(row.iter().map(|&cell| convert(cell)));
        }
        values
    }

    fn rows<Stored>(&self) -> impl Iterator<Item = *mut Stored> {
        assert_eq!(size_of::<Stored>(), self.elem.bytes());
        let (pool, pitch) = (&self.pool, self.pool.pitch(self.elem));
        let planes = (0..pool.layout.size[PLANES]).map(|plane| pool.first_row(plane));
        let rows = planes.flat_map(|first| first..first + pool.layout.size[ROWS]);
        rows.map(move |row| self.start().wrapping_add(row as usize * pitch).cast())
    }
}

impl Drop for Field {
    fn drop(&mut self) {
        self.pool.spares.lock().expect("no holder panics").blocks.extend(self.block.take());
    }
}
