//! The dataflow graph that staging builds.

mod part;
mod print;
mod reach;
mod trim;
mod verify;

use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::Arc;

use bingata_effects::try_perform;

pub use reach::Reach;
pub(crate) use reach::demand;
pub use verify::Invalid;

use crate::{Label, Op, Space, Type, Value, operate, stage};

/// A pure function from inputs to outputs, as operations in an order that they can run in.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph {
    /// The space that it was staged in.
    pub space: Space,
    /// Its arguments, used or not. The graphs that are cut from it share them.
    pub inputs: Arc<Vec<Input>>,
    /// The operations. Operands come before their users.
    pub nodes: Vec<Node>,
    /// Its results.
    pub outputs: Vec<NodeId>,
    /// The user's names for some nodes.
    pub labels: BTreeMap<NodeId, String>,
}

/// An argument of a graph.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// The user's name for it, for messages only.
    pub name: String,
    /// Its type.
    pub ty: Type,
}

impl Input {
    /// An argument called `name`.
    pub fn new(name: impl Into<String>, ty: Type) -> Input {
        Input { name: name.into(), ty }
    }
}

/// One operation of a graph.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// What it does.
    pub op: Op<NodeId>,
    /// The type of its result.
    pub ty: Type,
}

/// The position of a node in its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

impl NodeId {
    /// The position, for indexing a table that has an entry for each node.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;
    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl Graph {
    pub(crate) fn empty(space: Space) -> Graph {
        Graph {
            space,
            inputs: Arc::default(),
            nodes: vec![],
            outputs: vec![],
            labels: BTreeMap::new(),
        }
    }

    pub(crate) fn push(&mut self, op: Op<NodeId>) -> NodeId {
        let ty = op.result_type(|id| self[id].ty);
        self.nodes.push(Node { op, ty });
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// Every node's position, operands first.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// The value of a node that is a constant scalar, or the broadcast of one.
    pub fn constant(&self, id: NodeId) -> Option<f64> {
        match self[id].op {
            Op::Const(_, bits) => Some(f64::from_bits(bits)),
            Op::Broadcast(scalar) => self.constant(scalar),
            _ => None,
        }
    }

    /// Performs the graph's operations again, under the handlers now in scope.
    ///
    /// This is how a graph is inlined, differentiated or otherwise transformed.
    pub fn perform(&self, inputs: &[Value]) -> Vec<Value> {
        self.perform_with(inputs, |_, op, _| operate(op))
    }

    /// Like [`Self::perform`], with `clause` giving the value of each node that is not an input.
    /// It gets the node, its operation on the new operands, and the values of all earlier nodes.
    pub fn perform_with(
        &self,
        inputs: &[Value],
        mut clause: impl FnMut(NodeId, Op<Value>, &[Value]) -> Value,
    ) -> Vec<Value> {
        let types = inputs.iter().map(|value| value.ty());
        assert!(types.eq(self.inputs.iter().map(|input| input.ty)), "the inputs have other types");
        let mut values: Vec<Value> = Vec::with_capacity(self.nodes.len());
        for id in self.ids() {
            let value = match self[id].op.map(|operand| values[operand.index()]) {
                Op::Input(position, _) => inputs[position],
                op => clause(id, op, &values),
            };
            if let Some(label) = self.labels.get(&id) {
                let _ = try_perform(Label(value, label.clone()));
            }
            values.push(value);
        }
        self.outputs.iter().map(|id| values[id.index()]).collect()
    }

    /// The graph that [`Self::perform_with`] stages: the frame of a rewriting pass.
    pub fn rewrite(&self, clause: impl FnMut(NodeId, Op<Value>, &[Value]) -> Value) -> Graph {
        stage(self.space, &self.inputs, |inputs| self.perform_with(inputs, clause))
    }

    /// For each node, whether it is a [sum of sources](Op::count_sources).
    pub fn sums_of_sources(&self) -> Vec<bool> {
        let mut counts: Vec<usize> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            counts.push(node.op.map(|id| counts[id.index()]).count_sources());
        }
        counts.into_iter().map(|count| count > 0).collect()
    }

    /// For each input, whether any node reads it.
    pub fn used_inputs(&self) -> Vec<bool> {
        let mut used = vec![false; self.inputs.len()];
        for node in &self.nodes {
            if let Op::Input(position, _) = node.op {
                used[position] = true;
            }
        }
        used
    }
}
