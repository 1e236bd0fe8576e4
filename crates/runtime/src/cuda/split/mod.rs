//! A graph on a grid that ranks share, each with a GPU.
//!
//! The kernels are those of one GPU, and know nothing of ranks. Each sweep is cut out as a
//! [`local`] graph, which is right for any box of the grid but near the faces that ranks have cut.
//! A rank's [`share`] runs it on its own arrays while the halo travels, and then on a small box
//! around each seam. Scalars pass through the host between sweeps.

mod copies;
mod cutter;
mod local;
mod share;
mod sums;

use std::fmt::Write;
use std::sync::Arc;

use bingata_compiler::Plan;
use bingata_machine::{Datum, Graph, Grid, NodeId, Op};

use super::memory::{Heap, taken_by};
use super::program::Program;
use super::workshop::Workshop;
use crate::area::{Area, Layout};
use crate::bounds::{Site, Stencils};
use crate::{Data, Error, Executable, Ranks};
use share::Share;

/// A halo may be this many times thinner than a part, since seams compute three times their depth.
const THINNESS: i64 = 16;

/// How ranks share a grid.
pub struct Split {
    grid: Grid,
    layout: Layout,
    parts: Vec<Area>,
    ranks: Ranks,
    heap: Arc<Heap>,
}

/// A graph compiled for one of them.
pub struct SplitProgram {
    plan: Plan,
    phases: Vec<Phase>,
    /// The most that any rank needs, so that all plan alike.
    scratch_bytes: usize,
    split: Arc<Split>,
}

struct Phase {
    /// The scalar work, and its operands. It stays on the device, whose functions round their own way.
    scalars: (Program, Vec<NodeId>),
    share: Option<Share>,
}

/// For each node that has been computed, its value.
type Values = [Option<Data>];

impl Split {
    pub fn new(grid: Grid, ranks: &Ranks, heap: &Arc<Heap>) -> Split {
        let (layout, parts) = Layout::among(&grid, ranks.count());
        Split { grid, layout, parts, ranks: ranks.clone(), heap: heap.clone() }
    }

    /// The cells of the largest part.
    pub fn most_cells(&self) -> usize {
        self.parts.iter().map(Area::cells).max().expect("there is a rank")
    }

    /// The most copies of `step` that are worth one exchange.
    pub fn steps_to_fuse(&self, step: &Plan) -> usize {
        let mut sweeps = step.sweeps();
        let (Some(sweep), None) = (sweeps.next(), sweeps.next()) else { return 1 };
        let extent = Stencils::new(sweep, self.layout).infer(&Site::remote([1; 3])).extent();
        let steps = |axis| self.parts[0].length(axis) / THINNESS / (extent.length(axis) / 2).max(1);
        let fewest = (0..3).filter(|&axis| self.layout.cut[axis]).map(steps).min();
        fewest.map_or(usize::MAX, |steps| steps.max(1) as usize)
    }

    fn part(&self) -> Area {
        self.parts[self.ranks.rank()]
    }
}

impl SplitProgram {
    pub fn new(graph: &Graph, split: &Arc<Split>, shop: &mut Workshop) -> Result<Self, Error> {
        let plan = shop.target.plan(graph);
        split.ranks.require_same("their equations", graph)?;
        let phase = |phase: &bingata_compiler::Phase| {
            let (work, operands) = cutter::scalar_work(&plan.graph, &phase.scalars);
            let scalars = (Program::new(&work, &split.grid, shop)?, operands);
            let share = phase.sweep.as_ref().map(|it| Share::new(it, &plan.graph, split, shop));
            Ok(Phase { scalars, share: share.transpose()? })
        };
        let phases: Vec<_> = plan.phases.iter().map(phase).collect::<Result<_, Error>>()?;
        let shares = phases.iter().flat_map(|phase| &phase.share).map(Share::scratch_bytes);
        let kept = plan.most_kept_bytes(|elem| taken_by(split.part().cells() * elem.bytes()));
        let scratch_bytes = split.ranks.greatest((kept + shares.max().unwrap_or(0)) as u64)?;
        Ok(SplitProgram {
            plan,
            phases,
            scratch_bytes: scratch_bytes as usize,
            split: split.clone(),
        })
    }

    fn run(&mut self, inputs: &[Data]) -> Result<Vec<Data>, Error> {
        let graph = &self.plan.graph;
        let input =
            |id| if let Op::Input(at, _) = graph[id].op { Some(inputs[at].clone()) } else { None };
        let mut values: Vec<_> = graph.ids().map(input).collect();
        for (planned, Phase { scalars: (work, operands), share }) in
            self.plan.phases.iter().zip(&mut self.phases)
        {
            let found =
                work.call(&Vec::from_iter(operands.iter().map(|&id| value(&values, id).clone())))?;
            planned.scalars.iter().zip(found).for_each(|(id, it)| values[id.index()] = Some(it));
            share.iter_mut().try_for_each(|share| share.run(&self.split, &mut values))?;
            planned.released.iter().for_each(|id| values[id.index()] = None);
        }
        Ok(graph.outputs.iter().map(|&id| value(&values, id).clone()).collect())
    }

    fn shares(&self) -> impl Iterator<Item = &Share> {
        self.phases.iter().flat_map(|phase| &phase.share)
    }
}

fn value(values: &Values, id: NodeId) -> &Data {
    values[id.index()].as_ref().expect("a node is computed before it is read")
}

fn set_scalar(values: &mut Values, id: NodeId, number: f64) {
    values[id.index()] = Some(Datum::Scalar(number));
}

impl Executable for SplitProgram {
    fn call(&mut self, inputs: &[Data]) -> Result<Vec<Data>, Error> {
        let outputs = self.run(inputs);
        self.split.ranks.watch(outputs)
    }

    fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }

    fn explain(&self) -> String {
        let mut text = self.plan.explain(|_, _| None);
        for (number, share) in (1..).zip(self.shares()) {
            let _ = writeln!(text, "sweep {number}: {share}");
        }
        text
    }

    fn source(&self) -> String {
        self.shares().map(Share::source).collect()
    }
}
