//! Prints kernels, and adds their launches to the schedule.

mod cells;
mod copy;
mod fold;
mod frame;
mod march;
mod nest;
mod points;
mod scalars;
mod tiles;

use bingata_machine::{Elem, Grid, Reach};

use super::arrays::Places;
use super::flow::Flow;
use super::{Excerpt, Kernel, Kernels, Launch, Target};
use crate::BufferId;
use crate::c::{Expr, Function, Stmt, Type, call, var};
use crate::rows::arrange;
use frame::Frame;

/// The name of shared memory.
pub const SHARED: &str = "shared";

/// The threads of a block that only goes through a list.
const THREADS: usize = 256;

pub struct Printer<'p> {
    pub places: Places<'p>,
    pub excerpt: Option<Excerpt>,
    pub target: Target,
    pub kernels: &'p mut Kernels,
}

/// The cells, rows and planes that are added up first. See "The order of sums" in [`march`].
///
/// A thread takes as many planes as leave a large GPU enough threads.
pub fn block_of_sums(grid: &Grid) -> [usize; 3] {
    [fold::THREADS, 1, 1 << (grid.cells() >> 17).clamp(1, 32).ilog2()]
}

/// How a kernel is launched on a GPU.
#[derive(Clone, Copy, Default)]
struct Geometry {
    blocks: usize,
    threads: usize,
    shared_bytes: usize,
    stages: usize,
    /// The blocks that must fit a multiprocessor together, which caps their registers.
    resident: usize,
}

impl Printer<'_> {
    fn launch(&mut self, name: &str, frame: Frame, body: Vec<Stmt>, geometry: Geometry) {
        let Geometry { blocks, threads, shared_bytes, stages, resident } = geometry;
        let resident = resident.max(1);
        let (qualifiers, result) = match self.target {
            Target::Gpu(_) => {
                (vec!["__global__"], format!("void __launch_bounds__({threads}, {resident})"))
            }
            Target::Loops => (vec![], "void".into()),
        };
        let Frame { parameters, arguments, prologue, .. } = frame;
        let (result, body) = (Type::named(result), Some([prologue, body].concat()));
        let function = Function { qualifiers, result, name: name.into(), parameters, body };
        let kernel = self.kernels.intern(Kernel { function, threads, shared_bytes, stages });
        self.places.schedule.launches.push(Launch { kernel, blocks, arguments });
    }

    /// Launches `body` once for each `item` below `count`: in turn in C, and all at once on a GPU.
    fn launch_each(&mut self, name: &str, mut frame: Frame, count: usize, body: Vec<Stmt>) {
        let limit = frame.number("items", Type::index(), count);
        let body = match self.target {
            Target::Gpu(_) => {
                let first = var("blockIdx").member("x").cast(Type::index()) * THREADS.into();
                let item =
                    Stmt::define(Type::index(), "item", first + var("threadIdx").member("x"));
                vec![item, Stmt::If(var("item").infix("<", limit), body)]
            }
            Target::Loops => vec![count_up("item", 0.into(), limit, body)],
        };
        let geometry =
            Geometry { blocks: count.div_ceil(THREADS), threads: THREADS, ..Geometry::default() };
        self.launch(name, frame, body, geometry);
    }
}

/// Prints the kernels of one sweep.
pub struct Sweeping<'s, 'p> {
    printer: &'s mut Printer<'p>,
    pub flow: &'s Flow,
    /// For each buffer that an earlier launch wrote to scratch memory, its array.
    scratch: Vec<Option<Stored>>,
}

/// An array that holds the box and a margin.
#[derive(Clone, Copy)]
struct Stored {
    array: usize,
    reach: Reach,
    elem: Elem,
}

impl<'s, 'p> Sweeping<'s, 'p> {
    pub fn new(printer: &'s mut Printer<'p>, flow: &'s Flow) -> Sweeping<'s, 'p> {
        Sweeping { printer, flow, scratch: vec![None; flow.buffers.len()] }
    }

    /// The grid's cells, rows and planes.
    fn size(&self) -> [usize; 3] {
        arrange(self.printer.places.grid.size(), self.flow.space.dims)
    }

    /// Where a buffer that is not made in this kernel is read from.
    fn home(&mut self, buffer: BufferId) -> Stored {
        self.scratch[buffer.0].unwrap_or_else(|| self.own_array(buffer))
    }

    fn own_array(&mut self, buffer: BufferId) -> Stored {
        let buffer = self.flow[buffer].buffer;
        Stored {
            array: self.printer.places.field(buffer.node),
            reach: Reach::BOX,
            elem: buffer.elem,
        }
    }

    fn new_scratch(&mut self, buffer: BufferId, reach: Reach) -> Stored {
        let (places, elem) = (&mut self.printer.places, self.flow[buffer].buffer.elem);
        let stored =
            Stored { array: places.scratch(places.cells(reach), elem.bytes()), reach, elem };
        *self.scratch[buffer.0].insert(stored)
    }

    /// The arrays that a kernel whose stages end at `end` writes `buffer` to.
    fn destinations(&mut self, buffer: BufferId, end: usize) -> Vec<Stored> {
        let route = &self.flow[buffer];
        let kept = route.is_kept.then(|| self.own_array(buffer));
        let passed_on = route.needs_scratch(end).then(|| self.new_scratch(buffer, route.reach));
        kept.into_iter().chain(passed_on).collect()
    }
}

fn int() -> Type {
    Type::of(Elem::I32)
}

fn double() -> Type {
    Type::of(Elem::F64)
}

fn count_up(index: &str, from: Expr, to: Expr, body: Vec<Stmt>) -> Stmt {
    Stmt::For { index: index.into(), from: Some(from), to, step: 1, body }
}

fn barrier() -> Stmt {
    Stmt::Do(call("__syncthreads", []))
}

fn least(a: Expr, b: Expr) -> Expr {
    a.clone().infix("<", b.clone()).choose(a, b)
}

fn greatest(a: Expr, b: Expr) -> Expr {
    a.clone().infix(">", b.clone()).choose(a, b)
}

/// Whether `from <= value < to`.
fn between(from: Expr, value: Expr, to: Expr) -> Expr {
    from.infix("<=", value.clone()).infix("&&", value.infix("<", to))
}

fn all(tests: impl IntoIterator<Item = Expr>) -> Option<Expr> {
    tests.into_iter().reduce(|a, b| a.infix("&&", b))
}

/// `body`, where all of `tests` hold.
fn only_if(tests: impl IntoIterator<Item = Expr>, body: Vec<Stmt>) -> Vec<Stmt> {
    match all(tests) {
        Some(test) => vec![Stmt::If(test, body)],
        None => body,
    }
}
