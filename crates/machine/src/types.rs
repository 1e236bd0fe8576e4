//! The types of values.

/// The type of one cell's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Elem { Bool, I32, F32, F64 }

impl Elem {
    /// Whether this is `F32` or `F64`.
    pub fn is_real(self) -> bool {
        self >= Elem::F32
    }

    /// The bytes that a back end stores for a cell. Booleans are stored as integers.
    pub fn bytes(self) -> usize {
        if self == Elem::F64 { 8 } else { 4 }
    }
}

/// Whether a value varies from cell to cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Shape { Scalar, Field }

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Type {
    pub shape: Shape,
    pub elem: Elem,
}

impl Type {
    /// A scalar of `elem`.
    pub const fn scalar(elem: Elem) -> Type {
        Type { shape: Shape::Scalar, elem }
    }

    /// A field of `elem`.
    pub const fn field(elem: Elem) -> Type {
        Type { shape: Shape::Field, elem }
    }

    /// Whether this is a field.
    pub fn is_field(self) -> bool {
        self.shape == Shape::Field
    }
}
