//! The loops of a kernel whose body is cut into [`segments`](super::segments).
//!
//! In each pass, segment 0 starts a new vector of cells while segment `k` works on the one that was
//! started `k` passes ago, so nothing in a pass waits for long. This carries on across the ends of
//! rows. Until it is full, later segments store nonsense in the first vector, which its true values
//! then replace. To drain it, the last vector is started again and again.

use bingata_machine::{Axis, Elem};
use rustc_hash::FxHashMap;

use super::addresses::{Addresses, Line};
use super::cells::vector_at;
use super::segments::{MOST, operands};
use super::values::Values;
use super::vector::{Vector, Vectors};
use super::{layout_axis, prefetch};
use crate::c::{Expr, Item, Stmt, Type, var};
use crate::{Body, Inst, Sink};

/// How many rows' addresses are kept. No more rows than segments are ever under way.
const RING: usize = MOST;

pub fn nest(
    body: &Body,
    segments: &[usize],
    dims: usize,
    vectors: Vectors,
    items: &mut Vec<Item>,
) -> Vec<Stmt> {
    let count = segments.iter().max().map_or(1, |last| last + 1);
    let mut distances = vec![0; segments.len()];
    for (temp, &segment) in body.temps.iter().zip(segments) {
        for operand in operands(temp).filter(|&a| matches!(body.temps[a].inst, Inst::Op(_))) {
            distances[operand] = distances[operand].max(segment - segments[operand]);
        }
    }
    let values = Values::new(vectors, items);
    let mut code = Code {
        body,
        segments,
        distances,
        dims,
        values,
        addresses: Addresses::new(lines(body, dims), vectors),
        known: FxHashMap::default(),
    };
    // The last segment first, so that each reads what it is handed before that is replaced.
    (0..count).rev().for_each(|segment| code.segment(segment));
    let declarations = code.declarations(count);

    let (lanes, index) = (vectors.lanes() as i64, Type::index);
    let mut pass = prefetch::for_a_vector(body);
    for k in (1..count).rev() {
        pass.extend(
            ["at", "x"].map(|name| {
                Stmt::Assign(var(format!("{name}{k}")), var(format!("{name}{}", k - 1)))
            }),
        );
    }
    pass.push(Stmt::Assign(var("at0"), var("addresses")));
    pass.push(Stmt::Assign(
        var("x0"),
        var("x").infix("<", var("last")).choose(var("x"), var("last")),
    ));
    pass.append(&mut code.values.statements);
    pass.push(Stmt::Assign(var("pass"), var("pass").plus(1)));

    let table =
        |row: Expr| var("ring") + (row & (RING - 1).into()) * code.addresses.length().into();
    let mut row = vec![Stmt::define(index().pointer(), "addresses", table(var("done")))];
    row.extend(code.addresses.fill("addresses", table(var("done").plus(-1)), dims));
    let draining = var("done")
        .plus(1)
        .infix("==", var("rows"))
        .choose(Expr::Int((count as i64 - 1) * lanes), 0.into());
    let wraps = || var("row").plus(1).infix("==", var("row_end"));
    row.extend([
        Stmt::define(index(), "stop", var("x_end") + draining),
        Stmt::For {
            index: "x".into(),
            from: Some(var("first")),
            to: var("stop"),
            step: lanes,
            body: pass,
        },
        Stmt::Assign(var("plane"), var("plane") + wraps()),
        Stmt::Assign(var("row"), wraps().choose(var("row_start"), var("row").plus(1))),
    ]);
    let rows = Stmt::For {
        index: "done".into(),
        from: Some(0.into()),
        to: var("rows"),
        step: 1,
        body: row,
    };
    [declarations, code.addresses.prepare(), vec![rows]].concat()
}

/// Every row that a body reads or writes.
fn lines(body: &Body, dims: usize) -> impl Iterator<Item = Line> {
    let read = body.temps.iter().filter_map(move |temp| line(&temp.inst, dims));
    let first_store = body.load_slots();
    read.chain(body.results.iter().map(move |&(_, sink)| stored(sink, first_store, dims)))
}

fn line(inst: &Inst, dims: usize) -> Option<Line> {
    match *inst {
        Inst::Load(slot, offset) => Some(Line::of(slot, offset, dims)),
        Inst::Index(axis, by) => Some(Line::Indices { axis: layout_axis(axis, dims), by }),
        _ => None,
    }
}

fn stored(sink: Sink, first_store: usize, dims: usize) -> Line {
    let Sink::Store(slot, offset) = sink else { unreachable!("reductions are not cut") };
    Line::of(first_store + slot, offset, dims)
}

struct Code<'b> {
    body: &'b Body,
    segments: &'b [usize],
    /// For each value, the most segments between its making and a use.
    distances: Vec<usize>,
    dims: usize,
    values: Values<'b>,
    /// What each row's table in the ring holds.
    addresses: Addresses,
    /// The values that a segment has at hand.
    known: FxHashMap<(usize, usize), Vector>,
}

impl Code<'_> {
    fn declarations(&self, count: usize) -> Vec<Stmt> {
        let (vectors, index) = (self.values.vectors, Type::index);
        let start_of_vector = |cell: Expr| cell & Expr::Int(-(vectors.lanes() as i64));
        let length = |axis: &str| var(format!("{axis}_end")) - var(format!("{axis}_start"));
        let mut statements = vec![
            Stmt::define(index(), "first", start_of_vector(var("x_start"))),
            Stmt::define(index(), "last", start_of_vector(var("x_end").plus(-1))),
            Stmt::define(index(), "rows", length("row") * length("plane")),
            Stmt::variable(index(), "row", var("row_start")),
            Stmt::variable(index(), "plane", var("plane_start")),
            Stmt::variable(index(), "pass", 0.into()),
            Stmt::Array {
                ty: index(),
                name: "ring".into(),
                length: RING * self.addresses.length(),
                zeroed: false,
            },
        ];
        for k in 0..count {
            statements.push(Stmt::variable(index().pointer(), format!("at{k}"), var("ring")));
            statements.push(Stmt::variable(index(), format!("x{k}"), var("first")));
        }
        for (position, &distance) in
            self.distances.iter().enumerate().filter(|&(_, &distance)| distance > 0)
        {
            let (ty, name) =
                (vectors.ty(self.body.temps[position].elem), format!("carried{position}"));
            statements.push(Stmt::Array {
                ty,
                name,
                length: distance.next_power_of_two(),
                zeroed: true,
            });
        }
        statements
    }

    fn segment(&mut self, segment: usize) {
        for (position, temp) in self.body.temps.iter().enumerate() {
            if self.segments[position] != segment {
                continue;
            }
            if let Inst::Op(op) = &temp.inst {
                let operands: Vec<_> =
                    operands(temp).map(|operand| self.value(operand, segment)).collect();
                let mut operands = operands.iter();
                let value = self
                    .values
                    .apply(&op.map(|_| operands.next().expect("one for each")), temp.elem);
                if self.distances[position] > 0 {
                    self.values
                        .statements
                        .push(Stmt::Assign(self.carried(position, segment), value.value.clone()));
                }
                self.known.insert((position, segment), value);
            }
            for &(_, sink) in self.body.results.iter().filter(|&&(result, _)| result == position) {
                let line = stored(sink, self.body.load_slots(), self.dims);
                let (place, value) =
                    (self.cells(line, 0, temp.elem, segment), self.value(position, segment));
                self.values.statements.push(Stmt::Assign(place, value.value));
            }
        }
    }

    fn value(&mut self, position: usize, segment: usize) -> Vector {
        if let Some(value) = self.known.get(&(position, segment)) {
            return value.clone();
        }
        let temp = &self.body.temps[position];
        let line = || line(&temp.inst, self.dims).expect("it is read from one");
        let value = match temp.inst {
            Inst::Const(_) | Inst::Scalar(_) => return self.values.uniform(temp),
            Inst::Load(_, offset) => self.cells(line(), offset.0[Axis::X], temp.elem, segment),
            Inst::Index(Axis::X, _) => self.cells(line(), 0, Elem::I32, segment),
            Inst::Index(..) => {
                let index = self.address(line(), Elem::I32, segment).prefix("*");
                self.values.vectors.splat(index, Elem::I32)
            }
            Inst::Op(_) => self.carried(position, segment),
        };
        let value = self.values.define(value, temp.elem);
        self.known.insert((position, segment), value.clone());
        value
    }

    /// Where a value is kept for the vector that `segment` is working on.
    fn carried(&self, position: usize, segment: usize) -> Expr {
        let ring = self.distances[position].next_power_of_two();
        var(format!("carried{position}"))
            .at(var("pass").plus(-(segment as i64)) & (ring - 1).into())
    }

    fn cells(&self, line: Line, by: i32, elem: Elem, segment: usize) -> Expr {
        let cell = var(format!("x{segment}")).plus(by);
        vector_at(self.address(line, elem, segment), cell, elem, self.values.vectors)
    }

    /// Where a line is for the row that `segment` is working on.
    fn address(&self, line: Line, elem: Elem, segment: usize) -> Expr {
        self.addresses.get(var(format!("at{segment}")), line, elem)
    }
}
