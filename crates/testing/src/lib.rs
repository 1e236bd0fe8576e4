//! Seeded random programs, for testing whatever transforms or runs a graph.
//!
//! ```
//! use bingata_testing::{Options, random_program, run};
//!
//! let (grid, graph, inputs) = random_program(7, Options { exact: true, ..Options::default() });
//! assert_eq!(run(&graph, &grid, &inputs).len(), graph.outputs.len());
//! ```

mod arithmetic;
mod author;
mod solver;
mod stencils;

use bingata_machine::{
    Array, Datum, Elem, Graph, Grid, Input, Precision, Span, Type, Value, interpret, stage,
};
use fastrand::Rng;

use author::Author;
pub use solver::Solver;

/// What a random program may do.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Only exactly rounded operations, and only sums that are exact in any order, so that back
    /// ends must agree in every bit. With `smooth`, sums are not exact.
    pub exact: bool,
    /// Only smooth functions of the real inputs, so that finite differences converge.
    pub smooth: bool,
    /// The precision of every real field. Without one it is drawn, and casts mix in the other.
    pub precision: Option<Precision>,
    /// The most statements. Each is a handful of operations.
    pub statements: usize,
    /// The most cells along x. The other axes have up to a quarter as many.
    pub width: usize,
}

impl Default for Options {
    fn default() -> Options {
        Options { exact: false, smooth: false, precision: None, statements: 16, width: 41 }
    }
}

/// A grid, a graph that passes `check_boundaries` on it, and inputs that give finite outputs.
pub fn random_program(seed: u64, options: Options) -> (Grid, Graph, Vec<Datum>) {
    let program = Program::new(seed, options);
    let graph = stage(program.grid.space(), &program.inputs, |inputs| program.perform(inputs));
    let inputs = random_data(seed, &program.grid, program.inputs.iter().map(|input| input.ty));
    (program.grid, graph, inputs)
}

/// `count` seeds, or that many times `$BINGATA_TEST_SCALE`, from `$BINGATA_TEST_SEED` if it is set.
pub fn seeds(first: u64, count: u64) -> std::ops::Range<u64> {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse().expect(name));
    let first = setting("BINGATA_TEST_SEED").unwrap_or(first);
    first..first + count * setting("BINGATA_TEST_SCALE").unwrap_or(1)
}

/// A random program that has not been staged, so that it can be performed under any handlers.
pub struct Program {
    /// Where it is valid.
    pub grid: Grid,
    /// What it takes. Reals must lie between -1 and 1.
    pub inputs: Vec<Input>,
    options: Options,
    rng: Rng,
}

impl Program {
    /// The program behind [`random_program`].
    pub fn new(seed: u64, options: Options) -> Program {
        let mut rng = Rng::with_seed(seed);
        let grid = random_grid(&mut rng, options);
        let mut types = vec![Type::field(grid.space().precision.into()); rng.usize(1..=3)];
        types.extend(vec![Type::scalar(Elem::F64); rng.usize(1..=2)]);
        let rare = [Type::scalar(Elem::I32), Type::field(Elem::I32), Type::field(Elem::Bool)];
        types.extend(rare.into_iter().filter(|_| rng.usize(..6) == 0));
        let inputs = types.iter().enumerate().map(|(i, &ty)| Input::new(format!("in{i}"), ty));
        Program { grid, inputs: inputs.collect(), options, rng }
    }

    /// Performs its operations, the same ones each time, and gives its outputs.
    pub fn perform(&self, inputs: &[Value]) -> Vec<Value> {
        Author::new(self.rng.clone(), self.options, self.grid, inputs).write()
    }
}

/// One datum of each type: reals between -1 and 1, integers from -4 to 4.
pub fn random_data(seed: u64, grid: &Grid, types: impl IntoIterator<Item = Type>) -> Vec<Datum> {
    let mut rng = Rng::with_seed(!seed);
    let mut number = |elem| match elem {
        Elem::Bool => f64::from(rng.bool()),
        Elem::I32 => f64::from(rng.i32(-4..=4)),
        Elem::F32 => f64::from(2.0 * rng.f32() - 1.0),
        Elem::F64 => 2.0 * rng.f64() - 1.0,
    };
    let datum = |ty: Type| match ty.is_field() {
        true => {
            let values = (0..grid.cells()).map(|_| number(ty.elem));
            Datum::Field(Array::collect(grid.size(), ty.elem, values))
        }
        false => Datum::Scalar(number(ty.elem)),
    };
    types.into_iter().map(datum).collect()
}

/// The reference outputs of `graph`.
pub fn run(graph: &Graph, grid: &Grid, inputs: &[Datum]) -> Vec<Datum> {
    interpret(graph, grid, &inputs.iter().map(Datum::as_ref).collect::<Vec<_>>())
}

/// Every number in `data`, in order.
pub fn numbers(data: &[Datum]) -> Vec<f64> {
    let numbers = |datum: &Datum| match datum {
        Datum::Scalar(value) => vec![*value],
        Datum::Field(array) => array.to_f64(),
    };
    data.iter().flat_map(numbers).collect()
}

fn random_grid(rng: &mut Rng, options: Options) -> Grid {
    let span = |axis| {
        let widest = if axis == 0 { options.width } else { options.width.div_ceil(4) };
        let most = if rng.usize(..4) == 0 { widest.min(3) } else { widest };
        let cells = rng.usize(1..=most);
        Span { cells, from: -rng.f64(), to: 0.5 + rng.f64(), periodic: rng.usize(..3) == 0 }
    };
    let spans = [0, 1, 2].map(span);
    let drawn = if rng.bool() { Precision::F32 } else { Precision::F64 };
    Grid::new(&spans[..rng.usize(1..=3)]).with_precision(options.precision.unwrap_or(drawn))
}
