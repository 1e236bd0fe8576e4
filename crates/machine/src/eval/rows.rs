//! What each operation gives for one row of a field.

use std::ops::Range;

use super::arithmetic::{binary, compare, mul_add, pointwise, round_to, unary};
use super::interpreter::Interpreter;
use super::patch::Patch;
use crate::{Axis, Binary, Compare, Elem, Ghost, Grid, NodeId, Offset, Op, Reflection, Unary};

/// A range of x, at one y and z.
type Row = (Range<i64>, i64, i64);

impl Interpreter {
    /// Appends one row of a field.
    pub(super) fn row(&self, op: &Op<NodeId>, elem: Elem, (x, y, z): Row, out: &mut Vec<f64>) {
        let size = self.grid.size().map(|n| n as i64);
        let patch = |id| &**self.known(id).field();
        match *op {
            Op::Index(axis) => out.extend(x.map(|x| [x, y, z][axis] as f64)),
            Op::Input(position, _) => out.extend(x.map(|x| {
                let inside = Axis::ALL.iter().all(|&a| (0..size[a]).contains(&[x, y, z][a]));
                if inside { self.inputs[position].field().get([x, y, z]) } else { 0.0 }
            })),
            Op::Place(amount, cell) => {
                let (amount, cell) = (self.known(amount).scalar(), self.cell(cell));
                out.extend(x.map(|x| if [x, y, z] == cell { amount } else { 0.0 }));
            }
            Op::Shift(a, offset) => shifted(patch(a), offset, &self.grid, (x, y, z), out),
            Op::Extend(a, axis, ghosts) => {
                let ghosts = ghosts.map(|Ghost { copy, add }| Ghost { copy, add: add.map(patch) });
                let ghost = |x| ghost(patch(a), ghosts, (axis, size[axis]), [x, y, z], elem);
                let inside = match axis {
                    Axis::X => 0..size[0],
                    _ if (0..size[axis]).contains(&[0, y, z][axis]) => x.clone(),
                    _ => return out.extend(x.map(ghost)),
                };
                out.extend((x.start..inside.start).map(ghost));
                out.extend_from_slice(patch(a).row(inside.clone(), y, z));
                out.extend((inside.end..x.end).map(ghost));
            }
            _ => pointwise_row(&op.map(|a| patch(a).row(x.clone(), y, z)), elem, x.count(), out),
        }
    }
}

fn shifted(field: &Patch, offset: Offset, grid: &Grid, (x, y, z): Row, out: &mut Vec<f64>) {
    let (size, periodic) = (grid.size().map(|n| n as i64), grid.space().periodic);
    let [from, y, z] = Axis::ALL.map(|a| match [x.start, y, z][a] + i64::from(offset.0[a]) {
        moved if periodic[a] => moved.rem_euclid(size[a]),
        moved => moved,
    });
    if periodic[Axis::X] {
        out.extend_from_slice(field.row(from..size[0], y, z));
        out.extend_from_slice(field.row(0..from, y, z));
    } else {
        out.extend_from_slice(field.row(from..from + (x.end - x.start), y, z));
    }
}

/// What a `cell` holds that lies beyond the `cells` of an `axis`.
fn ghost(
    field: &Patch,
    ghosts: [Ghost<&Patch>; 2],
    (axis, cells): (Axis, i64),
    mut cell: [i64; 3],
    elem: Elem,
) -> f64 {
    let Ghost { copy, add } = ghosts[usize::from(cell[axis] >= 0)];
    let add = add.map(|add| add.get(cell));
    let Some(source) = copy.source(cell[axis], cells) else { return add.unwrap_or(0.0) };
    cell[axis] = source;
    let copied = if copy == Reflection::Odd { -field.get(cell) } else { field.get(cell) };
    add.map_or(copied, |add| round_to(elem, copied + add))
}

/// The common operations each get a loop of their own, which the Rust compiler vectorises.
fn pointwise_row(op: &Op<&[f64]>, elem: Elem, length: usize, out: &mut Vec<f64>) {
    let start = out.len();
    macro_rules! each_with_its_own_loop {
        ($function:ident, $kind:ident, $op:ident, $a:ident, $b:ident: $($name:ident)*) => {
            match $op {
                $($kind::$name => out.extend($a.iter().zip($b).map(|(&a, &b)| $function($kind::$name, a, b))),)*
            }
        };
    }
    match *op {
        Op::Binary(op, a, b) if elem != Elem::I32 => {
            each_with_its_own_loop!(binary, Binary, op, a, b: And Or Add Sub Mul Div Mod Min Max Pow Atan2)
        }
        Op::Compare(op, a, b) => each_with_its_own_loop!(compare, Compare, op, a, b: Lt Le Eq Ne),
        Op::Unary(Unary::Neg, a) if elem.is_real() => out.extend(a.iter().map(|a| -a)),
        Op::Unary(Unary::Sqrt, a) => out.extend(a.iter().map(|a| a.sqrt())),
        Op::Unary(op, a) if elem != Elem::I32 => out.extend(a.iter().map(|&a| unary(op, a))),
        Op::MulAdd(a, b, c) => {
            out.extend(a.iter().zip(b).zip(c).map(|((&a, &b), &c)| mul_add(elem, a, b, c)));
        }
        Op::Cast(Elem::F32 | Elem::F64, a) => out.extend_from_slice(a),
        Op::Select(mask, a, b) => {
            out.extend(
                mask.iter().zip(a).zip(b).map(|((&m, &a), &b)| if m != 0.0 { a } else { b }),
            );
        }
        _ => out.extend((0..length).map(|i| pointwise(&op.map(|row| row[i]), elem))),
    }
    if elem == Elem::F32 {
        out[start..].iter_mut().for_each(|value| *value = round_to(Elem::F32, *value));
    }
}
