//! The typed values that formulas are written in.

mod boundary;
mod differences;
mod fields;
mod math;
mod operators;
mod points;
mod position;
mod require;
mod vector;

use std::marker::PhantomData;

use bingata_effects::{perform, try_perform};

pub use boundary::Boundary;
pub use fields::{Fields, Linear, Part};
pub use math::{max_of, min_of};
pub use points::{inside, point};
pub use position::{
    axes, cell_volume, coordinate, face, index, on_face, size, space, spacing, with_precision,
};
pub use require::{Require, require, require_of};
pub use vector::Vector;

use crate::{Array, Datum, Elem, Inspect, Label, Load, Op, Shape, Type, Value, operate};

/// A real number in every cell.
pub type Field = Term<PerCell, Real>;
/// One real number.
pub type Scalar = Term<Uniform, Real>;
/// A truth value in every cell.
pub type Mask = Term<PerCell, bool>;
/// One truth value.
pub type ScalarMask = Term<Uniform, bool>;
/// An integer in every cell.
pub type IntField = Term<PerCell, i32>;
/// One integer.
pub type IntScalar = Term<Uniform, i32>;

/// A `Copy` handle to a value of extent `S` and kind `K`, whose operators perform effects.
///
/// Use it through the aliases [`Field`], [`Scalar`], [`Mask`] and their like. A wrong mix does not
/// compile:
///
/// ```compile_fail
/// fn wrong(u: bingata_machine::Field) -> bingata_machine::Scalar { u + 1.0 }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Term<S, K>(Value, PhantomData<(S, K)>);

/// The extent of a term that varies from cell to cell.
#[derive(Clone, Copy, Debug)]
pub struct PerCell;

/// The extent of a term that is one value.
#[derive(Clone, Copy, Debug)]
pub struct Uniform;

/// The kind of real terms, in either precision.
#[derive(Clone, Copy, Debug)]
pub struct Real;

/// [`PerCell`] or [`Uniform`].
pub trait Extent: Copy + 'static + Join<Self, Out = Self> + Join<Uniform, Out = Self> {
    /// The same at run time.
    const SHAPE: Shape;
}

impl Extent for PerCell {
    const SHAPE: Shape = Shape::Field;
}

impl Extent for Uniform {
    const SHAPE: Shape = Shape::Scalar;
}

/// The extent of a result: per cell if either operand is.
pub trait Join<Other> {
    /// That extent.
    type Out: Extent;
}

impl<Other> Join<Other> for PerCell {
    type Out = PerCell;
}

impl Join<PerCell> for Uniform {
    type Out = PerCell;
}

impl Join<Uniform> for Uniform {
    type Out = Uniform;
}

/// The term that an operation on extent `S` and the operand `R` gives.
pub type Joined<S, R, K> = Term<<S as Join<<R as Operand>::Extent>>::Out, K>;

/// [`Real`], `i32` or `bool`.
pub trait Kind: Copy + 'static {
    /// Whether terms of this kind may have this element.
    fn admits(elem: Elem) -> bool;
}

impl Kind for Real {
    fn admits(elem: Elem) -> bool {
        elem.is_real()
    }
}

impl Kind for i32 {
    fn admits(elem: Elem) -> bool {
        elem == Elem::I32
    }
}

impl Kind for bool {
    fn admits(elem: Elem) -> bool {
        elem == Elem::Bool
    }
}

/// [`Real`] or `i32`.
pub trait Number: Kind {}
impl Number for Real {}
impl Number for i32 {}

/// What may stand beside a term in a formula: another term, or a Rust constant.
pub trait Operand: Copy {
    /// Whether it varies from cell to cell.
    type Extent: Extent;
    /// Real, integer or boolean.
    type Kind: Kind;
    /// Its untyped handle.
    fn value(self) -> Value;
}

impl<S: Extent, K: Kind> Operand for Term<S, K> {
    type Extent = S;
    type Kind = K;
    #[inline]
    fn value(self) -> Value {
        self.0
    }
}

macro_rules! constants {
    ($($rust:ty: $kind:ty, $elem:ident;)*) => {$(
        impl Operand for $rust {
            type Extent = Uniform;
            type Kind = $kind;
            #[inline]
            fn value(self) -> Value {
                operate(Op::constant(Elem::$elem, self.into()))
            }
        }
        impl<S: Extent> From<$rust> for Term<S, $kind> {
            #[inline]
            fn from(constant: $rust) -> Self {
                Term::widen(constant.value())
            }
        }
    )*};
}
constants! { f64: Real, F64; i32: i32, I32; bool: bool, Bool; }

impl<K: Kind> From<Term<Uniform, K>> for Term<PerCell, K> {
    fn from(scalar: Term<Uniform, K>) -> Self {
        Term::widen(scalar.0)
    }
}

impl<S: Extent, K: Kind> Term<S, K> {
    /// Gives an untyped handle its type.
    ///
    /// # Panics
    /// If it has another.
    #[inline]
    #[track_caller]
    pub fn new(value: Value) -> Self {
        let Type { shape, elem } = value.ty();
        assert!(shape == S::SHAPE && K::admits(elem), "{value:?} has another type");
        Term(value, PhantomData)
    }

    #[inline]
    fn widen(value: Value) -> Self {
        Term::new(if S::SHAPE == Shape::Field { value.to_field() } else { value })
    }

    /// The untyped handle.
    #[inline]
    pub fn value(self) -> Value {
        self.0
    }

    /// The same term, which explanations call `name`.
    pub fn named(self, name: &str) -> Self {
        let _ = try_perform(Label(self.0, name.into()));
        self
    }
}

impl<K: Kind> Term<Uniform, K> {
    /// The number behind this scalar: under [`eval`](crate::eval) always, and while staging if it
    /// is a constant.
    pub fn known(self) -> Option<f64> {
        perform(Inspect(self.0)).map(|datum| datum.scalar())
    }
}

impl<K: Kind> Term<PerCell, K> {
    /// The field that holds `array`, under [`eval`](crate::eval).
    #[track_caller]
    pub fn load(array: Array) -> Self {
        Term::new(perform(Load(array)))
    }

    /// The values in the box.
    ///
    /// # Panics
    /// Unless under [`eval`](crate::eval).
    #[track_caller]
    pub fn to_array(self) -> Array {
        match perform(Inspect(self.0)) {
            Some(Datum::Field(array)) => array,
            _ => panic!("a field has no values while it is staged"),
        }
    }
}
