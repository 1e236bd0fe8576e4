//! Stages some nodes of a graph again, as a graph of their own.

use std::collections::{BTreeMap, BTreeSet};

use bingata_machine::{
    Axis, Binary, Compare, Elem, Graph, Input, NodeId, Op, Reduction, Stage, Type, Value, operate,
};

use crate::area::{Area, Cell, Layout};

/// A scalar input.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feed {
    Scalar(NodeId),
    /// The grid's index at the box's first cell.
    Origin(Axis),
    /// The grid's cells.
    Size(Axis),
    /// The start or the end of the cells that count.
    Counted(Axis, usize),
    /// Where a point lies in the box along an axis.
    Coordinate(Point, Axis),
    /// The amount of a source, or 0 if it lies outside the box.
    Amount(Point, NodeId),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    pub cell: [NodeId; 3],
    /// Which of its images this is, from the box's first on, where a periodic axis is cut. A pick
    /// has none.
    pub image: Option<Cell>,
}

pub struct Cutter<'c> {
    graph: &'c Graph,
    layout: Layout,
    size: Cell,
    stage: &'c Stage,
    fields: BTreeMap<NodeId, Value>,
    /// Each with its position among them.
    feeds: BTreeMap<Feed, (usize, Value)>,
}

impl<'c> Cutter<'c> {
    /// For boxes up to this `size`. The `fetched` fields become the first inputs of `stage`.
    pub fn new(
        graph: &'c Graph,
        layout: Layout,
        size: Cell,
        stage: &'c Stage,
        fetched: &[(NodeId, Elem)],
    ) -> Cutter<'c> {
        let field = |&(id, elem): &_| (id, stage.input(Input::new("", Type::field(elem))));
        let (fields, feeds) = (fetched.iter().map(field).collect(), BTreeMap::new());
        Cutter { graph, layout, size, stage, fields, feeds }
    }

    /// The other inputs, in order.
    pub fn into_feeds(self) -> Vec<Feed> {
        let mut feeds = Vec::from_iter(self.feeds);
        feeds.sort_by_key(|&(_, (position, _))| position);
        feeds.into_iter().map(|(feed, _)| feed).collect()
    }

    /// The values of `goals`, under the stage.
    pub fn perform(&mut self, goals: &[NodeId]) -> Vec<Value> {
        let (graph, mut needed) = (self.graph, Vec::new());
        let mut pending = BTreeSet::from_iter(goals.iter().copied());
        while let Some(id) = pending.pop_last() {
            if !self.fields.contains_key(&id) {
                needed.push(id);
                pending.extend(
                    graph[id].op.operands().into_iter().filter(|&it| graph[it].ty.is_field()),
                );
            }
        }
        for &id in needed.iter().rev() {
            let value = match graph[id].op {
                Op::Index(axis) => self.index(axis),
                Op::Reduce(kind, terms) => self.reduce(kind, self.fields[&terms]),
                Op::Pick(field, cell) => operate(Op::Pick(
                    self.fields[&field],
                    self.coordinates(Point { cell, image: None }),
                )),
                Op::Place(amount, cell) => self.place(amount, cell),
                ref op => operate(op.map(|operand| self.operand(operand))),
            };
            self.fields.insert(id, value);
        }
        goals.iter().map(|goal| self.fields[goal]).collect()
    }

    fn operand(&mut self, id: NodeId) -> Value {
        match self.graph[id].ty {
            ty if ty.is_field() => self.fields[&id],
            ty => constant(self.graph, id).unwrap_or_else(|| self.feed(Feed::Scalar(id), ty.elem)),
        }
    }

    fn index(&mut self, axis: Axis) -> Value {
        let (own, along) = (operate(Op::Index(axis)), self.layout.axis(axis));
        if !self.layout.cut[along] {
            return own;
        }
        let index = own + self.feed(Feed::Origin(axis), Elem::I32);
        match self.layout.periodic[along] {
            true => index.binary(Binary::Mod, self.feed(Feed::Size(axis), Elem::I32)),
            false => index,
        }
    }

    fn reduce(&mut self, kind: Reduction, terms: Value) -> Value {
        let (layout, nothing) = (self.layout, Value::constant(terms.ty(), kind.identity()));
        let cut = self.graph.space.axes().filter(|&axis| layout.cut[layout.axis(axis)]);
        let counted = cut.fold(terms, |terms, axis| {
            let is_before = |end| operate(Op::Index(axis)).compare(Compare::Lt, end);
            let [early, in_time] =
                [0, 1].map(|end| is_before(self.feed(Feed::Counted(axis, end), Elem::I32)));
            early.select(nothing, in_time.select(terms, nothing))
        });
        operate(Op::Reduce(kind, counted))
    }

    /// A box can be longer than its periodic axis, and then holds a source more than once.
    fn place(&mut self, amount: NodeId, cell: [NodeId; 3]) -> Value {
        let laps = [0, 1, 2].map(|axis| (self.size[axis] - 1).max(0) / self.layout.size[axis] + 1);
        let place = |image| {
            let point = Point { cell, image: Some(image) };
            let amount = self.feed(Feed::Amount(point, amount), self.graph[amount].ty.elem);
            operate(Op::Place(amount, self.coordinates(point)))
        };
        Area::of_size(laps).each().map(place).reduce(|a, b| a + b).expect("there is one lap")
    }

    fn coordinates(&mut self, point: Point) -> [Value; 3] {
        Axis::ALL.map(|axis| self.feed(Feed::Coordinate(point, axis), Elem::I32))
    }

    fn feed(&mut self, feed: Feed, elem: Elem) -> Value {
        let position = self.feeds.len();
        let input = || (position, self.stage.input(Input::new("", Type::scalar(elem))));
        self.feeds.entry(feed).or_insert_with(input).1
    }
}

/// The graph of `nodes`, which are scalars, and the nodes that are its inputs.
pub fn scalar_work(graph: &Graph, nodes: &[NodeId]) -> (Graph, Vec<NodeId>) {
    let (stage, mut operands, mut values) = (Stage::new(graph.space), Vec::new(), BTreeMap::new());
    let outputs = stage.run(|| {
        let perform = |&id: &NodeId| {
            let op = graph[id].op.map(|operand| {
                *values.entry(operand).or_insert_with(|| {
                    constant(graph, operand).unwrap_or_else(|| {
                        operands.push(operand);
                        stage.input(Input::new("", graph[operand].ty))
                    })
                })
            });
            *values.entry(id).or_insert(operate(op))
        };
        Vec::from_iter(nodes.iter().map(perform))
    });
    (stage.graph(&outputs), operands)
}

fn constant(graph: &Graph, id: NodeId) -> Option<Value> {
    if let Op::Const(elem, bits) = graph[id].op {
        Some(operate(Op::Const(elem, bits)))
    } else {
        None
    }
}
