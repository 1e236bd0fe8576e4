//! `exp` and `tanh` as plain vector arithmetic, since a call would spill every register.
//!
//! Both write their argument as `k ln 2 + r` with `|r| ≤ (ln 2) / 2`, as Cody and Waite (1980) do,
//! and sum the Taylor series of `exp r - 1` until the next term is under a tenth of an ulp.

use std::f64::consts::{LN_2, LOG2_E};

use bingata_machine::{Binary, Elem, Op, Unary};

use super::values::Values;
use super::vector::Vector;
use crate::c::Expr;

/// What `LN_2` lacks of ln 2.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;

/// Whether `op` is one of these functions, and so no call.
pub fn is_inline<V>(op: &Op<V>) -> bool {
    matches!(*op, Op::Unary(function, _) if recipe(function).is_some())
}

type Recipe = fn(&mut Code, &Vector) -> Vector;

fn recipe(function: Unary) -> Option<Recipe> {
    match function {
        Unary::Exp => Some(|code, x| code.exp(x)),
        Unary::Tanh => Some(|code, x| code.tanh(x)),
        _ => None,
    }
}

/// The result of `op`, if it is one of these functions.
pub fn expand(values: &mut Values, op: &Op<&Vector>, elem: Elem) -> Option<Vector> {
    let (fraction_bits, bias, degree) =
        if elem == Elem::F64 { (52, 1023, 13) } else { (23, 127, 7) };
    let Op::Unary(function, x) = *op else { return None };
    Some(recipe(function)?(&mut Code { values, elem, fraction_bits, bias, degree }, x))
}

struct Code<'v, 'i> {
    values: &'v mut Values<'i>,
    elem: Elem,
    fraction_bits: usize,
    /// That of the exponent.
    bias: i32,
    degree: i32,
}

impl Code<'_, '_> {
    fn exp(&mut self, x: &Vector) -> Vector {
        // Beyond these bounds the result is infinite or 0 anyway.
        let bound = 1.5 * f64::from(self.bias) * LN_2;
        let x = self.binary(Binary::Min, &self.number(bound), x);
        let x = self.binary(Binary::Max, &self.number(-bound), &x);
        let (k, excess) = self.reduce(&x);
        // 2^k may be out of range where the result is not, so it comes in two factors.
        let half = self.mul_add(&k, &self.number(0.5), &self.rounder());
        let rest = self.binary(Binary::Sub, &k, &half);
        let rest = self.mul_add(&self.rounder(), &self.number(2.0), &rest);
        let [half, rest] = [half, rest].map(|exponent| self.power_of_two(&exponent));
        let scaled = self.mul_add(&excess, &half, &half);
        self.binary(Binary::Mul, &scaled, &rest)
    }

    /// `m / (m + 2)` with `m = exp 2|x| - 1`, which cancels nowhere, and then the sign of `x`.
    fn tanh(&mut self, x: &Vector) -> Vector {
        let size = self.values.apply(&Op::Unary(Unary::Abs, x), self.elem);
        let size = self.binary(Binary::Min, &self.number(20.0), &size);
        let twice = self.binary(Binary::Add, &size, &size);
        let (k, excess) = self.reduce(&twice);
        let k = self.binary(Binary::Add, &k, &self.rounder());
        let scale = self.power_of_two(&k);
        let less_one = self.binary(Binary::Sub, &scale, &self.number(1.0));
        let m = self.mul_add(&scale, &excess, &less_one);
        let more = self.binary(Binary::Add, &m, &self.number(2.0));
        let quotient = self.binary(Binary::Div, &m, &more);
        let sign = self.bits(x) & self.bits(&self.number(-0.0));
        self.real(self.bits(&quotient) | sign)
    }

    /// `k`, and `exp r - 1`.
    fn reduce(&mut self, x: &Vector) -> (Vector, Vector) {
        let rounded = self.mul_add(x, &self.number(LOG2_E), &self.rounder());
        let k = self.binary(Binary::Sub, &rounded, &self.rounder());
        let most = if self.elem == Elem::F32 { f64::from(LN_2 as f32) } else { LN_2 };
        let r = self.mul_add(&k, &self.number(-most), x);
        let r = self.mul_add(&k, &self.number(most - LN_2 - LN_2_REST), &r);
        // Even and odd terms make two chains, which run side by side.
        let square = self.binary(Binary::Mul, &r, &r);
        let [even, odd] = [2, 3].map(|first| self.terms(first, &square));
        let higher = self.mul_add(&odd, &r, &even);
        (k, self.mul_add(&higher, &square, &r))
    }

    /// `1 / first! + square / (first + 2)! + ...`
    fn terms(&mut self, first: i32, square: &Vector) -> Vector {
        let coefficient = |n: i32| 1.0 / (1..=n).map(f64::from).product::<f64>();
        let last = self.degree - (self.degree - first) % 2;
        (first..last - 1).rev().step_by(2).fold(self.number(coefficient(last)), |sum, n| {
            self.mul_add(&sum, square, &self.number(coefficient(n)))
        })
    }

    /// Adding this rounds to a whole number `k`, and leaves the exponent of `2^k` in the low bits.
    fn rounder(&self) -> Vector {
        self.number((3_u64 << (self.fraction_bits - 1)) as f64 + f64::from(self.bias))
    }

    /// `2^k`, from `k` plus the [`Self::rounder`].
    fn power_of_two(&mut self, rounded: &Vector) -> Vector {
        self.real(self.bits(rounded).infix("<<", self.fraction_bits))
    }

    fn bits(&self, real: &Vector) -> Expr {
        real.value.clone().cast(self.values.vectors.unsigned(self.elem))
    }

    fn real(&mut self, bits: Expr) -> Vector {
        self.values.define(bits.cast(self.values.vectors.ty(self.elem)), self.elem)
    }

    fn number(&self, number: f64) -> Vector {
        self.values.number(number, self.elem)
    }

    fn binary(&mut self, op: Binary, a: &Vector, b: &Vector) -> Vector {
        self.values.apply(&Op::Binary(op, a, b), self.elem)
    }

    fn mul_add(&mut self, a: &Vector, b: &Vector, c: &Vector) -> Vector {
        self.values.apply(&Op::MulAdd(a, b, c), self.elem)
    }
}
