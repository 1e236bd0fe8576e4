//! Sources and picks: one thread for each, at a cell that scalars decide.

use bingata_machine::{Elem, Graph, NodeId, Op, Reach};

use super::super::Target;
use super::cells::{COORDINATES, Cells};
use super::{Frame, Sweeping, count_up, greatest, int, least};
use crate::c::{Expr, Stmt, Type, var};
use crate::rows::arrange;
use crate::{BufferId, Purpose};

impl Sweeping<'_, '_> {
    /// Fills an array with 0 and the sum of `places`, unless that has been done.
    pub fn sources(&mut self, buffer: BufferId, places: &[NodeId]) {
        if self.scratch[buffer.0].is_some() {
            return;
        }
        let to = self.new_scratch(buffer, Reach::BOX);
        let mut frame = Frame::default();
        let clear = Stmt::Assign(frame.output(to.array, to.elem).at(var("item")), 0.into());
        self.printer.launch_each(
            "clear",
            frame,
            self.printer.places.cells(Reach::BOX),
            vec![clear],
        );

        let is_in_turn = self.printer.target == Target::Loops;
        let mut cells = Cells::new(self);
        let list = List::new(&mut cells, places, |graph, place| graph[place].op.operands()[0]);
        let [own, other] = ["item", "other"].map(|point| {
            let cell = [0, 1, 2].map(|axis| list.coordinate(&mut cells, point, axis));
            cells.position(&cell, Reach::BOX)
        });
        let place = cells.frame.output(to.array, to.elem).at(var("cell"));
        let add = |sum: Expr, point| {
            Stmt::Assign(sum.clone(), sum + list.number(point).cast(Type::of(to.elem)))
        };
        let mut body = vec![Stmt::define(Type::index(), "cell", own)];
        if is_in_turn {
            body.push(add(place, "item"));
        } else {
            // Each source of a cell writes the same sum, which takes them in the order written.
            let take = Stmt::If(other.infix("==", var("cell")), vec![add(var("sum"), "other")]);
            body.extend([
                Stmt::variable(Type::of(to.elem), "sum", 0.into()),
                count_up("other", 0.into(), var("items"), vec![take]),
                Stmt::Assign(place, var("sum")),
            ]);
        }
        let frame = cells.frame;
        self.printer.launch_each("sources", frame, places.len(), body);
    }

    /// Runs a stage on each cell that it picks.
    pub fn picks(&mut self, stage: usize) {
        let Purpose::Pick(picks) = &self.flow.stages[stage].purpose else { unreachable!() };
        let mut cells = Cells::new(self);
        let list = List::new(&mut cells, picks, |_, pick| pick);
        let value = cells.stage(stage, 0, &|_, _| None).remove(0);
        let mut body = Vec::new();
        for axis in cells.axes() {
            let index = list.coordinate(&mut cells, "item", axis);
            body.push(Stmt::define(int(), COORDINATES[axis], index));
            // A stage need not depend on every coordinate.
            body.push(Stmt::Do(var(COORDINATES[axis]).cast(Type::named("void"))));
            body.append(&mut cells.along[axis]);
        }
        body.extend(cells.take());
        body.push(Stmt::Assign(list.number("item"), value));
        let frame = cells.frame;
        self.printer.launch_each("picks", frame, picks.len(), body);
    }
}

/// For each point, the scalars that hold its cell, row and plane, and its number.
struct List {
    directory: Expr,
    scalars: Expr,
}

impl List {
    fn new(cells: &mut Cells, points: &[NodeId], number: fn(&Graph, NodeId) -> NodeId) -> List {
        let places = &mut cells.sweeping.printer.places;
        let graph = places.graph;
        let entries = |&point: &NodeId| {
            let (Op::Pick(_, cell) | Op::Place(_, cell)) = graph[point].op else {
                unreachable!("{point} is at no cell")
            };
            arrange(cell, graph.space.dims).into_iter().chain([number(graph, point)])
        };
        let directory = places.directory(points.iter().flat_map(entries));
        List {
            directory: cells.frame.input(directory, Elem::F64),
            scalars: cells.frame.all_scalars(),
        }
    }

    fn coordinate(&self, cells: &mut Cells, point: &str, axis: usize) -> Expr {
        least(greatest(self.entry(point, axis).cast(int()), 0.into()), cells.size(axis).plus(-1))
    }

    fn number(&self, point: &str) -> Expr {
        self.entry(point, 3)
    }

    fn entry(&self, point: &str, which: usize) -> Expr {
        let position = self.directory.clone().at(var(point) * 4.into() + which.into());
        self.scalars.clone().at(position.cast(Type::index()))
    }
}
