//! The machine's operations: a small, closed set to which each handler gives one meaning.
//!
//! A field is a function on *all* whole-numbered cells, not only those in the box, so slopes and
//! fluxes are simply computed in the margin. On a periodic axis every field repeats.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;

use crate::{Axis, Elem, Offset, Type};

/// An operation on operands of type `V`.
///
/// Operands of a pointwise operation agree in shape and element; nothing converts by itself here.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op<V> {
    /// A scalar, given by the bits of its value as an `f64`.
    Const(Elem, u64),
    /// A graph's input, by position. It is never performed. Outside the box it has no meaning
    /// until it is extended; back ends read 0 there, so that a masked read is harmless.
    Input(usize, Type),
    /// A scalar that describes an axis of the grid.
    Geometry(Geometry, Axis),
    /// The integer field that holds each cell's index along an axis.
    Index(Axis),
    /// A function of one value.
    Unary(Unary, V),
    /// A function of two values.
    Binary(Binary, V, V),
    /// `a * b + c`, rounded once.
    MulAdd(V, V, V),
    /// A comparison, which gives a boolean.
    Compare(Compare, V, V),
    /// The second operand where the first is true, else the third.
    Select(V, V, V),
    /// A conversion. Reals become integers by truncation, and must be in range.
    Cast(Elem, V),
    /// The table's entry at an integer index, clamped to the table, as the given real type.
    Lookup(Table, Elem, V),
    /// A scalar in every cell.
    Broadcast(V),
    /// A real field reduced over the box, to an `f64` scalar.
    Reduce(Reduction, V),
    /// In cell `i`, the operand at `i + offset`.
    Shift(V, Offset),
    /// The operand inside the box along this axis, and ghosts beyond its lower and upper ends.
    Extend(V, Axis, [Ghost<V>; 2]),
    /// A field's value in one cell of the box, given by three integer scalars (clamped).
    Pick(V, [V; 3]),
    /// The field that holds a real scalar in one cell of the box and 0 elsewhere: the transpose
    /// of `Pick`.
    Place(V, [V; 3]),
    /// The operand, with no derivative.
    Hold(V),
    /// A user's derivative rule. It is `value`, with the derivative `d(value) + slope * d(input)`.
    #[allow(missing_docs)]
    Ruled { value: V, input: V, slope: V },
}

/// What [`Op::Extend`] puts in a cell outside the box: a copy from inside, plus an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ghost<V> {
    /// Which inside cell is copied.
    pub copy: Reflection,
    /// A field that is read at the outside cell, and added.
    pub add: Option<V>,
}

/// The part of a [`Ghost`] that comes from inside the box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reflection {
    /// Nothing.
    Zero,
    /// The nearest cell.
    Nearest,
    /// The mirror-image cell.
    Even,
    /// Minus the mirror-image cell.
    Odd,
}

impl Reflection {
    /// The cell that outside cell `index` copies, on an axis of `cells`.
    pub fn source(self, index: i64, cells: i64) -> Option<i64> {
        let image = match self {
            Reflection::Zero => return None,
            Reflection::Nearest => index,
            Reflection::Even | Reflection::Odd if index < 0 => -1 - index,
            Reflection::Even | Reflection::Odd => 2 * cells - 1 - index,
        };
        Some(image.clamp(0, cells - 1))
    }
}

/// A fact about an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Geometry {
    /// The number of cells, an integer.
    Size,
    /// The coordinate of the lower face.
    From,
    /// The coordinate of the upper face.
    To,
}

/// A function of one value. `Not` takes booleans, `Neg` and `Abs` any number, the rest reals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Unary {
    Not, Neg, Abs, Floor, Ceil, Sqrt, Exp, Log, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh,
}

/// A function of two values. `And` and `Or` take booleans, `Pow` and `Atan2` reals, the rest any
/// number.
///
/// `Mod` has the sign of the divisor, and integer `Div` rounds down to match; by an integer 0 both
/// give 0. Integers wrap on overflow. `Min` and `Max` hide no NaN, and give the second on a tie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Binary { And, Or, Add, Sub, Mul, Div, Mod, Min, Max, Pow, Atan2 }

/// A comparison. The other two are these with the operands swapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Compare { Lt, Le, Eq, Ne }

/// A way to reduce a field. None hides a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Reduction { Sum, Min, Max }

impl Reduction {
    /// The operation that takes in one more term.
    #[inline]
    pub fn operation(self) -> Binary {
        match self {
            Reduction::Sum => Binary::Add,
            Reduction::Min => Binary::Min,
            Reduction::Max => Binary::Max,
        }
    }

    /// The reduction of no terms.
    #[inline]
    pub fn identity(self) -> f64 {
        match self {
            Reduction::Sum => 0.0,
            Reduction::Min => f64::INFINITY,
            Reduction::Max => f64::NEG_INFINITY,
        }
    }
}

/// Constant numbers for [`Op::Lookup`]. Only a table and its clones are equal.
#[derive(Clone)]
pub struct Table(Arc<[f64]>);

impl Table {
    /// A table of `entries`.
    ///
    /// # Panics
    /// If there are none.
    pub fn new(entries: impl Into<Arc<[f64]>>) -> Table {
        let entries = entries.into();
        assert!(!entries.is_empty(), "a table needs an entry");
        Table(entries)
    }

    /// The numbers.
    pub fn entries(&self) -> &[f64] {
        &self.0
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Table) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Table {}

impl Hash for Table {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_ptr().hash(state);
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "table({})", self.0.len())
    }
}

impl Op<usize> {
    /// The number of `Place`s if the result is a *sum of sources*, which back ends keep sparse, and
    /// else 0. The operands are that number for each.
    pub fn count_sources(&self) -> usize {
        // Doubling a sum again and again would make its list of terms exponentially long.
        const MOST: usize = 1 << 22;
        match *self {
            Op::Place(..) => 1,
            Op::Binary(Binary::Add, a @ 1.., b @ 1..) if a + b < MOST => a + b,
            _ => 0,
        }
    }
}

impl<V: Copy> Op<V> {
    /// A constant scalar.
    pub fn constant(elem: Elem, value: f64) -> Op<V> {
        Op::Const(elem, crate::eval::round_to(elem, value).to_bits())
    }

    /// The same operation on other operands, which `f` gives in order.
    #[inline]
    pub fn map<W>(&self, mut f: impl FnMut(V) -> W) -> Op<W> {
        match *self {
            Op::Const(elem, bits) => Op::Const(elem, bits),
            Op::Input(position, ty) => Op::Input(position, ty),
            Op::Geometry(fact, axis) => Op::Geometry(fact, axis),
            Op::Index(axis) => Op::Index(axis),
            Op::Unary(op, a) => Op::Unary(op, f(a)),
            Op::Binary(op, a, b) => Op::Binary(op, f(a), f(b)),
            Op::MulAdd(a, b, c) => Op::MulAdd(f(a), f(b), f(c)),
            Op::Compare(op, a, b) => Op::Compare(op, f(a), f(b)),
            Op::Select(mask, a, b) => Op::Select(f(mask), f(a), f(b)),
            Op::Cast(elem, a) => Op::Cast(elem, f(a)),
            Op::Lookup(ref table, elem, index) => Op::Lookup(table.clone(), elem, f(index)),
            Op::Broadcast(a) => Op::Broadcast(f(a)),
            Op::Reduce(op, a) => Op::Reduce(op, f(a)),
            Op::Shift(a, offset) => Op::Shift(f(a), offset),
            Op::Extend(a, axis, ghosts) => {
                let a = f(a);
                let ghost = |Ghost { copy, add }: Ghost<V>| Ghost { copy, add: add.map(&mut f) };
                Op::Extend(a, axis, ghosts.map(ghost))
            }
            Op::Pick(a, cell) => Op::Pick(f(a), cell.map(f)),
            Op::Place(a, cell) => Op::Place(f(a), cell.map(f)),
            Op::Hold(a) => Op::Hold(f(a)),
            Op::Ruled { value, input, slope } => {
                Op::Ruled { value: f(value), input: f(input), slope: f(slope) }
            }
        }
    }

    /// The operands, in order.
    #[inline]
    pub fn operands(&self) -> SmallVec<[V; 4]> {
        let mut operands = SmallVec::new();
        self.map(|operand| operands.push(operand));
        operands
    }

    /// Whether the result in a cell depends only on the operands in that cell.
    #[inline]
    pub fn is_pointwise(&self) -> bool {
        use Op::*;
        matches!(self, Unary(..) | Binary(..) | MulAdd(..) | Compare(..) | Select(..) | Cast(..))
            || matches!(self, Lookup(..) | Hold(_) | Ruled { .. })
    }

    /// The type of the result, if the operands are well typed.
    #[inline]
    pub fn result_type(&self, type_of: impl Fn(V) -> Type) -> Type {
        match *self {
            Op::Input(_, ty) => ty,
            Op::Const(elem, _) => Type::scalar(elem),
            Op::Geometry(Geometry::Size, _) => Type::scalar(Elem::I32),
            Op::Geometry(..) | Op::Reduce(..) => Type::scalar(Elem::F64),
            Op::Index(_) => Type::field(Elem::I32),
            Op::Compare(_, a, _) => Type { elem: Elem::Bool, ..type_of(a) },
            Op::Cast(elem, a) | Op::Lookup(_, elem, a) => Type { elem, ..type_of(a) },
            Op::Broadcast(a) | Op::Place(a, _) => Type::field(type_of(a).elem),
            Op::Pick(a, _) => Type::scalar(type_of(a).elem),
            Op::Unary(_, a)
            | Op::Binary(_, a, _)
            | Op::MulAdd(a, ..)
            | Op::Select(_, a, _)
            | Op::Shift(a, _)
            | Op::Extend(a, ..)
            | Op::Hold(a)
            | Op::Ruled { value: a, .. } => type_of(a),
        }
    }
}
