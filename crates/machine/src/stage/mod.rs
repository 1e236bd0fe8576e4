//! The handler that turns operations into a graph.

mod share;
mod simplify;

use std::cell::RefCell;
use std::sync::Arc;

use bingata_effects::handle;

use crate::effects::{AskSameness, Sameness};
use crate::{
    AskSpace, Datum, Graph, HandlerId, Input, Inspect, Label, NodeId, Op, Operate, Space, Value,
};
use share::Builder;

/// The graph of `body`, as a function of `inputs`.
pub fn stage(space: Space, inputs: &[Input], body: impl FnOnce(&[Value]) -> Vec<Value>) -> Graph {
    let stage = Stage::new(space);
    let inputs: Vec<_> = inputs.iter().map(|input| stage.input(input.clone())).collect();
    stage.graph(&stage.run(|| body(&inputs)))
}

/// A graph under construction, for when [`stage`] is too rigid.
///
/// Equal expressions become one node, also across a shift, and constants are folded.
pub struct Stage {
    id: HandlerId,
    builder: RefCell<Builder>,
}

impl Stage {
    /// An empty graph.
    pub fn new(space: Space) -> Stage {
        Stage { id: HandlerId::fresh(), builder: RefCell::new(Builder::new(space)) }
    }

    /// Adds an input. This may be called at any time, also inside [`Self::run`].
    pub fn input(&self, input: Input) -> Value {
        let op = {
            let graph = &mut self.builder.borrow_mut().graph;
            let inputs = Arc::make_mut(&mut graph.inputs);
            inputs.push(input);
            Op::Input(inputs.len() - 1, inputs[inputs.len() - 1].ty)
        };
        self.add(op)
    }

    /// Runs `body`, adding the operations that it performs. Its values stay good for later runs.
    pub fn run<R>(&self, body: impl FnOnce() -> R) -> R {
        let space = self.builder.borrow().graph.space;
        let inspect = |Inspect(value)| {
            let constant = self.builder.borrow().graph.constant(self.node(value));
            constant.filter(|_| !value.ty().is_field()).map(Datum::Scalar)
        };
        let label = |Label(value, name)| {
            if let Some(index) = self.id.owns(value) {
                self.builder.borrow_mut().label(NodeId(index as u32), name);
            }
        };
        let operate = |Operate(op)| self.add(op.map(|value| self.node(value)));
        let body = || handle(label, || handle(inspect, || handle(operate, body)));
        handle(|AskSpace| space, || handle(|AskSameness(value)| self.sameness(value), body))
    }

    /// How many nodes there are so far.
    pub fn nodes(&self) -> usize {
        self.builder.borrow().graph.nodes.len()
    }

    /// The graph that computes `outputs` from all the inputs so far, without dead code.
    pub fn graph(&self, outputs: &[Value]) -> Graph {
        let outputs: Vec<_> = outputs.iter().map(|&value| self.node(value)).collect();
        let graph = self.builder.borrow().graph.with_outputs(&outputs);
        debug_assert_eq!(graph.verify(), Ok(()));
        graph
    }

    fn add(&self, op: Op<NodeId>) -> Value {
        let mut builder = self.builder.borrow_mut();
        let id = builder.add(op);
        self.id.mint(id.index(), builder.graph[id].ty)
    }

    fn sameness(&self, value: Value) -> Option<Sameness> {
        let (graph, id) = (&self.builder.borrow().graph, NodeId(self.id.owns(value)? as u32));
        match (graph.constant(id), &graph[id].op) {
            (Some(constant), _) => Some(Sameness::Constant(constant)),
            (_, &Op::Broadcast(a)) => Some(Sameness::Scalar(self.id.mint(a.index(), graph[a].ty))),
            _ => None,
        }
    }

    fn node(&self, value: Value) -> NodeId {
        NodeId(self.id.resolve(value) as u32)
    }
}
