//! The work of one cell: a stage's body, with the arrays and boundary rules behind its loads.
//!
//! Every read of an array is tested against its extent, and gives 0 beyond it. So a kernel may
//! compute a stage in more cells than it is needed in. Coordinates are `int`s, and a position in an
//! array has 64 bits.

use bingata_machine::{Elem, Ghost, NodeId, Op, Reach, Reflection};
use rustc_hash::FxHashMap;

use super::super::flow::{Origin, Rule};
use super::{Frame, Stored, Sweeping, all, between, greatest, int, least, only_if};
use crate::c::{Expr, Stmt, Type, var};
use crate::rows::{arrange, layout_axis};
use crate::{BufferId, Filler, Inst, Temp};

/// The variables that hold the current cell, row and plane.
pub const COORDINATES: [&str; 3] = ["x", "row", "plane"];

pub type Cell = [Expr; 3];

/// The value of a buffer at an offset from the current cell, if the kernel holds it.
pub type Held<'h> = &'h dyn Fn(BufferId, [i32; 3]) -> Option<Expr>;

pub struct Cells<'c, 's, 'p> {
    pub sweeping: &'c mut Sweeping<'s, 'p>,
    pub frame: Frame,
    /// For each axis, what depends on that coordinate alone.
    pub along: [Vec<Stmt>; 3],
    coordinates: FxHashMap<String, Expr>,
    /// The work since the last [`Self::take`].
    statements: Vec<Stmt>,
    reads: FxHashMap<(BufferId, String), Expr>,
}

impl<'c, 's, 'p> Cells<'c, 's, 'p> {
    pub fn new(sweeping: &'c mut Sweeping<'s, 'p>) -> Cells<'c, 's, 'p> {
        let (frame, along, coordinates, statements, reads) = Default::default();
        Cells { sweeping, frame, along, coordinates, statements, reads }
    }

    /// The statements that the values handed out so far depend on.
    pub fn take(&mut self) -> Vec<Stmt> {
        self.reads.clear();
        std::mem::take(&mut self.statements)
    }

    /// The axes, among cells, rows and planes, that the grid has.
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = usize> + use<> {
        let space = self.sweeping.flow.space;
        space.axes().map(move |axis| layout_axis(axis, space.dims))
    }

    pub fn size(&mut self, axis: usize) -> Expr {
        self.frame.number(["cells", "rows", "planes"][axis], int(), self.sweeping.size()[axis])
    }

    pub fn margins(&self, reach: Reach) -> [[i32; 2]; 3] {
        arrange(reach.0, self.sweeping.flow.space.dims)
    }

    /// The results of a stage, in the cell `lead` planes on from the current one.
    pub fn stage(&mut self, stage: usize, lead: i32, held: Held) -> Vec<Expr> {
        let flow = self.sweeping.flow;
        let (stage, dims) = (&flow.stages[stage], flow.space.dims);
        let mut values: Vec<Expr> = Vec::new();
        for &Temp { ref inst, elem } in &stage.body.temps {
            let led = |offset: [i32; 3]| [offset[0], offset[1], offset[2] + lead];
            let value = match *inst {
                Inst::Const(bits) => Expr::Number(f64::from_bits(bits), elem),
                Inst::Scalar(slot) => self.scalar(stage.scalars[slot], elem),
                Inst::Index(axis, by) => {
                    let axis = layout_axis(axis, dims);
                    self.coordinate(axis, led([by; 3])[axis])
                }
                Inst::Load(slot, offset) => {
                    let (buffer, offset) = (stage.loads[slot], arrange(offset.0, dims));
                    match held(buffer, offset) {
                        Some(value) => self.define(elem, value),
                        None => self.look(buffer, led(offset), &|_, _| None),
                    }
                }
                Inst::Op(ref op) => self.operate(&op.map(|operand| &values[operand]), elem),
            };
            values.push(value);
        }
        stage.body.results.iter().map(|&(temp, _)| values[temp].clone()).collect()
    }

    /// The value of a buffer at an offset. `held` answers for the operands of a boundary rule.
    pub fn look(&mut self, buffer: BufferId, offset: [i32; 3], held: Held) -> Expr {
        let cell = self.cell(offset);
        self.read(buffer, &cell, held)
    }

    /// Writes `value` to the cell `lead` planes on, if the array has it. The kernel covers `covered`.
    pub fn write(&mut self, to: Stored, lead: i32, covered: Reach, value: Expr) -> Vec<Stmt> {
        let cell = [0, 1, 2].map(|axis| var(COORDINATES[axis]).plus([0, 0, lead][axis]));
        let place = self.frame.output(to.array, to.elem).at(self.position(&cell, to.reach));
        let tests = self.within(&cell, to.reach, Some(covered));
        only_if(tests, vec![Stmt::Assign(place, value)])
    }

    /// Tests that `cell` lies in `reach`, given that it lies in `known`.
    pub fn within(&mut self, cell: &Cell, reach: Reach, known: Option<Reach>) -> Vec<Expr> {
        let (margins, known) = (self.margins(reach), known.map(|known| self.margins(known)));
        let is_sure = |axis: usize| known.is_some_and(|known| known[axis] == margins[axis]);
        let open: Vec<_> = self.axes().filter(|&a| !self.wraps(a) && !is_sure(a)).collect();
        let test = |axis: usize| {
            let [low, high] = margins[axis];
            between(Expr::Int((-low).into()), cell[axis].clone(), self.size(axis).plus(high))
        };
        open.into_iter().map(test).collect()
    }

    /// Where `cell` is in an array that covers `reach`.
    pub fn position(&mut self, cell: &Cell, reach: Reach) -> Expr {
        let margins = self.margins(reach);
        let mut position = None;
        for axis in self.axes().rev() {
            let [low, high] = margins[axis];
            let own = cell[axis].clone().plus(low);
            position = Some(match position {
                None => own.cast(Type::index()),
                Some(outer) => outer * self.size(axis).plus(i64::from(low) + i64::from(high)) + own,
            });
        }
        position.expect("a grid has an axis")
    }

    fn wraps(&self, axis: usize) -> bool {
        let space = self.sweeping.flow.space;
        arrange(space.periodic, space.dims)[axis]
    }

    fn cell(&mut self, offset: [i32; 3]) -> Cell {
        [0, 1, 2].map(|axis| self.coordinate(axis, offset[axis]))
    }

    /// The grid's index, so many cells along an axis.
    fn coordinate(&mut self, axis: usize, by: i32) -> Expr {
        let index = var(COORDINATES[axis]).plus(by);
        if !self.wraps(axis) {
            return index;
        }
        let size = self.size(axis);
        let wrapped =
            (index.clone().infix("%", size.clone()) + size.clone()).infix("%", size.clone());
        self.name_coordinate(axis, between(0.into(), index.clone(), size).choose(index, wrapped))
    }

    fn name_coordinate(&mut self, axis: usize, value: Expr) -> Expr {
        let declare = || {
            let name = self.frame.fresh(COORDINATES[axis]);
            self.along[axis].push(Stmt::define(int(), &name, value.clone()));
            var(name)
        };
        self.coordinates.entry(value.to_string()).or_insert_with(declare).clone()
    }

    fn read(&mut self, buffer: BufferId, cell: &Cell, held: Held) -> Expr {
        let key = (buffer, format!("{} {} {}", cell[0], cell[1], cell[2]));
        if let Some(known) = held(buffer, [0; 3]).or_else(|| self.reads.get(&key).cloned()) {
            return known;
        }
        let route = &self.sweeping.flow[buffer];
        let elem = route.buffer.elem;
        let value = match route.origin {
            Origin::Rule(rule) => self.apply(rule, elem, cell, held),
            _ => {
                let Stored { array, reach, .. } = self.sweeping.home(buffer);
                let value = self.frame.input(array, elem).at(self.position(cell, reach));
                match all(self.within(cell, reach, None)) {
                    Some(is_there) => is_there.choose(value, Expr::Number(0.0, elem)),
                    None => value,
                }
            }
        };
        let value = self.define(elem, value);
        self.reads.entry(key).or_insert(value).clone()
    }

    /// A boundary rule's value. One read serves the cell itself and the one that a ghost copies.
    fn apply(&mut self, rule: Rule, elem: Elem, cell: &Cell, held: Held) -> Expr {
        let axis = layout_axis(rule.axis, self.sweeping.flow.space.dims);
        let (index, size) = (cell[axis].clone(), self.size(axis));
        let by_side = |[lower, upper]: [Expr; 2], inside| {
            let rest = index.clone().infix("<", size.clone()).choose(inside, upper);
            index.clone().infix("<", 0).choose(lower, rest)
        };
        let mut source = cell.clone();
        if rule.ghosts.iter().any(|ghost| ghost.copy != Reflection::Zero) {
            let last = size.clone().plus(-1);
            let nearest = [0.into(), last.clone()];
            let mirrored = [
                least(Expr::Int(-1) - index.clone(), last.clone()),
                greatest(last - (index.clone() - size.clone()), 0.into()),
            ];
            let copied = [0, 1].map(|side| match rule.ghosts[side].copy {
                Reflection::Zero | Reflection::Nearest => nearest[side].clone(),
                Reflection::Even | Reflection::Odd => mirrored[side].clone(),
            });
            source[axis] = self.name_coordinate(axis, by_side(copied, index.clone()));
        }
        let inside = self.read(rule.from, &source, held);
        let ghosts = rule.ghosts.map(|Ghost { copy, add }| {
            let copied = match copy {
                Reflection::Zero => None,
                Reflection::Odd => Some(inside.clone().prefix("-")),
                Reflection::Nearest | Reflection::Even => Some(inside.clone()),
            };
            let added = add.map(|add| match add {
                Filler::Scalar(id) => self.scalar(id, elem),
                Filler::Buffer(add) => self.read(add, cell, held),
            });
            copied.into_iter().chain(added).reduce(|a, b| a + b).unwrap_or(Expr::Number(0.0, elem))
        });
        by_side(ghosts, inside)
    }

    fn operate(&mut self, op: &Op<&Expr>, elem: Elem) -> Expr {
        let value =
            super::scalars::operate(&mut self.frame, &mut self.sweeping.printer.places, op, elem);
        self.define(elem, value)
    }

    fn scalar(&mut self, id: NodeId, elem: Elem) -> Expr {
        self.frame.scalar(&mut self.sweeping.printer.places, id, elem)
    }

    fn define(&mut self, elem: Elem, value: Expr) -> Expr {
        let name = self.frame.fresh("v");
        self.statements.push(Stmt::define(Type::of(elem), &name, value));
        var(name)
    }
}
