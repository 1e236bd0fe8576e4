//! The handler that computes on numbers and plain arrays: the reference for every back end.

mod arithmetic;
mod exact_sum;
mod interpreter;
mod patch;
mod reduce;
mod rows;

use std::cell::RefCell;

use bingata_effects::{handle, tape};

pub use arithmetic::scalar_value;
pub(crate) use arithmetic::{pointwise, round_to};
pub use interpreter::interpret;
pub use reduce::Reducer;

use crate::effects::{AskSameness, Sameness};
use crate::{
    Array, AskSpace, Elem, Graph, Grid, HandlerId, Inspect, Load, NodeId, Op, Operate, Type, Value,
};
use interpreter::Interpreter;

/// The numbers behind a value. `F` is how a field is held.
#[derive(Clone, Debug, PartialEq)]
pub enum Datum<F = Array> {
    /// A scalar of any element type. True is 1.
    Scalar(f64),
    /// A field's values in the box.
    Field(F),
}

impl<F> Datum<F> {
    /// The number, if this is a scalar; else a panic.
    #[inline]
    #[track_caller]
    pub fn scalar(&self) -> f64 {
        match self {
            Datum::Scalar(value) => *value,
            Datum::Field(_) => panic!("a field is not a scalar"),
        }
    }

    /// The field, if this is one; else a panic.
    #[inline]
    #[track_caller]
    pub fn field(&self) -> &F {
        match self {
            Datum::Field(field) => field,
            Datum::Scalar(_) => panic!("a scalar is not a field"),
        }
    }

    /// The same datum, with a field borrowed.
    pub fn as_ref(&self) -> Datum<&F> {
        self.map(|field| field)
    }

    /// The same datum, with a field held another way.
    pub fn map<'a, G>(&'a self, f: impl FnOnce(&'a F) -> G) -> Datum<G> {
        match self {
            Datum::Scalar(value) => Datum::Scalar(*value),
            Datum::Field(field) => Datum::Field(f(field)),
        }
    }
}

impl From<f64> for Datum {
    fn from(number: f64) -> Datum {
        Datum::Scalar(number)
    }
}

impl From<Array> for Datum {
    fn from(array: Array) -> Datum {
        Datum::Field(array)
    }
}

/// Runs `body` on numbers and plain arrays over `grid`.
///
/// Handles free nothing, so every value lives until `body` returns. For a long run, stage a step
/// and [`interpret`] it.
pub fn eval<R>(grid: &Grid, body: impl FnOnce() -> R) -> R {
    let eval = RefCell::new(Eval {
        id: HandlerId::fresh(),
        scalars: Vec::new(),
        fields: Graph::empty(grid.space()),
        interpreter: Interpreter::new(*grid, Vec::new()),
    });
    let operate = |effect: Operate| eval.borrow_mut().operate(&effect.0);
    let sameness = |AskSameness(value)| eval.borrow().sameness(value);
    let inspect = |Inspect(value)| Some(eval.borrow_mut().inspect(value));
    let load = |Load(array)| eval.borrow_mut().load(array);
    // The most frequent effects are handled innermost, where they are found soonest.
    let body = || handle(sameness, || handle(operate, body));
    handle(|AskSpace| grid.space(), || handle(load, || handle(inspect, body)))
}

/// Scalars are computed at once. A field waits until it is read, since only then is it known how
/// far outside the box it is needed.
struct Eval {
    id: HandlerId,
    scalars: Vec<f64>,
    fields: Graph,
    interpreter: Interpreter,
}

impl Eval {
    #[inline(always)]
    fn operate(&mut self, op: &Op<Value>) -> Value {
        match *op {
            Op::Binary(kind, a, b) if a.ty() == Type::scalar(Elem::F64) => {
                let [x, y] = [a, b].map(|value| self.scalars[self.id.resolve(value)]);
                self.scalar(arithmetic::binary(kind, x, y), a.ty())
            }
            Op::Const(elem, bits) => self.scalar(f64::from_bits(bits), Type::scalar(elem)),
            _ => self.operate_in_general(op),
        }
    }

    #[inline(never)]
    fn operate_in_general(&mut self, op: &Op<Value>) -> Value {
        let ty = op.result_type(Value::ty);
        if ty.is_field() || matches!(op, Op::Reduce(..) | Op::Pick(..)) {
            return self.operate_on_fields(op);
        }
        let op = op.map(|value| self.scalars[self.id.resolve(value)]);
        self.scalar(scalar_value(&op, ty.elem, &self.interpreter.grid), ty)
    }

    fn operate_on_fields(&mut self, op: &Op<Value>) -> Value {
        let op = op.map(|value| self.node(value));
        let id = self.fields.push(op);
        let ty = self.fields[id].ty;
        if ty.is_field() {
            return self.id.mint(id.index(), ty);
        }
        let value = self.interpreter.force(&self.fields, id).scalar();
        self.scalar(value, ty)
    }

    #[inline]
    fn scalar(&mut self, value: f64, ty: Type) -> Value {
        tape::record(&mut self.scalars, value);
        self.id.mint(self.scalars.len() - 1, ty)
    }

    #[inline]
    fn sameness(&self, value: Value) -> Option<Sameness> {
        let index = self.id.owns(value).filter(|_| !value.ty().is_field())?;
        Some(Sameness::Constant(self.scalars[index]))
    }

    fn node(&mut self, value: Value) -> NodeId {
        let index = self.id.resolve(value);
        match value.ty().is_field() {
            true => NodeId(index as u32),
            false => self.fields.push(Op::constant(value.ty().elem, self.scalars[index])),
        }
    }

    fn inspect(&mut self, value: Value) -> Datum {
        let index = self.id.resolve(value);
        match value.ty().is_field() {
            true => self.interpreter.force(&self.fields, NodeId(index as u32)),
            false => Datum::Scalar(self.scalars[index]),
        }
    }

    fn load(&mut self, array: Array) -> Value {
        let ty = Type::field(array.elem());
        let position = self.interpreter.add_input(Datum::Field(&array));
        self.id.mint(self.fields.push(Op::Input(position, ty)).index(), ty)
    }
}
