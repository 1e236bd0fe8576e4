//! The innermost loop of a kernel: one row, or a few side by side, a vector at a time.

use bingata_machine::{Axis, Elem, Offset};

use super::totals::{self, Extent};
use super::values::Values;
use super::vector::{Vector, Vectors};
use super::{layout_axis, prefetch};
use crate::c::{Expr, Item, Stmt, Type, var};
use crate::{Body, Inst, Sink, Temp};

/// The loop variables for cells, rows and planes.
pub const COORDINATES: [&str; 3] = ["x", "row", "plane"];

pub fn loaded(slot: usize) -> String {
    format!("in{slot}")
}

pub fn stored(slot: usize) -> String {
    format!("out{slot}")
}

pub fn scalar(slot: usize) -> String {
    format!("s{slot}")
}

pub struct Row<'b> {
    pub body: &'b Body,
    pub dims: usize,
    pub vectors: Vectors,
    /// Whether neighbours along x come from aligned vectors that slide through registers.
    pub shuffles: bool,
    /// How many rows the body computes.
    pub copies: usize,
}

/// The statements that run a body along each row of the current plane.
pub fn plane(row: Row, items: &mut Vec<Item>) -> Vec<Stmt> {
    let (body, lanes) = (row.body, row.vectors.lanes() as i64);
    let first = var("x_start") & Expr::Int(-lanes);
    let mut code = Code {
        values: Values::new(row.vectors, items),
        row,
        before: vec![Stmt::define(Type::index(), "first", first)],
        slides: vec![],
        pointers: vec![],
        temps: vec![],
    };
    code.before.extend(prefetch::for_a_row(body, code.row.copies, lanes));
    code.prepare_slides();
    let mut results: Vec<_> = body.results.iter().enumerate().collect();
    results.sort_by_key(|(_, (temp, _))| *temp);
    let mut results = results.into_iter().peekable();
    for (position, temp) in body.temps.iter().enumerate() {
        code.define(temp);
        while let Some((number, &(_, sink))) = results.next_if(|(_, (temp, _))| *temp == position) {
            code.finish(number, position, sink);
        }
    }
    let Code { row, mut before, values, slides, pointers, .. } = code;
    let looks_ahead = row.dims == 3 && row.copies > 1;
    let mut inside =
        Vec::from_iter(looks_ahead.then(|| prefetch::for_later_rows(&pointers, row.copies)));
    inside.extend(values.statements);
    inside.extend(slides.into_iter().flat_map(|(_, advance)| advance));
    let [start, after] = totals::around(body, Extent::Row, row.vectors);
    before.extend(start);
    let (from, to) = (Some(var("first")), var("x_end"));
    before.push(Stmt::For { index: "x".into(), from, to, step: lanes, body: inside });
    along_rows(&pointers, [before, after].concat(), row.dims)
}

/// Points to each view's first row, and in 3-D moves on from there by its pitch.
fn along_rows(pointers: &[Pointer], mut row: Vec<Stmt>, dims: usize) -> Vec<Stmt> {
    let mut statements = Vec::new();
    for (position, Pointer { view, by: [down, up], elem }) in pointers.iter().enumerate() {
        let (name, ty) = (format!("p{position}"), Type::of(*elem).pointer());
        let member = |name| var(view).member(name);
        let plane = member("base") + member("planes").at(var("plane").plus(*up));
        let address =
            if dims == 3 { plane + var("row_start").plus(*down) * member("pitch") } else { plane };
        statements.push(Stmt::variable(ty.clone(), &name, address.cast(ty.clone())));
        let next = var(&name).cast(Type::named("char").pointer()) + member("pitch");
        row.extend((dims == 3).then(|| Stmt::Assign(var(name), next.cast(ty))));
    }
    if dims == 3 {
        let (from, to) = (Some(var("row_start")), var("row_end"));
        row = vec![Stmt::For { index: "row".into(), from, to, step: 1, body: row }];
    }
    [statements, row].concat()
}

/// Cell 0 of a view's row, so many rows and planes from the current one.
#[derive(PartialEq)]
pub struct Pointer {
    pub view: String,
    pub by: [i32; 2],
    elem: Elem,
}

struct Code<'b> {
    row: Row<'b>,
    values: Values<'b>,
    before: Vec<Stmt>,
    /// The rows that slide through registers, each with the statements that move it on.
    slides: Vec<(String, [Stmt; 2])>,
    pointers: Vec<Pointer>,
    temps: Vec<Vector>,
}

impl Code<'_> {
    fn define(&mut self, temp @ &Temp { elem, .. }: &Temp) {
        let value = match temp.inst {
            Inst::Const(_) | Inst::Scalar(_) => self.values.uniform(temp),
            Inst::Op(ref op) => self.values.apply(&op.map(|operand| &self.temps[operand]), elem),
            Inst::Index(axis, by) => {
                let index = self.index(axis, by);
                self.values.define(index, elem)
            }
            Inst::Load(slot, offset) => {
                let cells = self.load(slot, offset, elem);
                self.values.define(cells, elem)
            }
        };
        self.temps.push(value);
    }

    fn finish(&mut self, number: usize, temp: usize, sink: Sink) {
        let Vector { value, elem, .. } = self.temps[temp].clone();
        match sink {
            Sink::Store(slot, offset) => {
                let pointer = self.pointer(stored(slot), offset, elem);
                self.values
                    .statements
                    .push(Stmt::Assign(self.vector_at(&pointer, var("x"), elem), value));
            }
            Sink::Reduce(_) => self.values.statements.extend(totals::add(
                self.row.body,
                number,
                self.row.copies,
                value,
                self.row.vectors,
            )),
        }
    }

    fn index(&mut self, axis: Axis, by: i32) -> Expr {
        let (along, name) =
            (layout_axis(axis, self.row.dims), format!("index{}", self.temps.len()));
        let (line, int) = (var("indices").at(along), Type::of(Elem::I32));
        if axis == Axis::X {
            self.before.push(Stmt::define(int.constant().pointer(), &name, line));
            return self.vector_at(&name, var("x").plus(by), Elem::I32);
        }
        self.before.push(Stmt::define(int, &name, line.at(var(COORDINATES[along]).plus(by))));
        self.row.vectors.splat(var(name), Elem::I32)
    }

    fn load(&mut self, slot: usize, offset: Offset, elem: Elem) -> Expr {
        let (vectors, by) = (self.row.vectors, offset.0[Axis::X]);
        let (pointer, lanes) = (self.pointer(loaded(slot), offset, elem), vectors.lanes() as i32);
        if by.abs() >= lanes || !self.slides.iter().any(|(sliding, _)| *sliding == pointer) {
            return self.vector_at(&pointer, var("x").plus(by), elem);
        }
        let [last, this, next] = window_names(&pointer).map(var);
        match by {
            0 => this,
            1.. => vectors.window(this, next, by as usize, elem),
            _ => vectors.window(last, this, (lanes + by) as usize, elem),
        }
    }

    /// Keeps the last, this and the next vector of each row that is read to either side.
    fn prepare_slides(&mut self) {
        let Row { body, vectors, shuffles, .. } = self.row;
        let lanes = vectors.lanes() as i32;
        for temp in
            body.temps.iter().filter(|temp| shuffles && temp.elem.bytes() == vectors.widest.bytes())
        {
            let Inst::Load(slot, offset) = temp.inst else { continue };
            let pointer = self.pointer(loaded(slot), offset, temp.elem);
            let is_near = (1..lanes).contains(&offset.0[Axis::X].abs());
            if !is_near || self.slides.iter().any(|(sliding, _)| *sliding == pointer) {
                continue;
            }
            let ([last, this, next], ty) = (window_names(&pointer), || vectors.ty(temp.elem));
            let vector =
                |from: &str, by: i32| self.vector_at(&pointer, var(from).plus(by), temp.elem);
            let [behind, here, ahead] =
                [vector("first", -lanes), vector("first", 0), vector("x", lanes)];
            self.before
                .extend([Stmt::variable(ty(), &last, behind), Stmt::variable(ty(), &this, here)]);
            self.values.statements.push(Stmt::define(ty(), &next, ahead));
            let advance = [Stmt::Assign(var(last), var(&this)), Stmt::Assign(var(this), var(next))];
            self.slides.push((pointer, advance));
        }
    }

    /// The variable that points to cell 0 of a view's row at `offset` from the current one.
    fn pointer(&mut self, view: String, offset: Offset, elem: Elem) -> String {
        let pointer = Pointer { view, by: rows_and_planes(offset, self.row.dims), elem };
        let position = self.pointers.iter().position(|known| *known == pointer);
        let position = position.unwrap_or_else(|| {
            self.pointers.push(pointer);
            self.pointers.len() - 1
        });
        format!("p{position}")
    }

    fn vector_at(&self, pointer: &str, cell: Expr, elem: Elem) -> Expr {
        vector_at(var(pointer), cell, elem, self.row.vectors)
    }
}

fn window_names(pointer: &str) -> [String; 3] {
    ["last", "this", "next"].map(|part| format!("{pointer}_{part}"))
}

/// How many rows and planes away an offset is.
pub fn rows_and_planes(offset: Offset, dims: usize) -> [i32; 2] {
    let mut by = [0; 3];
    Axis::ALL.into_iter().for_each(|a| by[layout_axis(a, dims)] = offset.0[a]);
    [by[1], by[2]]
}

pub fn vector_at(row: Expr, cell: Expr, elem: Elem, vectors: Vectors) -> Expr {
    (row + cell).cast(vectors.ty(elem).pointer()).prefix("*")
}
