//! The machine's pointwise operations, for one cell, in C.

use bingata_machine::{Binary, Compare, Elem, Op, Unary};

use super::{Expr, Type, call};

/// The expression for `op`, whose result is of type `elem`. Operands may be repeated, so they
/// should be plain variables. `table` gives the `const double*` that a `Lookup` reads.
pub fn expression(op: &Op<&Expr>, elem: Elem, table: impl FnOnce() -> Expr) -> Expr {
    let zero = || Expr::Number(0.0, elem);
    match *op {
        Op::Unary(Unary::Not, a) => a.clone().prefix("!"),
        Op::Unary(Unary::Neg, a) if elem == Elem::I32 => wrapping(&zero(), "-", a),
        Op::Unary(Unary::Abs, a) if elem == Elem::I32 => {
            a.clone().infix("<", zero()).choose(wrapping(&zero(), "-", a), a.clone())
        }
        Op::Unary(Unary::Neg, a) => a.clone().prefix("-"),
        Op::Binary(Binary::Min, a, b) => extreme(a, "<", b, elem),
        Op::Binary(Binary::Max, a, b) => extreme(a, ">", b, elem),
        Op::Binary(op @ (Binary::Div | Binary::Mod), a, b) if elem == Elem::I32 => {
            // A double holds the quotient of two ints closely enough to round it down.
            let real = |n: &Expr| n.clone().cast(Type::of(Elem::F64));
            let quotient = call("floor", [real(a) / real(b)]).cast(Type::index());
            let wide = if op == Binary::Div { quotient } else { a.clone() - quotient * b.clone() };
            b.clone().infix("==", zero()).choose(zero(), wide.cast(Type::of(elem)))
        }
        Op::Binary(Binary::Mod, a, b) => {
            let rest = || call(with_suffix("fmod", elem), [a.clone(), b.clone()]);
            let differ = rest().infix("<", zero()).infix("!=", b.clone().infix("<", zero()));
            rest().infix("!=", zero()).infix("&&", differ).choose(rest() + b.clone(), rest())
        }
        Op::Binary(op, a, b) if let Some(symbol) = operator(op) => match elem {
            Elem::I32 => wrapping(a, symbol, b),
            _ => a.clone().infix(symbol, b.clone()),
        },
        Op::Compare(op, a, b) => a.clone().infix(comparison(op), b.clone()),
        Op::Select(mask, a, b) => mask.clone().choose(a.clone(), b.clone()),
        Op::Cast(_, a) => a.clone().cast(Type::of(elem)),
        Op::Lookup(ref entries, _, index) => {
            let last = Expr::from(entries.entries().len() - 1);
            let above = index.clone().infix("<", last.clone()).choose(index.clone(), last);
            let clamped = index.clone().infix("<", 0).choose(0.into(), above);
            table().at(clamped).cast(Type::of(elem))
        }
        _ => {
            let function = library_function(op, elem).expect("the operation is pointwise");
            call(function, op.operands().into_iter().cloned())
        }
    }
}

/// The function of the C library that is `op`, if there is one.
pub fn library_function<V>(op: &Op<V>, elem: Elem) -> Option<String> {
    let name = match op {
        Op::Unary(Unary::Not | Unary::Neg, _) => return None,
        Op::Unary(Unary::Abs, _) => "fabs".into(),
        Op::Unary(function, _) => format!("{function:?}"),
        Op::Binary(function @ (Binary::Pow | Binary::Atan2), ..) => format!("{function:?}"),
        Op::MulAdd(..) => "fma".into(),
        _ => return None,
    };
    Some(with_suffix(&name.to_lowercase(), elem))
}

/// The C operator that is `op` on reals or on bits, if there is one.
pub fn operator(op: Binary) -> Option<&'static str> {
    Some(match op {
        Binary::And => "&",
        Binary::Or => "|",
        Binary::Add => "+",
        Binary::Sub => "-",
        Binary::Mul => "*",
        Binary::Div => "/",
        _ => return None,
    })
}

/// The C operator that is `op`.
pub fn comparison(op: Compare) -> &'static str {
    match op {
        Compare::Lt => "<",
        Compare::Le => "<=",
        Compare::Eq => "==",
        Compare::Ne => "!=",
    }
}

fn with_suffix(function: &str, elem: Elem) -> String {
    format!("{function}{}", if elem == Elem::F32 { "f" } else { "" })
}

/// Signed overflow is undefined in C, and unsigned overflow wraps.
fn wrapping(a: &Expr, symbol: &'static str, b: &Expr) -> Expr {
    let unsigned = |n: &Expr| n.clone().cast(Type::named("unsigned"));
    unsigned(a).infix(symbol, unsigned(b)).cast(Type::of(Elem::I32))
}

fn extreme(a: &Expr, beats: &'static str, b: &Expr, elem: Elem) -> Expr {
    let best = a.clone().infix(beats, b.clone()).choose(a.clone(), b.clone());
    if elem.is_real() { a.clone().infix("!=", a.clone()).choose(a.clone(), best) } else { best }
}
