//! Random time steps of the shapes that real solvers have, and that short random programs lack.

use bingata_machine::{
    Axis, Boundary, Compare, Datum, Elem, Field, Fields, Ghost, Graph, Grid, Input, Op, Operand,
    Precision, Reflection, Scalar, Span, Type, Value, axes, coordinate, index, operate, space,
    stage,
};
use fastrand::Rng;

use crate::random_data;

/// The deepest that a field is read beyond a wall, and so the fewest cells between walls.
const REACH: i32 = 8;

/// Several equal steps of a random solver, as one graph.
///
/// It has only exactly rounded operations and exact sums, so back ends must agree in every bit.
pub struct Solver {
    /// Where it is valid.
    pub grid: Grid,
    /// Its first inputs and outputs are the state, so it can be called on its own results.
    pub graph: Graph,
    /// The graph's inputs.
    pub inputs: Vec<Datum>,
    /// How many fields the state has.
    pub fields: usize,
}

/// What sets a solver apart. Seeds take these in turn.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Linear stencils, in many fused steps.
    Light,
    /// Stencils that reach four cells and more.
    Deep,
    /// Differences of costly fluxes, under several boundary rules.
    Fluxes,
    /// Dozens of fields in one formula.
    Wide,
    /// Formulas too long for one stage.
    Long,
}

impl Solver {
    /// The solver for `seed`. Without a `precision`, one is drawn.
    pub fn random(seed: u64, precision: Option<Precision>) -> Solver {
        use Kind::*;
        let mut rng = Rng::with_seed(seed);
        let kind = [Light, Fluxes, Deep, Fluxes, Light, Wide, Long][seed as usize % 7];
        let drawn = if rng.bool() { Precision::F32 } else { Precision::F64 };
        let grid = odd_grid(&mut rng).with_precision(precision.unwrap_or(drawn));
        let (fields, steps) = match kind {
            Light => (rng.usize(1..=3), rng.usize(1..=8)),
            Deep | Fluxes => (rng.usize(1..=4), rng.usize(1..=3)),
            Wide => (rng.usize(20..=50), rng.usize(1..=2)),
            Long => (2, 1),
        };
        let mut types = vec![Type::field(grid.space().precision.into()); fields + 1];
        types.push(Type::scalar(Elem::F64));
        let inputs = types.iter().enumerate().map(|(i, &ty)| Input::new(format!("in{i}"), ty));
        let graph = stage(grid.space(), &Vec::from_iter(inputs), |inputs| {
            let mut state = Vec::from_iter(inputs[..fields].iter().copied().map(Field::new));
            let (medium, rate) = (Field::new(inputs[fields]), Scalar::new(inputs[fields + 1]));
            let mut records = Vec::new();
            for _ in 0..steps {
                let mut step = Step { rng: rng.clone(), kind, grid, state, medium, rate };
                step.advance(&mut records);
                state = step.state;
            }
            if rng.bool() {
                records.push(nan_watch(&state));
            }
            state.into_iter().map(Field::value).chain(records).collect()
        });
        Solver { grid, graph, inputs: random_data(seed, &grid, types), fields }
    }
}

/// Now and then very oblong, a whole number of vectors wide, or wrapped around very few cells.
fn odd_grid(rng: &mut Rng) -> Grid {
    let dims = [1, 2, 2, 2, 3, 3][rng.usize(..6)];
    let mut most = [[700, 0, 0], [150, 50, 0], [50, 20, 20]][dims - 1];
    if rng.usize(..4) == 0 {
        most = [12; 3];
        most[rng.usize(..dims)] = [3000, 600, 150][dims - 1];
    }
    let span = |&most: &usize| {
        let cells = rng.usize(REACH as usize..=most);
        let cells = if rng.usize(..4) == 0 { cells.next_multiple_of(16) } else { cells };
        match rng.usize(..12) {
            0 => Span::periodic(rng.usize(1..=REACH as usize)),
            1..5 => Span::periodic(cells),
            _ => Span::bounded(cells),
        }
    };
    Grid::new(Vec::from_iter(most[..dims].iter().map(span)))
}

/// What the time loop computes to see whether the state is finite.
fn nan_watch(state: &[Field]) -> Value {
    let zero = Field::from(0.0).value();
    let add = |sum, field: &Field| operate(Op::MulAdd(field.value(), zero, sum));
    Field::new(state[1..].iter().fold(state[0].value() * zero, add)).maximum().value()
}

/// Writes one step. No value grows more than a few times in it.
struct Step {
    rng: Rng,
    kind: Kind,
    grid: Grid,
    state: Vec<Field>,
    /// A field and a number that no step changes.
    medium: Field,
    rate: Scalar,
}

impl Step {
    fn advance(&mut self, records: &mut Vec<Value>) {
        if self.chance(6) {
            // Like a dt that follows the fastest wave.
            let fastest = self.field().abs().maximum();
            self.rate /= 1.0 + fastest;
            self.state = self.state.iter().copied().map(sealed).collect();
        }
        let (is_staggered, mut next) = (self.chance(3), self.state.clone());
        let has_past = next.len() > 1 && self.chance(2);
        let shared = (self.kind == Kind::Wide).then(|| self.mixture());
        for i in usize::from(has_past)..next.len() {
            let change = match shared {
                Some(shared) if !self.chance(8) => self.state[i] * shared,
                _ => self.change(),
            };
            let sum = self.state[i] * 0.5 + change * self.coefficient();
            next[i] = if self.chance(6) { sum + self.source() } else { sum };
            if has_past && i == 1 {
                // Leapfrog: the present becomes the past, so an output is an input.
                (next[0], next[1]) = (self.state[1], next[1] - self.state[0] * 0.5);
            }
            if is_staggered {
                self.state[i] = next[i];
            }
        }
        self.state = next;
        for _ in 0..self.one_of(&[0, 0, 1, 1, 3]) + usize::from(self.kind == Kind::Long) {
            records.push(self.record());
        }
    }

    fn change(&mut self) -> Field {
        match self.kind {
            Kind::Light | Kind::Wide => self.stencil(2),
            Kind::Deep => self.stencil(REACH),
            Kind::Fluxes => self.flux_differences(),
            Kind::Long => self.long_formula(),
        }
    }

    /// A star, a one-sided difference, or scattered cells.
    fn stencil(&mut self, most: i32) -> Field {
        let (u, reach) = (self.walled_field(), self.rng.i32((most / 2).max(1)..=most));
        let along = |axis, from, to| (from..=to).map(move |by| u.shift(axis, by));
        let terms: Vec<_> = match self.rng.usize(..5) {
            0 | 1 => axes().flat_map(|axis| along(axis, -reach, reach)).collect(),
            2 if self.chance(2) => along(self.axis(), -reach, 0).collect(),
            2 => along(self.axis(), 1, reach).collect(),
            _ => (0..self.rng.usize(1..7)).map(|_| self.nearby(u, reach)).collect(),
        };
        let weight = Field::from(1.0 / terms.len() as f64).value();
        let add = |sum: Field, term: Field| match self.rng.usize(..3) {
            0 => Field::new(operate(Op::MulAdd(term.value(), weight, sum.value()))),
            _ => sum + term * Field::new(weight),
        };
        terms.into_iter().reduce(add).expect("a stencil has a cell") * 0.5
    }

    fn flux_differences(&mut self) -> Field {
        let (u, v) = (self.field(), self.field());
        let (u, other_u, v) = (self.walled(u), self.walled(u), self.walled(v));
        let speed = (v * v + self.one_of(&[u, other_u]).abs() + 1.0).sqrt();
        let difference = |axis| {
            let (u, by) = (self.one_of(&[u, u, other_u]), self.one_of(&[-1, 1, 2]));
            let slope = (u.shift(axis, 1) - u).min(u - u.shift(axis, -1));
            let flux = match self.rng.usize(..5) {
                0 => u / speed,
                1 => (u + 0.25 * slope) / speed.max(speed.shift(axis, by)),
                2 => v.lt(0.1).select(u, u.shift(axis, by)) / speed,
                3 => self.walled(u / speed),
                _ => self.nearby(u / speed, 2) - self.nearby(v, 2) * 0.5,
            };
            (flux - flux.shift(axis, self.one_of(&[-1, -1, 1, 3]))) * 0.25
        };
        axes().map(difference).sum()
    }

    /// A costly function of every field's neighbours.
    fn mixture(&mut self) -> Field {
        let (state, rule) = (self.state.clone(), self.rule());
        let terms = state.iter().map(|u| self.nearby(u.extended(rule), 2));
        let mean = terms.sum::<Field>() / state.len() as f64;
        self.nearby(mean / (1.0 + mean * mean).sqrt(), 1)
    }

    fn long_formula(&mut self) -> Field {
        let (u, v, count) = (self.walled_field(), self.field(), self.rng.i32(100..250));
        let term = |k| self.nearby(u, i32::from(k % 16 == 0)) * (v + f64::from(k));
        (0..count).map(term).sum::<Field>() / f64::from(count * count)
    }

    fn coefficient(&mut self) -> Field {
        match self.rng.usize(..6) {
            0 | 1 => self.medium,
            2 => self.rate.into(),
            3 => index(self.axis()).lt(5).select(0.25, self.medium * self.rate),
            _ => 0.75.into(),
        }
    }

    fn source(&mut self) -> Field {
        let amount = self.rate.value().cast(space().precision.into());
        let sources = (0..self.rng.usize(1..4)).map(|_| operate(Op::Place(amount, self.cell())));
        sources.map(Field::new).sum()
    }

    fn record(&mut self) -> Value {
        let u = if self.chance(4) { self.change() } else { self.field() };
        // Sums of sixteenths are exact in any order.
        let rounded = (u * 16.0).floor() / 16.0;
        match self.rng.usize(..6) {
            0 | 1 => operate(Op::Pick(u.value(), self.cell())),
            2 => u.abs().maximum().value(),
            3 => (u * self.medium).minimum().value(),
            4 => rounded.sum().value(),
            _ => {
                let row = index(self.axis()).value().compare(Compare::Eq, 3.value());
                Field::new(row.select(rounded.value(), 0.0.value())).sum().value()
            }
        }
    }

    fn field(&mut self) -> Field {
        self.state[self.rng.usize(..self.state.len())]
    }

    fn walled_field(&mut self) -> Field {
        let field = self.field();
        self.walled(field)
    }

    /// One rule all round, or one for each face.
    fn walled(&mut self, field: Field) -> Field {
        if !self.chance(3) {
            return field.extended(self.rule());
        }
        axes().fold(field, |field, axis| field.extended_along(axis, [self.rule(), self.rule()]))
    }

    fn rule(&mut self) -> Boundary {
        match self.rng.usize(..10) {
            0 | 1 => Boundary::Mirror,
            2 => Boundary::Outflow,
            3 => Boundary::outside(0.5),
            4 => Boundary::outside(coordinate(self.axis()) * self.rate),
            5 => Boundary::Value(self.one_of(&[0.0, 0.25]).into()),
            6 => Boundary::Gradient(0.25.into()),
            _ => Boundary::outside(0.0),
        }
    }

    fn nearby(&mut self, field: Field, reach: i32) -> Field {
        let shift = |field: Field, axis| match self.chance(2) {
            true => field.shift(axis, self.rng.i32(-reach..=reach)),
            false => field,
        };
        axes().fold(field, shift)
    }

    fn cell(&mut self) -> [Value; 3] {
        let size = self.grid.size();
        let along = |cells: usize| {
            let any = self.rng.usize(..cells);
            (self.one_of(&[0, cells - 1, any, any]) as i32).value()
        };
        size.map(along)
    }

    fn axis(&mut self) -> Axis {
        self.one_of(&Axis::ALL[..space().dims])
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// True once in `times`.
    fn chance(&mut self, times: usize) -> bool {
        self.rng.usize(..times) == 0
    }
}

/// The field with zeros beyond the walls, as the time loop leaves it where a sweep must end.
fn sealed(field: Field) -> Field {
    let zero = Ghost { copy: Reflection::Zero, add: None };
    let seal = |value, axis| operate(Op::Extend(value, axis, [zero; 2]));
    Field::new(axes().filter(|&axis| !space().periodic[axis]).fold(field.value(), seal))
}
