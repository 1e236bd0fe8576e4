//! Handles to values.

use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fmt, ops};

use bingata_effects::try_perform;

use crate::effects::{AskSameness, Sameness};
use crate::{Binary, Compare, Elem, Offset, Op, Shape, Type, Unary, operate, space};

/// Tells one installation of a handler from every other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HandlerId(u32);

impl HandlerId {
    /// An identity that no live handler has.
    pub fn fresh() -> HandlerId {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        HandlerId(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// The handle for this handler's value number `index`.
    #[inline]
    pub fn mint(self, index: usize, ty: Type) -> Value {
        assert!(index < 1 << INDEX_BITS, "a handler holds under 2^28 values");
        let ty = (ty.shape as u64) << 2 | ty.elem as u64;
        Value(
            NonZeroU64::MIN | u64::from(self.0) << 32 | (index as u64) << 4 | ty << 1,
            PhantomData,
        )
    }

    /// The number of `value`, if this handler minted it.
    #[inline]
    pub fn owns(self, value: Value) -> Option<usize> {
        let bits = value.0.get();
        (bits >> 32 == u64::from(self.0)).then_some((bits as u32 >> 4) as usize)
    }

    /// Like [`Self::owns`], for an outermost handler, to which any other value is a stale one.
    #[inline]
    pub(crate) fn resolve(self, value: Value) -> usize {
        self.owns(value).expect("a value was used outside the handler that made it")
    }
}

/// A handle whose type is known only at run time. Formulas use the typed [`Term`](crate::Term).
///
/// Its methods and operators convert mixed operands: a scalar that meets a field is rounded to the
/// field's precision and broadcast, and otherwise the wider element wins.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(
    /// From the top: its handler, its index there, its type and a 1. One word stays in a register.
    NonZeroU64,
    /// Handlers belong to one thread.
    PhantomData<*const ()>,
);

const INDEX_BITS: u32 = 28;

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bits = self.0.get();
        write!(f, "value {} of handler {}: {}", bits as u32 >> 4, bits >> 32, self.ty())
    }
}

impl Value {
    /// Its type.
    #[inline]
    pub fn ty(self) -> Type {
        let bits = self.0.get();
        let shape = if bits & 8 == 0 { Shape::Scalar } else { Shape::Field };
        let elem = match bits >> 1 & 3 {
            0 => Elem::Bool,
            1 => Elem::I32,
            2 => Elem::F32,
            _ => Elem::F64,
        };
        Type { shape, elem }
    }

    /// A constant of any type.
    #[inline]
    pub fn constant(ty: Type, value: f64) -> Value {
        operate(Op::constant(ty.elem, value)).convert(ty)
    }

    /// The value with another element type.
    #[inline]
    pub fn cast(self, elem: Elem) -> Value {
        if self.ty().elem == elem { self } else { operate(Op::Cast(elem, self)) }
    }

    /// The value cast, and then broadcast if `ty` is a field.
    #[inline]
    pub fn convert(self, ty: Type) -> Value {
        let cast = self.cast(ty.elem);
        if self.ty().shape < ty.shape { operate(Op::Broadcast(cast)) } else { cast }
    }

    /// The value as a field. A real scalar takes the precision of the space.
    pub fn to_field(self) -> Value {
        match self.ty() {
            Type { shape: Shape::Scalar, elem } if elem.is_real() => {
                self.convert(Type::field(space().precision.into()))
            }
            Type { elem, .. } => self.convert(Type::field(elem)),
        }
    }

    /// A function of one value.
    #[inline]
    pub fn unary(self, op: Unary) -> Value {
        operate(Op::Unary(op, self))
    }

    /// A function of two values.
    #[inline]
    pub fn binary(self, op: Binary, other: Value) -> Value {
        let (a, b) = self.agree(other);
        operate(Op::Binary(op, a, b))
    }

    /// A comparison.
    #[inline]
    pub fn compare(self, op: Compare, other: Value) -> Value {
        let (a, b) = self.agree(other);
        operate(Op::Compare(op, a, b))
    }

    /// `then` where this boolean is true, else `otherwise`.
    #[inline]
    pub fn select(self, then: Value, otherwise: Value) -> Value {
        let (mut then, mut otherwise) = then.agree(otherwise);
        if self.ty().is_field() {
            (then, otherwise) = (then.to_field(), otherwise.to_field());
        }
        let mask = self.convert(Type { elem: Elem::Bool, ..then.ty() });
        operate(Op::Select(mask, then, otherwise))
    }

    /// The value `offset` cells away. A scalar is the same everywhere.
    pub fn shift(self, offset: Offset) -> Value {
        let moves = self.ty().is_field() && offset != Offset::ZERO;
        if moves { operate(Op::Shift(self, offset)) } else { self }
    }

    #[inline]
    pub(crate) fn sameness(self) -> Option<Sameness> {
        try_perform(AskSameness(self)).ok().flatten()
    }

    /// The number that it is in every cell, if no handler could make it vary.
    #[inline]
    pub(crate) fn known(self) -> Option<f64> {
        match self.sameness()? {
            Sameness::Constant(constant) => Some(constant),
            Sameness::Scalar(_) => None,
        }
    }

    /// Both values, converted to their common type.
    #[inline]
    pub fn agree(self, other: Value) -> (Value, Value) {
        if self.ty() == other.ty() { (self, other) } else { self.promote(other) }
    }

    fn promote(self, other: Value) -> (Value, Value) {
        let (a, b) = (self.ty(), other.ty());
        let elem = match (a.shape, b.shape) {
            (Shape::Field, Shape::Scalar) if a.elem.is_real() => a.elem,
            (Shape::Scalar, Shape::Field) if b.elem.is_real() => b.elem,
            _ => a.elem.max(b.elem),
        };
        let ty = Type { shape: a.shape.max(b.shape), elem };
        (self.convert(ty), other.convert(ty))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl ops::$trait for Value {
            type Output = Value;
            #[inline]
            fn $method(self, other: Value) -> Value {
                self.binary(Binary::$op, other)
            }
        }
    )*};
}
operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitOr bitor Or);

impl ops::Neg for Value {
    type Output = Value;
    #[inline]
    fn neg(self) -> Value {
        self.unary(Unary::Neg)
    }
}

impl ops::Not for Value {
    type Output = Value;
    #[inline]
    fn not(self) -> Value {
        self.unary(Unary::Not)
    }
}
