//! A kernel's frame: its arguments, its floating-point mode, and the loops over planes and rows.

use std::collections::BTreeSet;

use bingata_machine::{Axis, Elem};

use super::cells::{self, Row};
use super::totals::{self, Extent};
use super::vector::Vectors;
use super::{INVALID_DIVIDE_OVERFLOW, pipeline, segments};
use crate::c::{Expr, Function, Item, Stmt, Type, call, var};
use crate::{Body, Inst, Knob, choose, cost};

pub fn kernel(
    name: String,
    body: &Body,
    dims: usize,
    vectors: Vectors,
    items: &mut Vec<Item>,
) -> Function {
    let nest = match segments::cut(body) {
        Some(segments) => pipeline::nest(body, &segments, dims, vectors, items),
        None => nest(body, dims, vectors, items),
    };
    let [start, finish] = totals::around(body, Extent::Area, vectors);
    Function {
        qualifiers: vec![],
        result: Type::named("void"),
        name,
        parameters: vec![
            (read_only(Type::named("call")), "given".into()),
            (read_only(Type::index()), "area".into()),
        ],
        body: Some(flushing_subnormals([arguments(body, vectors), start, nest, finish].concat())),
    }
}

fn nest(body: &Body, dims: usize, vectors: Vectors, items: &mut Vec<Item>) -> Vec<Stmt> {
    let stores = body.results.len();
    let mut plane = |body: &Body| {
        let (shuffles, copies) = (wants_shuffles(body, vectors), body.results.len() / stores);
        cells::plane(Row { body, dims, vectors, shuffles, copies }, items)
    };
    let count = planes_at_once(body, dims);
    let unrolled = body.unrolled(Axis::ALL[dims - 1], count);
    let mut groups = vec![(count, plane(&unrolled))];
    groups.extend((count > 1).then(|| (1, plane(body))));
    let names = (0..body.load_slots()).map(cells::loaded).chain((0..).map(cells::stored));
    let view = |(slot, name)| {
        Stmt::define(Type::named("view"), name, var("views").at(var("slots").at(slot)))
    };
    let planes = match strip(&unrolled, dims) {
        Some(most) => in_strips(most, vectors.lanes(), along_planes(groups)),
        None => along_planes(groups),
    };
    (0..body.views()).zip(names).map(view).chain(planes).collect()
}

/// How many vectors of a row to take at a time, so that the rows that a stencil reads again and
/// again along y stay in the nearest cache. Shallow stencils gain less than the shorter runs cost.
fn strip(body: &Body, dims: usize) -> Option<usize> {
    const CACHED_VECTORS: usize = 384;
    let rows: BTreeSet<_> = body.loads().map(|(slot, at)| (slot, at.0[2], at.0[1])).collect();
    let rows = Vec::from_iter(rows);
    let depth = rows.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(<[_]>::len).max()?;
    let cached = CACHED_VECTORS / (rows.len() + body.results.len());
    // For a shallow stencil twice what fits stands for whole rows, so that halving it gives strips.
    let (advice, whole) = if depth > 6 { (cached, 1 << 20) } else { (2 * cached, 2 * cached) };
    let most = (dims > 1 && depth > 1 && !body.sums()).then(|| choose(Knob::Strip, advice));
    most.filter(|most| (1..whole).contains(most))
}

/// Runs `work` on strips of about equal width, with `x_start` and `x_end` set to each.
fn in_strips(most: usize, lanes: usize, work: Vec<Stmt>) -> Vec<Stmt> {
    let index = Type::index;
    let parts = |total: Expr, part: Expr| (total + part.clone().plus(-1)) / part;
    let edge = |strips: i64| var("origin") + var("strip").plus(strips) * var("width");
    let (start, end) = (var("strip").choose(edge(0), var("area").at(0)), || edge(1));
    let bounds = vec![
        Stmt::define(index(), "x_start", start),
        Stmt::define(index(), "x_end", end().infix("<", var("limit")).choose(end(), var("limit"))),
        Stmt::If(var("x_start").infix("<", var("x_end")), work),
    ];
    vec![
        Stmt::define(index(), "origin", var("x_start") & Expr::Int(-(lanes as i64))),
        Stmt::define(index(), "limit", var("x_end")),
        Stmt::define(index(), "vectors", parts(var("limit") - var("origin"), lanes.into())),
        Stmt::define(index(), "strips", parts(var("vectors"), most.into())),
        Stmt::define(index(), "width", parts(var("vectors"), var("strips")) * lanes.into()),
        Stmt::For {
            index: "strip".into(),
            from: Some(0.into()),
            to: var("strips"),
            step: 1,
            body: bounds,
        },
    ]
}

/// [`View`](super::View) and [`Call`](super::Call) in C.
pub fn structs() -> [Item; 2] {
    let view = [
        (Type::named("char").pointer(), "base"),
        (read_only(Type::index()), "planes"),
        (Type::index(), "pitch"),
    ];
    let named = |members: &[(Type, &str)]| {
        members.iter().map(|(ty, name)| (ty.clone(), name.to_string())).collect()
    };
    [
        Item::Struct { name: "view", members: named(&view) },
        Item::Struct { name: "call", members: named(&call_members()) },
    ]
}

fn call_members() -> [(Type, &'static str); 9] {
    [
        (read_only(Type::named("view")), "views"),
        (read_only(Type::of(Elem::F64)), "scalars"),
        (read_only(Type::named("unsigned")), "slots"),
        (read_only(read_only(Type::of(Elem::I32))), "indices"),
        (read_only(read_only(Type::of(Elem::F64))), "tables"),
        (Type::of(Elem::F64).pointer(), "partials"),
        (read_only(read_only(Type::named("char"))), "ahead"),
        (Type::index(), "pace"),
        (Type::index(), "rows_ahead"),
    ]
}

fn read_only(ty: Type) -> Type {
    ty.constant().pointer()
}

/// How many planes one pass of the loop computes. They share their loads, which bound a light body.
///
/// Rows of one plane are never taken side by side, since that breaks up the long runs of memory
/// that processors prefetch by themselves.
pub fn planes_at_once(body: &Body, dims: usize) -> usize {
    let outer = Axis::ALL[dims - 1];
    if dims == 1 || body.sums() || body.ops().any(|(op, elem)| cost::of(op, elem) >= cost::LIBRARY)
    {
        return 1;
    }
    let (loads, views) = (body.loads().count(), body.views());
    let advice = match (outer, body.ops().count()) {
        _ if body.unrolled(outer, 2).loads().count() == 2 * loads => 1,
        (Axis::Z, 0..=40) if loads > 4 * views => 2,
        (Axis::Y, 0..=12) if views <= 4 => 4,
        (Axis::Y, 0..=40) if views <= 6 => 2,
        // A dense kernel, whose rows share nearly all their loads.
        (Axis::Y, 41..=160) if 2 * body.unrolled(outer, 4).loads().count() < 3 * loads => 4,
        _ => 1,
    };
    choose(Knob::PlanesAtOnce, advice).clamp(1, 8)
}

/// A load that straddles two cache lines costs two, and with 64-byte vectors every neighbour along
/// x does. A shuffle costs an arithmetic slot and two registers a row, so it pays where those are
/// to spare.
fn wants_shuffles(body: &Body, vectors: Vectors) -> bool {
    let straddling: Vec<_> = body.loads().filter(|(_, offset)| offset.0[Axis::X] != 0).collect();
    let rows: BTreeSet<_> =
        straddling.iter().map(|(slot, offset)| (slot, &offset.0[1..])).collect();
    let load_bound = 2 * body.loads().count() + straddling.len() > body.ops().count();
    let advice = load_bound && rows.len() <= 8 && straddling.len() >= 2 * rows.len();
    vectors.has_mask_registers() && choose(Knob::Shuffle, advice.into()) > 0
}

/// Loops over the planes: each takes `count` at a time for as long as that many are left.
fn along_planes(bodies: Vec<(usize, Vec<Stmt>)>) -> Vec<Stmt> {
    let index = cells::COORDINATES[2];
    let mut statements = vec![Stmt::variable(Type::index(), index, var(format!("{index}_start")))];
    statements.extend(bodies.into_iter().map(|(count, body)| {
        let to = var(format!("{index}_end")).plus(1 - count as i64);
        Stmt::For { index: index.into(), from: None, to, step: count as i64, body }
    }));
    statements
}

/// Copies the arguments to locals, which no store can alias.
fn arguments(body: &Body, vectors: Vectors) -> Vec<Stmt> {
    let member = |(ty, name)| Stmt::variable(ty, name, var("given").prefix("*").member(name));
    let mut statements = Vec::from(call_members().map(member));
    statements.push(Stmt::variable(Type::index(), "asked", 0.into()));
    for (axis, index) in cells::COORDINATES.into_iter().enumerate() {
        for (side, end) in ["start", "end"].into_iter().enumerate() {
            let bound = var("area").at(2 * axis + side);
            statements.push(Stmt::define(Type::index(), format!("{index}_{end}"), bound));
        }
    }
    for temp in &body.temps {
        if let Inst::Scalar(slot) = temp.inst {
            let value = var("scalars").at(var("slots").at(body.views() + slot));
            let value = vectors.splat(value.cast(Type::of(temp.elem)), temp.elem);
            statements.push(Stmt::define(vectors.ty(temp.elem), cells::scalar(slot), value));
        }
    }
    statements
}

/// Subnormals can cost a hundred times what other numbers do. Rust assumes the default mode, so
/// the mode changes here, and changes back before Rust runs again.
fn flushing_subnormals(work: Vec<Stmt>) -> Vec<Stmt> {
    let (save, set): (Vec<Stmt>, fn(Expr) -> Stmt) = if cfg!(target_arch = "x86_64") {
        let save =
            Stmt::define(Type::named("unsigned"), "mode", call("__builtin_ia32_stmxcsr", []));
        (vec![save], |mode| Stmt::Do(call("__builtin_ia32_ldmxcsr", [mode])))
    } else if cfg!(target_arch = "aarch64") {
        let read = Stmt::Asm { template: "mrs %0, fpcr", constraint: "=r", operand: var("mode") };
        let write = |operand| Stmt::Asm { template: "msr fpcr, %0", constraint: "r", operand };
        (vec![Stmt::Declare(Type::index(), "mode".into(), None), read], write)
    } else {
        return work;
    };
    // MXCSR's flush-to-zero and denormals-are-zero bits, or FPCR's flush-to-zero bit.
    let flush = if cfg!(target_arch = "x86_64") { 0x8040 } else { 1 << 24 };
    let mut restore = vec![set(var("mode"))];
    if cfg!(target_arch = "x86_64") {
        // The caller reads the flags for a new NaN or infinity. A branch does not wait for them.
        let raised = call("__builtin_ia32_stmxcsr", []) & Expr::Int(INVALID_DIVIDE_OVERFLOW.into());
        restore.insert(0, Stmt::define(Type::named("unsigned"), "raised", raised));
        restore.push(Stmt::If(var("raised"), vec![set(var("mode") | var("raised"))]));
    }
    [save, vec![set(var("mode") | Expr::Int(flush))], work, restore].concat()
}
