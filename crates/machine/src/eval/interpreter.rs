//! Runs a graph one whole-array operation at a time.

use std::rc::Rc;

use super::arithmetic::scalar_value;
use super::patch::Patch;
use super::{Datum, Reducer};
use crate::graph::demand;
use crate::{Array, Axis, Graph, Grid, NodeId, Op, Reach};

/// The outputs of `graph` on `grid`. Each array is released at its last use.
pub fn interpret(graph: &Graph, grid: &Grid, inputs: &[Datum<&Array>]) -> Vec<Datum> {
    let mut interpreter = Interpreter::new(*grid, vec![None; graph.nodes.len()]);
    for input in inputs {
        interpreter.add_input(input.clone());
    }
    let last_use = graph.last_uses();
    for (id, reach) in demand(graph, &graph.outputs, |_, _| false) {
        interpreter.compute(graph, id, reach);
        for operand in graph[id].op.operands() {
            if last_use[operand.index()] == Some(id) {
                interpreter.release(operand);
            }
        }
    }
    graph.outputs.iter().map(|&id| interpreter.read(graph, id)).collect()
}

impl Graph {
    /// The most arrays that [`interpret`] holds at once.
    pub fn most_fields_alive(&self) -> usize {
        let is_array =
            |id: NodeId| self[id].ty.is_field() && !matches!(self[id].op, Op::Broadcast(_));
        let mut released = vec![0; self.nodes.len()];
        for (id, last) in self.ids().zip(self.last_uses()) {
            if let Some(last) =
                last.filter(|_| is_array(id) && !matches!(self[id].op, Op::Input(..)))
            {
                released[last.index()] += 1;
            }
        }
        let (mut alive, mut most) = (0, 0);
        for id in self.ids() {
            alive += usize::from(is_array(id));
            most = most.max(alive);
            alive -= released[id.index()];
        }
        most
    }

    /// For each node but the outputs, the last one that reads it.
    fn last_uses(&self) -> Vec<Option<NodeId>> {
        let mut last_use = vec![None; self.nodes.len()];
        for id in self.ids() {
            self[id].op.map(|operand| last_use[operand.index()] = Some(id));
        }
        self.outputs.iter().for_each(|id| last_use[id.index()] = None);
        last_use
    }
}

type Known = Datum<Rc<Patch>>;

pub struct Interpreter {
    pub grid: Grid,
    pub(super) inputs: Vec<Known>,
    values: Vec<Option<Known>>,
    spares: Vec<Vec<f64>>,
}

impl Interpreter {
    pub fn new(grid: Grid, values: Vec<Option<Known>>) -> Interpreter {
        Interpreter { grid, inputs: Vec::new(), values, spares: Vec::new() }
    }

    /// Adds an input, and gives its position.
    pub fn add_input(&mut self, input: Datum<&Array>) -> usize {
        self.inputs.push(input.map(|array| {
            assert_eq!(array.size(), self.grid.size(), "the array does not fit the grid");
            Rc::new(Patch::of_box(&self.grid, array.to_f64()))
        }));
        self.inputs.len() - 1
    }

    /// The value of one node, keeping all that was computed on the way for later calls.
    pub fn force(&mut self, graph: &Graph, id: NodeId) -> Datum {
        self.values.resize(graph.nodes.len(), None);
        let at_hand = |id: NodeId, reach: Reach| match &self.values[id.index()] {
            Some(Datum::Field(patch)) => patch.reach.union(reach) == patch.reach,
            known => known.is_some(),
        };
        for (id, reach) in demand(graph, &[id], at_hand) {
            self.compute(graph, id, reach);
        }
        self.read(graph, id)
    }

    fn read(&self, graph: &Graph, id: NodeId) -> Datum {
        self.known(id).map(|patch| {
            let mut values = Vec::with_capacity(self.grid.cells());
            patch.box_rows(&self.grid).for_each(|row| values.extend_from_slice(row));
            Array::collect(self.grid.size(), graph[id].ty.elem, values)
        })
    }

    pub(super) fn known(&self, id: NodeId) -> &Known {
        self.values[id.index()].as_ref().expect("operands are computed first")
    }

    fn release(&mut self, id: NodeId) {
        if let Some(Datum::Field(patch)) = self.values[id.index()].take() {
            self.spares.extend(Rc::into_inner(patch).and_then(Patch::into_spare));
        }
    }

    fn compute(&mut self, graph: &Graph, id: NodeId, reach: Reach) {
        let (grid, ty) = (self.grid, graph[id].ty);
        let value = match graph[id].op {
            Op::Input(position, _) if reach == Reach::BOX => self.inputs[position].clone(),
            Op::Hold(value) | Op::Ruled { value, .. } => self.known(value).clone(),
            Op::Broadcast(a) => {
                Datum::Field(Rc::new(Patch::uniform(&grid, reach, self.known(a).scalar())))
            }
            Op::Reduce(kind, a) => {
                let mut reducer = Reducer::new(kind);
                self.known(a)
                    .field()
                    .box_rows(&grid)
                    .for_each(|row| reducer.add(row.iter().copied()));
                Datum::Scalar(reducer.result())
            }
            Op::Pick(a, cell) => Datum::Scalar(self.known(a).field().get(self.cell(cell))),
            ref op if !ty.is_field() => {
                Datum::Scalar(scalar_value(&op.map(|a| self.known(a).scalar()), ty.elem, &grid))
            }
            ref op => {
                let spare = self.spares.pop().unwrap_or_default();
                let row = |x, y, z, out: &mut _| self.row(op, ty.elem, (x, y, z), out);
                Datum::Field(Rc::new(Patch::build(&grid, reach, spare, row)))
            }
        };
        self.values[id.index()] = Some(value);
    }

    pub(super) fn cell(&self, cell: [NodeId; 3]) -> [i64; 3] {
        Axis::ALL
            .map(|a| (self.known(cell[a]).scalar() as i64).clamp(0, self.grid.size()[a] as i64 - 1))
    }
}
