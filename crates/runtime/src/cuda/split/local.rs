//! Cuts a sweep out of a graph, as a graph for any box of the grid.
//!
//! The box is run as if it were a grid, with walls where it was cut. So boundary rules act there
//! too, but only on cells that bounds inference has shown not to matter. All that depends on where
//! the box lies comes in as a [`Feed`].

use bingata_compiler::{Purpose, Step, Sweep};
use bingata_machine::{Axis, Datum, Elem, Graph, Grid, NodeId, Op, Reduction, Space, Span, Stage};

use super::cutter::{Cutter, Feed, Point};
use super::{Values, value};
use crate::area::{Area, Cell, Layout};
use crate::{Data, Stored};

pub struct Local {
    /// Its inputs are the `fetched` fields and the feeds. Its outputs are the `kept` fields, and
    /// the `results`.
    pub graph: Graph,
    pub fetched: Vec<(NodeId, Elem)>,
    pub kept: Vec<(NodeId, Elem)>,
    pub results: Vec<(NodeId, Outcome)>,
    feeds: Vec<Feed>,
    layout: Layout,
}

/// A kind of scalar that a sweep finds.
#[derive(Clone, Copy)]
pub enum Outcome {
    Total(Reduction),
    /// The value in the cell that these scalars give.
    Pick([NodeId; 3]),
}

/// A box of the grid, and the cells in it that count towards reductions and picks.
#[derive(Clone, Copy)]
pub struct Frame {
    pub held: Area,
    pub counted: Area,
}

impl Local {
    /// The graph of `sweep`, for boxes up to this `size`.
    pub fn new(sweep: &Sweep, graph: &Graph, layout: Layout, size: Cell) -> Local {
        let (mut fetched, mut kept, mut results) = (Vec::new(), Vec::new(), Vec::new());
        let typed = |id: NodeId| (id, graph[id].ty.elem);
        for step in &sweep.steps {
            match *step {
                Step::Fetch(buffer) => fetched.push(typed(sweep[buffer].node)),
                Step::Keep(buffer) => kept.push(typed(sweep[buffer].node)),
                Step::Compute(ref stage)
                    if let Purpose::Reduce { nodes, .. } | Purpose::Pick(nodes) =
                        &stage.purpose =>
                {
                    results.extend(nodes.iter().map(|&id| match graph[id].op {
                        Op::Reduce(kind, _) => (id, Outcome::Total(kind)),
                        Op::Pick(_, cell) => (id, Outcome::Pick(cell)),
                        _ => unreachable!("{id} is no result"),
                    }))
                }
                _ => {}
            }
        }
        let periodic = Axis::ALL.map(|a| graph.space.periodic[a] && !layout.cut[layout.axis(a)]);
        let stage = Stage::new(Space { periodic, ..graph.space });
        let mut cutter = Cutter::new(graph, layout, size, &stage, &fetched);
        let goals = Vec::from_iter(kept.iter().map(|it| it.0).chain(results.iter().map(|it| it.0)));
        let outputs = stage.run(|| cutter.perform(&goals));
        let feeds = cutter.into_feeds();
        Local { graph: stage.graph(&outputs), fetched, kept, results, feeds, layout }
    }

    /// The box `held`, as a grid.
    pub fn grid(&self, held: Area) -> Grid {
        let Space { periodic, precision, .. } = self.graph.space;
        let cells = |axis| held.length(self.layout.axis(axis)) as usize;
        let span = |axis: Axis| Span { periodic: periodic[axis], ..Span::bounded(cells(axis)) };
        Grid::new(Vec::from_iter(self.graph.space.axes().map(span))).with_precision(precision)
    }

    /// The inputs for a `frame`, whose box `fields` hold.
    pub fn inputs(&self, fields: &[Stored], frame: Frame, values: &Values) -> Vec<Data> {
        let (Frame { held, counted }, layout) = (frame, &self.layout);
        let place = |Point { cell, image }| {
            let cell = self.cell(cell, values);
            [0, 1, 2].map(|axis| match (cell[axis] - held.0[axis][0], layout.size[axis], image) {
                (at, lap, Some(image)) if layout.periodic[axis] => {
                    at.rem_euclid(lap) + image[axis] * lap
                }
                (at, ..) => at,
            })
        };
        let number = |feed: &Feed| match *feed {
            Feed::Scalar(id) => value(values, id).scalar(),
            Feed::Origin(axis) => held.start()[layout.axis(axis)] as f64,
            Feed::Size(axis) => layout.size[layout.axis(axis)] as f64,
            Feed::Counted(axis, end) => {
                counted.relative_to(held.start()).0[layout.axis(axis)][end] as f64
            }
            Feed::Coordinate(point, axis) => place(point)[layout.axis(axis)] as f64,
            Feed::Amount(point, id) if Area::of_size(held.size()).has(place(point)) => {
                value(values, id).scalar()
            }
            Feed::Amount(..) => 0.0,
        };
        let numbers = self.feeds.iter().map(number).map(Datum::Scalar);
        fields.iter().cloned().map(Datum::Field).chain(numbers).collect()
    }

    /// The cell of the grid that these scalars give.
    pub fn cell(&self, cell: [NodeId; 3], values: &Values) -> Cell {
        let cell = self.layout.arrange(cell.map(|id| value(values, id).scalar() as i64));
        [0, 1, 2].map(|axis| cell[axis].clamp(0, self.layout.size[axis] - 1))
    }
}
