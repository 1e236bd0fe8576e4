//! Holds evaluation to the [limits](crate::limits).

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use bingata_effects::{Effect, handle, try_perform};
use bingata_machine::{Axis, Offset, Op, Operate, Value, operate};
use rustc_hash::FxHashMap;

use crate::limits::{DEPTH, EVALUATIONS, OPERATIONS, REACH};
use crate::{Error, Result};

/// Watches an interpreter's work. It sees the machine's operations, so it covers users' handlers.
#[derive(Default)]
pub struct Meter {
    depth: Cell<usize>,
    evaluations: Cell<usize>,
    farthest: Cell<i32>,
    stencils: RefCell<FxHashMap<Value, Stencil>>,
}

/// The least and the greatest offsets at which a value reads.
#[derive(Clone, Copy, Default)]
struct Stencil([Offset; 2]);

struct Running;

impl Effect for Running {
    type Answer = Rc<Meter>;
}

impl Meter {
    /// Runs `body` under this meter or, if one evaluation started another, under the first's.
    pub fn run<R>(self: &Rc<Meter>, body: impl FnOnce(&Meter) -> R) -> R {
        if let Ok(outer) = try_perform(Running) {
            return body(&outer);
        }
        self.farthest.set(0);
        let measure = |Operate(op)| self.operate(op);
        handle(|Running| Rc::clone(self), || handle(measure, || body(self)))
    }

    /// Runs the evaluation of one node, with enough stack for it.
    pub(crate) fn node<T>(&self, evaluate: impl FnOnce() -> Result<T>) -> Result<T> {
        self.evaluations.set(self.evaluations.get() + 1);
        self.check()?;
        self.depth.set(self.depth.get() + 1);
        let result = stacker::maybe_grow(256 << 10, 4 << 20, evaluate);
        self.depth.set(self.depth.get() - 1);
        result.and_then(|value| self.check().map(|()| value))
    }

    /// Fails if the work so far is past a limit.
    pub fn check(&self) -> Result<()> {
        let too_large = |most, what| {
            Error::new(format!("the formulas are too large: they take over {most} {what}"))
                .with_help("look for a long `sum_over`, or a recursion that branches")
        };
        if self.depth.get() >= DEPTH {
            let message = format!("definitions nest or recurse over {DEPTH} levels deep");
            return Err(Error::new(message).with_help(
                "a recursion must end at an `if` on constants: written numbers, not parameters",
            ));
        }
        if self.evaluations.get() > EVALUATIONS {
            return Err(too_large(EVALUATIONS, "steps to evaluate"));
        }
        if self.stencils.borrow().len() > OPERATIONS {
            return Err(too_large(OPERATIONS, "operations"));
        }
        match self.farthest.get() {
            ..=REACH => Ok(()),
            cells => {
                Err(Error::new(format!("this reads {cells} cells away; the limit is {REACH}")))
            }
        }
    }

    fn operate(&self, op: Op<Value>) -> Value {
        let stencil = self.stencil(&op);
        let Stencil([least, greatest]) = stencil;
        let distances = least.0.into_iter().chain(greatest.0).map(i32::saturating_abs);
        self.farthest.set(distances.fold(self.farthest.get(), i32::max));
        let value = operate(op);
        self.stencils.borrow_mut().entry(value).or_insert(stencil);
        value
    }

    fn stencil(&self, op: &Op<Value>) -> Stencil {
        let stencils = self.stencils.borrow();
        let of = |value: Value| stencils.get(&value).copied().unwrap_or_default();
        match *op {
            Op::Shift(field, offset) => Stencil(of(field).0.map(|corner| corner + offset)),
            Op::Reduce(..) | Op::Pick(..) => Stencil::default(),
            _ => {
                let fields = op.operands().into_iter().filter(|value| value.ty().is_field());
                fields.map(of).reduce(Stencil::union).unwrap_or_default()
            }
        }
    }
}

impl Stencil {
    fn union(self, other: Stencil) -> Stencil {
        let corner = |at: usize, pick: fn(i32, i32) -> i32| {
            Offset(Axis::ALL.map(|a| pick(self.0[at].0[a], other.0[at].0[a])))
        };
        Stencil([corner(0, i32::min), corner(1, i32::max)])
    }
}
