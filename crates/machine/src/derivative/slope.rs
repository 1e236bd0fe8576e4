//! What a derivative is multiplied by as it passes through an operation.

use std::ops::{Mul, Neg};

use crate::Value;
use crate::effects::Sameness;

/// `constant * factor` where the condition holds, and exactly 0 elsewhere.
#[derive(Clone, Copy)]
pub struct Slope {
    pub constant: f64,
    pub factor: Option<Value>,
    pub condition: Option<Condition>,
}

/// That `mask` has the value `is`.
#[derive(Clone, Copy, PartialEq)]
pub struct Condition {
    pub mask: Value,
    pub is: bool,
}

pub const ONE: Slope = Slope { constant: 1.0, factor: None, condition: None };

#[inline]
pub fn by(factor: Value) -> Slope {
    Slope { factor: Some(factor), ..ONE }
}

/// As a reciprocal, which staging shares among all that divide by `divisor`.
pub fn over(divisor: Value) -> Slope {
    by(Value::constant(divisor.ty(), 1.0) / divisor)
}

pub fn only(mask: Value, is: bool) -> Slope {
    let mask = match mask.sameness() {
        Some(Sameness::Scalar(scalar)) => scalar,
        _ => mask,
    };
    Slope { condition: Some(Condition { mask, is }), ..ONE }
}

impl Slope {
    /// Its value, if that is a constant to every handler further out.
    #[inline(always)]
    pub fn known(self) -> Option<f64> {
        match (self.condition, self.factor) {
            (Some(Condition { mask, is }), _) if (mask.known()? != 0.0) != is => Some(0.0),
            (_, Some(factor)) => Some(self.constant * factor.known()?),
            (_, None) => Some(self.constant),
        }
    }
}

impl Mul<f64> for Slope {
    type Output = Slope;
    #[inline]
    fn mul(self, constant: f64) -> Slope {
        Slope { constant: self.constant * constant, ..self }
    }
}

impl Neg for Slope {
    type Output = Slope;
    #[inline]
    fn neg(self) -> Slope {
        self * -1.0
    }
}
