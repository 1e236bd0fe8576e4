//! A sweep as kernels see it: stages, and where each buffer that they read comes from.
//!
//! Only stages take turns. An array or a boundary rule is looked up by whoever reads it.

use bingata_machine::{Axis, Ghost, Graph, NodeId, Offset, Reach, Space};

use super::centre::{self, Moves};
use super::costs::Effort;
use crate::rows::arrange;
use crate::{Body, Buffer, BufferId, Filler, Inst, Purpose, Sink, Stage, Step, Sweep, Temp};

/// Kernels see every grid as planes of rows of cells, and march from plane to plane.
pub const PLANES: usize = 2;

pub struct Flow {
    pub space: Space,
    pub buffers: Vec<Route>,
    /// Writers before readers.
    pub stages: Vec<Stage>,
    pub efforts: Vec<Effort>,
}

/// Where a buffer comes from and goes to.
pub struct Route {
    pub buffer: Buffer,
    pub origin: Origin,
    /// How far outside the box it is read.
    pub reach: Reach,
    /// Whether its box becomes an array that outlives the sweep.
    pub is_kept: bool,
    /// The last stage that reads it, directly or through boundary rules.
    pub last_reader: usize,
}

#[derive(Clone)]
pub enum Origin {
    Array,
    Sources(Vec<NodeId>),
    Rule(Rule),
    Stage(usize),
}

#[derive(Clone, Copy)]
pub struct Rule {
    pub from: BufferId,
    pub axis: Axis,
    pub ghosts: [Ghost<Filler>; 2],
}

impl Rule {
    /// The buffers that its ghosts add.
    pub fn addends(self) -> impl Iterator<Item = BufferId> {
        self.ghosts.into_iter().filter_map(|ghost| match ghost.add {
            Some(Filler::Buffer(add)) => Some(add),
            _ => None,
        })
    }

    pub fn reads(self) -> impl Iterator<Item = BufferId> {
        self.addends().chain([self.from])
    }
}

impl std::ops::Index<BufferId> for Flow {
    type Output = Route;
    fn index(&self, id: BufferId) -> &Route {
        &self.buffers[id.0]
    }
}

impl Flow {
    pub fn new(sweep: &Sweep, graph: &Graph, moves: &mut Moves) -> Flow {
        let space = graph.space;
        let buffers = sweep.buffers.iter().copied().map(Route::new).collect();
        let mut flow = Flow { space, buffers, stages: vec![], efforts: vec![] };
        for step in &sweep.steps {
            match *step {
                Step::Fetch(_) => {}
                Step::Inject { to, ref places } => {
                    flow.buffers[to.0].origin = Origin::Sources(places.clone())
                }
                Step::Extend { from, to, axis, ghosts } => {
                    flow.buffers[to.0].origin = Origin::Rule(Rule { from, axis, ghosts })
                }
                Step::Compute(ref stage) => flow.add(stage.clone()),
                Step::Keep(from) => flow.keep(from),
            }
        }
        centre::stages(&mut flow, graph, moves);
        flow.trace_reads();
        flow
    }

    /// The buffer and the offset, in cells, rows and planes, of each load of a stage.
    pub fn loads(&self, stage: usize) -> impl Iterator<Item = (BufferId, [i32; 3])> {
        let Stage { body, loads, .. } = &self.stages[stage];
        body.loads().map(|(slot, offset)| (loads[slot], arrange(offset.0, self.space.dims)))
    }

    /// Whether a stage is run on single cells, after the kernel that it lies in.
    pub fn picks(&self, stage: usize) -> bool {
        matches!(self.stages[stage].purpose, Purpose::Pick(_))
    }

    fn add(&mut self, stage: Stage) {
        for to in &stage.stores {
            self.buffers[to.0].origin = Origin::Stage(self.stages.len());
        }
        self.efforts.push(Effort::of(&stage.body));
        self.stages.push(stage);
    }

    /// Only a stage writes an array, so anything else is copied by one.
    fn keep(&mut self, from: BufferId) {
        if let Origin::Stage(_) = self[from].origin {
            return self.buffers[from.0].is_kept = true;
        }
        let (buffer, to) = (self[from].buffer, BufferId(self.buffers.len()));
        self.buffers.push(Route { is_kept: true, ..Route::new(buffer) });
        let body = Body {
            temps: vec![Temp { inst: Inst::Load(0, Offset::ZERO), elem: buffer.elem }],
            results: vec![(0, Sink::Store(0, Offset::ZERO))],
        };
        let (loads, stores) = (vec![from], vec![to]);
        self.add(Stage { body, loads, stores, scalars: vec![], purpose: Purpose::Store });
    }

    fn trace_reads(&mut self) {
        for reader in (0..self.stages.len()).rev() {
            let stage = &self.stages[reader];
            let own = stage.stores.iter().map(|&to| self[to].reach).fold(Reach::BOX, Reach::union);
            let read = |(slot, offset)| (stage.loads[slot], own.shifted(offset, self.space));
            let mut pending: Vec<_> = stage.body.loads().map(read).collect();
            // A pick reads arrays, whichever kernel it follows.
            let reader = if self.picks(reader) { usize::MAX } else { reader };
            while let Some((buffer, reach)) = pending.pop() {
                let route = &mut self.buffers[buffer.0];
                let before = (route.reach, route.last_reader);
                route.reach = route.reach.union(reach);
                route.last_reader = route.last_reader.max(reader);
                if let Origin::Rule(rule) = route.origin
                    && before != (route.reach, route.last_reader)
                {
                    pending.push((rule.from, route.reach.without(rule.axis)));
                    pending.extend(rule.addends().map(|add| (add, route.reach)));
                }
            }
        }
    }
}

impl Route {
    fn new(buffer: Buffer) -> Route {
        Route { buffer, origin: Origin::Array, reach: Reach::BOX, is_kept: false, last_reader: 0 }
    }

    /// Whether a kernel whose stages end at `end` writes it to scratch memory for later ones.
    pub fn needs_scratch(&self, end: usize) -> bool {
        self.last_reader >= end && !(self.is_kept && self.reach == Reach::BOX)
    }
}
