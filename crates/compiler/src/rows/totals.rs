//! A kernel's reductions.
//!
//! A sum is given for each row, since its bits depend on which terms are added together. A minimum
//! or maximum is given once.

use bingata_machine::{Compare, Elem, Op, Reduction};

use super::vector::{Vector, Vectors};
use crate::c::{Expr, Stmt, Type, scalar, var};
use crate::{Body, Sink};

/// What a partial result covers.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Row,
    Area,
}

/// The statements that go before and after the loops over an extent.
pub fn around(body: &Body, extent: Extent, vectors: Vectors) -> [Vec<Stmt>; 2] {
    let (mut before, mut after) = (Vec::new(), Vec::new());
    let totals = (0..body.results.len()).filter_map(|number| Total::new(body, number, vectors));
    for total in totals.filter(|total| total.extent() == extent) {
        let Total { number, kind, elem, vectors } = total;
        let (op, nothing) = (kind.operation(), kind.identity());
        before.push(Stmt::variable(
            vectors.ty(elem),
            total.name(),
            vectors.constant(nothing, elem),
        ));
        // Pairwise, so that the chain is short.
        let mut lanes: Vec<_> =
            (0..vectors.lanes()).map(|lane| var(total.name()).at(lane)).collect();
        while lanes.len() > 1 {
            let (low, high) = lanes.split_at(lanes.len() / 2);
            let merge = |(a, b)| {
                let name = format!("merged{}", after.len());
                let merged = scalar::expression(&Op::Binary(op, a, b), elem, || unreachable!());
                after.push(Stmt::define(Type::of(elem), &name, merged));
                var(name)
            };
            lanes = low.iter().zip(high).map(merge).collect();
        }
        let partials = if extent == Extent::Row {
            var("partials")
        } else {
            var("given").prefix("*").member("partials")
        };
        after.push(Stmt::Assign(partials.at(number), lanes.remove(0)));
    }
    if extent == Extent::Row && !after.is_empty() {
        after.push(Stmt::Assign(var("partials"), var("partials").plus(body.results.len() as i64)));
    }
    [before, after]
}

/// The statements that take `term` into the result with this number, of a body unrolled into so
/// many `copies`. They share one total.
pub fn add(body: &Body, number: usize, copies: usize, term: Expr, vectors: Vectors) -> [Stmt; 2] {
    let total = Total::new(body, number, vectors).expect("the result is a reduction");
    let total = Total { number: number / copies, ..total };
    let elem = body.temps[body.results[number].0].elem;
    let (op, nothing) = (total.kind.operation(), total.kind.identity());
    let name = format!("term{number}");
    let term = vectors.select(in_area(vectors), term, vectors.constant(nothing, elem), elem);
    let part = |part: usize| {
        var(&name).prefix("&").cast(total.vectors.ty(elem).constant().pointer()).at(part)
    };
    let parts = (0..vectors.lanes() / total.vectors.lanes())
        .map(|i| total.vectors.convert(part(i), elem, total.elem));
    let operands = [parts.reduce(|a, b| a + b).expect("there is a part"), var(total.name())];
    let [a, b] = operands.map(|value| Vector { value, elem: total.elem, is_number: false });
    let next = total.vectors.expression(&Op::Binary(op, &a, &b), total.elem, &mut vec![]);
    [
        Stmt::define(vectors.ty(elem), name, term),
        Stmt::Assign(var(total.name()), next.expect("these have vector forms")),
    ]
}

#[derive(Clone, Copy)]
struct Total {
    number: usize,
    kind: Reduction,
    elem: Elem,
    vectors: Vectors,
}

impl Total {
    fn new(body: &Body, number: usize, vectors: Vectors) -> Option<Total> {
        let (temp, Sink::Reduce(kind)) = body.results[number] else { return None };
        Some(match kind {
            Reduction::Sum => Total { number, kind, elem: Elem::F64, vectors: vectors.wide() },
            _ => Total { number, kind, elem: body.temps[temp].elem, vectors },
        })
    }

    fn extent(self) -> Extent {
        if self.kind == Reduction::Sum { Extent::Row } else { Extent::Area }
    }

    fn name(self) -> String {
        format!("total{}", self.number)
    }
}

/// The lanes that were not added by rounding the row outwards.
fn in_area(vectors: Vectors) -> Expr {
    let lanes =
        Expr::Literal(vectors.ty(Elem::I32), (0..vectors.lanes()).map(Expr::from).collect());
    let bound = |name| vectors.splat(var(name).cast(Type::of(Elem::I32)), Elem::I32);
    let cells = lanes + bound("x");
    vectors.compare(Compare::Le, bound("x_start"), cells.clone(), Elem::I32)
        & vectors.compare(Compare::Lt, cells, bound("x_end"), Elem::I32)
}
