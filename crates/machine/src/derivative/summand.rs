//! One term of a derivative, with its last few operations put off.
//!
//! A product that waits can fuse with the addition that follows. Equal weights that wait are applied
//! once, to a sum. A condition that waits is applied once, after any NaN of its branch.
//!
//! # Support
//!
//! A cotangent is 0 outside its *support*, which starts as the box and moves with each shift. Along
//! an axis where the support is as wide as the box, the value may hold anything outside it, since
//! the primal may be invalid there. Along a wider one, the value itself is 0 outside.

use super::guard::guarded_product;
use super::slope::{Condition, Slope};
use crate::effects::Sameness;
use crate::{Axis, Elem, Ghost, Offset, Op, Reach, Reflection, Value, operate, space};

/// `weight * value * factor` where all conditions hold and within the support, and else 0.
#[derive(Clone, Copy)]
pub struct Summand {
    pub value: Value,
    pub factor: Option<Value>,
    pub weight: Weight,
    /// Outermost first.
    pub conditions: [Option<Condition>; 3],
    pub support: Reach,
    /// Whether the value is a sum of `Place`s.
    pub sparse: bool,
    pub guarded: bool,
}

/// A factor that is the same in every cell: a constant, times an `f64` scalar if there is one.
#[derive(Clone, Copy, PartialEq)]
pub struct Weight {
    pub constant: f64,
    pub scalar: Option<Value>,
}

impl Weight {
    const ONE: Weight = Weight { constant: 1.0, scalar: None };

    pub fn sign(self) -> Weight {
        Weight { constant: self.constant.signum(), scalar: None }
    }

    pub fn magnitude(self) -> Weight {
        Weight { constant: self.constant.abs(), ..self }
    }

    pub fn is_sign(self) -> bool {
        self.magnitude() == Weight::ONE
    }

    /// Whether it may wait through any amount of arithmetic. Another could grow step after step,
    /// while the value shrinks out of range.
    pub fn is_moderate(self) -> bool {
        self.scalar.is_none() && (1.0 / 64.0..=64.0).contains(&self.constant.abs())
    }

    /// The weight, with the type of `like`.
    pub fn to_value(self, like: Value) -> Value {
        let constant = operate(Op::constant(Elem::F64, self.constant));
        self.scalar.map_or(constant, |scalar| scalar * constant).convert(like.ty())
    }
}

impl Summand {
    /// `value`, in the box.
    pub fn new(value: Value, guarded: bool) -> Summand {
        let (weight, conditions, support) = (Weight::ONE, [None; 3], Reach::BOX);
        Summand { value, factor: None, weight, conditions, support, sparse: false, guarded }
    }

    pub fn times(mut self, slope: Slope) -> Summand {
        self.weight.constant *= slope.constant;
        if let Some(condition) = slope.condition {
            self.require(condition);
        }
        let Some(factor) = slope.factor else { return self };
        match factor.sameness() {
            Some(Sameness::Constant(constant)) if constant.is_normal() => {
                self.weight.constant *= constant;
            }
            Some(Sameness::Scalar(scalar)) if !self.guarded => {
                let scalar = scalar.cast(Elem::F64);
                self.weight.scalar = Some(self.weight.scalar.map_or(scalar, |own| own * scalar));
            }
            _ => {
                let rest = match self.factor {
                    Some(_) if !self.weight.is_moderate() => self.weighed(),
                    _ => self.multiplied(),
                };
                return Summand { factor: Some(factor), sparse: false, ..rest };
            }
        }
        self
    }

    fn require(&mut self, condition: Condition) {
        let is_its_place = |slot: &Option<Condition>| slot.is_none_or(|known| known == condition);
        match self.conditions.iter().position(is_its_place) {
            Some(place) => self.conditions[place] = Some(condition),
            None => {
                let masks = self.conditions.iter().flatten();
                let masks = masks.map(|known| if known.is { known.mask } else { !known.mask });
                let all = masks.reduce(|a, b| a & b).map(|mask| Condition { mask, is: true });
                self.conditions = [all, Some(condition), None];
            }
        }
    }

    /// The same without the conditions that are not `kept`, which are forgotten.
    pub fn keeping(self, kept: impl Fn(&Condition) -> bool) -> Summand {
        let mut rest = self.conditions.into_iter().flatten().filter(kept);
        Summand { conditions: std::array::from_fn(|_| rest.next()), ..self }
    }

    /// The same, with no factor waiting.
    pub fn multiplied(self) -> Summand {
        let value = match self.factor {
            Some(factor) if self.guarded => guarded_product(self.value, factor),
            Some(factor) => self.value * factor,
            None => self.value,
        };
        Summand { value, factor: None, ..self }
    }

    /// The same, with no factor waiting, and of the weight only a sign.
    pub fn weighed(self) -> Summand {
        let Summand { mut value, weight, .. } = self.multiplied();
        if !weight.is_sign() {
            value = value * weight.magnitude().to_value(value);
        }
        Summand { value, factor: None, weight: weight.sign(), ..self }
    }

    /// The same, with no factor waiting, and none of the conditions that are `due`.
    pub fn selected(self, due: impl Fn(&Condition) -> bool) -> Summand {
        let select = |value: Value, Condition { mask, is }| {
            let zero = Value::constant(value.ty(), 0.0);
            if is { mask.select(value, zero) } else { mask.select(zero, value) }
        };
        let conditions = self.conditions.into_iter().flatten().filter(&due);
        let value = conditions.rfold(self.multiplied().value, select);
        let sparse = self.sparse && value == self.value;
        Summand { value, factor: None, sparse, ..self.keeping(|condition| !due(condition)) }
    }

    /// Its value within the support.
    pub fn resolve(self) -> Value {
        let value = match (self.multiplied().value, self.weight) {
            (value, Weight::ONE) => value,
            (value, weight) if weight.is_sign() => -value,
            (value, weight) => value * weight.to_value(value),
        };
        match self.conditions[0] {
            None => value,
            Some(_) => Summand { value, factor: None, ..self }.selected(|_| true).value,
        }
    }

    /// In each cell, the summand `offset` away.
    pub fn shift(self, offset: Offset) -> Summand {
        let shift = |known: Condition| Condition { mask: known.mask.shift(offset), ..known };
        Summand {
            value: self.multiplied().value.shift(offset),
            factor: None,
            conditions: self.conditions.map(|condition| condition.map(shift)),
            support: self.support.moved(-offset, space()),
            sparse: false,
            ..self
        }
    }

    /// Along each axis where the support is only as wide as the box, how far it is from the box.
    pub fn displacements(&self) -> [Option<i32>; 3] {
        self.support.0.map(|[lower, upper]| (lower == -upper).then_some(upper))
    }

    /// The shift that puts the support on the box, along those axes.
    pub fn displacement(&self) -> Offset {
        Offset(self.displacements().map(Option::unwrap_or_default))
    }

    /// Whether the support is wider than the box along some axis.
    pub fn is_wide(&self) -> bool {
        self.displacements().contains(&None)
    }

    /// The same, with a value that is right throughout `support`.
    pub fn widened(self, support: Reach) -> Summand {
        let is_unsettled = |&axis: &Axis| {
            self.displacements()[axis].is_some() && self.support.0[axis] != support.0[axis]
        };
        if self.sparse || !Axis::ALL.iter().any(is_unsettled) {
            return Summand { support, ..self };
        }
        let zeros = [Ghost { copy: Reflection::Zero, add: None }; 2];
        let extend = |value, axis| operate(Op::Extend(value, axis, zeros));
        let centred = self.multiplied().value.shift(self.displacement());
        let extended = space().axes().filter(is_unsettled).fold(centred, extend);
        Summand { value: extended.shift(-self.displacement()), factor: None, support, ..self }
    }

    /// The same, with a value that is right throughout the box.
    pub fn covering_box(self) -> Summand {
        self.widened(self.support.union(Reach::BOX))
    }
}
