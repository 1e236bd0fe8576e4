//! The machine's pointwise operations on vectors of cells.
//!
//! GNU vector types give arithmetic on any processor. On x86, intrinsics give the rest. What has no
//! vector form here is left to a loop over lanes, which C compilers vectorise where they can.

use bingata_machine::{Binary, Compare, Elem, Op, Unary};

use super::{InstructionSet, Target};
use crate::c::{Expr, Function, Item, Type, call, scalar, var};
use crate::cost;

/// The vectors of one program: each type has as many lanes as a register holds of the widest.
#[derive(Clone, Copy)]
pub struct Vectors {
    pub target: Target,
    pub widest: Elem,
}

/// An operand.
#[derive(Clone)]
pub struct Vector {
    pub value: Expr,
    pub elem: Elem,
    /// Whether it is known to hold no NaN.
    pub is_number: bool,
}

impl Vectors {
    pub fn lanes(self) -> usize {
        self.target.lanes(self.widest)
    }

    pub fn declarations(self) -> Vec<Item> {
        let mut items = vec![Item::Include("math.h")];
        items.extend(self.is_x86().then_some(Item::Include("immintrin.h")));
        let mut declare = |vectors: Vectors, stem, elem, bytes| {
            let name = format!("{stem}x{}", vectors.lanes());
            let item = Item::VectorType { name, elem, bytes: bytes * vectors.lanes() };
            items.extend((!items.contains(&item)).then_some(item));
        };
        declare(self, "i32", Type::of(Elem::I32), 4);
        declare(self, "u32", Type::named("unsigned"), 4);
        for vectors in [self, self.wide()] {
            declare(vectors, "f32", Type::of(Elem::F32), 4);
        }
        declare(self.wide(), "i64", Type::index(), 8);
        declare(self.wide(), "u64", Type::named("unsigned long long"), 8);
        declare(self.wide(), "f64", Type::of(Elem::F64), 8);
        items
    }

    /// The vectors that sums are taken in.
    pub fn wide(self) -> Vectors {
        Vectors { widest: Elem::F64, ..self }
    }

    pub fn ty(self, elem: Elem) -> Type {
        match elem {
            Elem::Bool if self.has_mask_registers() => {
                Type::named(format!("__mmask{}", self.lanes()))
            }
            Elem::Bool => self.bits(self.widest),
            Elem::I32 => self.named("i32"),
            Elem::F32 => self.named("f32"),
            Elem::F64 => self.named("f64"),
        }
    }

    /// The integer vector as wide as one of `elem`.
    pub fn bits(self, elem: Elem) -> Type {
        self.named(if elem == Elem::F64 { "i64" } else { "i32" })
    }

    /// The same without a sign, which wraps and shifts as hardware does.
    pub fn unsigned(self, elem: Elem) -> Type {
        self.named(if elem == Elem::F64 { "u64" } else { "u32" })
    }

    fn named(self, stem: &str) -> Type {
        Type::named(format!("{stem}x{}", self.lanes()))
    }

    /// `value` in every lane. Taking 0 away changes nothing, not even a sign.
    pub fn splat(self, value: Expr, elem: Elem) -> Expr {
        value - Expr::Literal(self.ty(elem), vec![0.into()])
    }

    /// A number in every lane. An infinity that was written as `1 / 0` would raise an exception flag.
    pub fn constant(self, number: f64, elem: Elem) -> Expr {
        if !number.is_infinite() {
            return self.splat(Expr::Number(number, elem), elem);
        }
        let infinity = call("__builtin_inf", []).cast(Type::of(elem));
        self.splat(if number < 0.0 { infinity.prefix("-") } else { infinity }, elem)
    }

    pub fn convert(self, value: Expr, from: Elem, to: Elem) -> Expr {
        match (from, to) {
            _ if from == to => value,
            // Left to itself, gcc 12 widens in two halves.
            (_, Elem::F64) if self.is_x86() => {
                let name = if from == Elem::F32 { "cvtps" } else { "cvtepi32" };
                self.intrinsic(name, to, [self.native(value, from)])
            }
            _ => convert(value, self.ty(to)),
        }
    }

    /// The vector that starts `by` lanes into `low` and goes on into `high`.
    pub fn window(self, low: Expr, high: Expr, by: usize, elem: Elem) -> Expr {
        let whole = |vector: Expr| vector.cast(Type::named("__m512i"));
        let function = format!("_mm512_alignr_epi{}", 8 * elem.bytes());
        call(function, [whole(high), whole(low), by.into()]).cast(self.ty(elem))
    }

    /// The expression for `op`, if it has a vector form. Prototypes that it needs go in `items`.
    pub fn expression(self, op: &Op<&Vector>, elem: Elem, items: &mut Vec<Item>) -> Option<Expr> {
        let value = |operand: &Vector| operand.value.clone();
        let unsigned = |operand: &Vector| value(operand).cast(self.unsigned(elem));
        let (is_int, x86) = (elem == Elem::I32, self.is_x86());
        Some(match *op {
            Op::Unary(Unary::Not, a) => value(a).prefix("~"),
            Op::Unary(Unary::Neg, a) if is_int => unsigned(a).prefix("-").cast(self.ty(elem)),
            Op::Unary(Unary::Neg, a) => value(a).prefix("-"),
            Op::Unary(Unary::Abs, a) if !is_int => {
                let magnitude = Expr::Int(i64::MAX >> (64 - 8 * elem.bytes()));
                (value(a).cast(self.bits(elem)) & magnitude).cast(self.ty(elem))
            }
            Op::Binary(Binary::Div | Binary::Mod, ..) if is_int => return None,
            Op::Binary(op, a, b) if let Some(symbol) = scalar::operator(op) => match is_int {
                true => unsigned(a).infix(symbol, unsigned(b)).cast(self.ty(elem)),
                false => value(a).infix(symbol, value(b)),
            },
            Op::Binary(op @ (Binary::Min | Binary::Max), a, b) => self.extreme(op, a, b),
            Op::Compare(op, a, b) => self.compare(op, value(a), value(b), a.elem),
            Op::Select(mask, a, b) => self.select(value(mask), value(a), value(b), elem),
            Op::Cast(_, a) => self.convert(value(a), a.elem, elem),
            Op::MulAdd(a, b, c) if x86 => self.intrinsic("fmadd", elem, [a, b, c].map(value)),
            Op::Unary(Unary::Sqrt, a) if x86 => self.intrinsic("sqrt", elem, [value(a)]),
            Op::Unary(Unary::Floor, a) if x86 => self.intrinsic("floor", elem, [value(a)]),
            Op::Unary(Unary::Ceil, a) if x86 => self.intrinsic("ceil", elem, [value(a)]),
            _ if x86 && self.target.vector_math && cost::of(op, elem) >= cost::LIBRARY => {
                let prototype = self.library_prototype(op, elem)?;
                let result = call(&prototype.name, op.operands().into_iter().map(value));
                let prototype = Item::Function(prototype);
                items.extend((!items.contains(&prototype)).then_some(prototype));
                result
            }
            _ => return None,
        })
    }

    pub fn compare(self, op: Compare, a: Expr, b: Expr, elem: Elem) -> Expr {
        if !self.has_mask_registers() {
            return convert(a.infix(scalar::comparison(op), b), self.bits(self.widest));
        }
        let predicate = match (op, elem) {
            (_, Elem::I32) => format!("_MM_CMPINT_{op:?}"),
            (Compare::Ne, _) => "_CMP_NEQ_UQ".into(),
            _ => format!("_CMP_{op:?}_OQ"),
        };
        let operands = [self.native(a, elem), self.native(b, elem), var(predicate.to_uppercase())];
        call(self.intrinsic_name("cmp", elem) + "_mask", operands)
    }

    pub fn select(self, mask: Expr, then: Expr, otherwise: Expr, elem: Elem) -> Expr {
        if self.has_mask_registers() {
            let operands = [mask, self.native(otherwise, elem), self.native(then, elem)];
            return self.intrinsic("mask_blend", elem, operands).cast(self.ty(elem));
        }
        let mask = convert(mask, self.bits(elem));
        if self.is_x86() && elem.is_real() {
            return self.intrinsic("blendv", elem, [otherwise, then, mask.cast(self.ty(elem))]);
        }
        let chosen = mask.clone() & then.cast(self.bits(elem));
        (chosen | (mask.prefix("~") & otherwise.cast(self.bits(elem)))).cast(self.ty(elem))
    }

    /// A processor's own min and max give the second operand if either is NaN.
    fn extreme(self, op: Binary, a: &Vector, b: &Vector) -> Expr {
        let (elem, first, second) = (a.elem, || a.value.clone(), || b.value.clone());
        let name = if op == Binary::Min { "min" } else { "max" };
        let guarded = elem.is_real() && !a.is_number;
        let ordered = self.compare(Compare::Eq, first(), first(), elem);
        if guarded && self.has_mask_registers() {
            return self.intrinsic(
                &format!("mask_{name}"),
                elem,
                [first(), ordered, first(), second()],
            );
        }
        let best = match op {
            _ if self.is_x86() && elem.is_real() => self.intrinsic(name, elem, [first(), second()]),
            _ => {
                let (less, more) =
                    if op == Binary::Min { (first(), second()) } else { (second(), first()) };
                self.select(self.compare(Compare::Lt, less, more, elem), first(), second(), elem)
            }
        };
        if guarded { self.select(ordered, best, first(), elem) } else { best }
    }

    /// The names are those of the x86-64 vector function ABI, which glibc's libmvec follows.
    fn library_prototype(self, op: &Op<&Vector>, elem: Elem) -> Option<Function> {
        let (function, arity) = (scalar::library_function(op, elem)?, op.operands().len());
        let class = match self.bytes(elem) {
            64 => 'e',
            32 => 'd',
            _ => 'b',
        };
        elem.is_real().then(|| Function {
            qualifiers: vec!["__attribute__((const))"],
            result: self.ty(elem),
            name: format!("_ZGV{class}N{}{}_{function}", self.lanes(), "v".repeat(arity)),
            parameters: (0..arity).map(|i| (self.ty(elem), format!("a{i}"))).collect(),
            body: None,
        })
    }

    fn intrinsic<const N: usize>(self, name: &str, elem: Elem, operands: [Expr; N]) -> Expr {
        call(self.intrinsic_name(name, elem), operands)
    }

    fn intrinsic_name(self, name: &str, elem: Elem) -> String {
        let width =
            Some(8 * self.bytes(elem)).filter(|&bits| bits > 128).map(|bits| bits.to_string());
        let suffix = match elem {
            Elem::F64 => "pd",
            Elem::F32 => "ps",
            _ => "epi32",
        };
        format!("_mm{}_{name}_{suffix}", width.unwrap_or_default())
    }

    /// A vector as the type that intrinsics take.
    fn native(self, value: Expr, elem: Elem) -> Expr {
        match elem {
            Elem::I32 => value.cast(Type::named(format!("__m{}i", 8 * self.bytes(elem)))),
            _ => value,
        }
    }

    fn bytes(self, elem: Elem) -> usize {
        self.lanes() * elem.bytes()
    }

    fn is_x86(self) -> bool {
        self.target.instructions != InstructionSet::Portable
    }

    pub fn has_mask_registers(self) -> bool {
        self.target.instructions == InstructionSet::Avx512
    }
}

fn convert(value: Expr, ty: Type) -> Expr {
    call("__builtin_convertvector", [value, Expr::Type(ty)])
}
