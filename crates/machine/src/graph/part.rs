//! The part of a graph that some nodes need.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Graph, NodeId};
use crate::Op;

impl Graph {
    /// The graph with these nodes as its outputs, and without the nodes that they do not need.
    pub fn with_outputs(&self, outputs: &[NodeId]) -> Graph {
        let mut live = vec![false; self.nodes.len()];
        outputs.iter().for_each(|id| live[id.index()] = true);
        for id in self.ids().rev() {
            if live[id.index()] {
                self[id].op.map(|operand| live[operand.index()] = true);
            }
        }
        let mut graph = Graph { inputs: self.inputs.clone(), ..Graph::empty(self.space) };
        let mut moved = vec![NodeId(0); self.nodes.len()];
        for id in self.ids().filter(|id| live[id.index()]) {
            moved[id.index()] = graph.push(self[id].op.map(|operand| moved[operand.index()]));
        }
        graph.outputs = outputs.iter().map(|id| moved[id.index()]).collect();
        let labels = self.labels.iter().filter(|(id, _)| live[id.index()]);
        graph.labels = labels.map(|(id, label)| (moved[id.index()], label.clone())).collect();
        graph
    }

    /// Like [`Self::with_outputs`], but without the inputs that they do not need either, and in a
    /// time that depends on that part alone. It also gives the position that each input had.
    pub fn part(&self, outputs: &[NodeId]) -> (Graph, Vec<usize>) {
        let (mut live, mut pending) = (BTreeSet::new(), outputs.to_vec());
        while let Some(id) = pending.pop() {
            if live.insert(id) {
                pending.extend(self[id].op.operands());
            }
        }
        let live = Vec::from_iter(live);
        let moved = |id| NodeId(live.partition_point(|&earlier| earlier < id) as u32);
        let (mut graph, mut positions) = (Graph::empty(self.space), Vec::new());
        for &id in &live {
            let new = graph.push(match self[id].op {
                Op::Input(position, ty) => {
                    positions.push(position);
                    Op::Input(positions.len() - 1, ty)
                }
                ref op => op.map(moved),
            });
            graph.labels.extend(self.labels.get(&id).map(|label| (new, label.clone())));
        }
        graph.inputs = Arc::new(positions.iter().map(|&at| self.inputs[at].clone()).collect());
        graph.outputs = outputs.iter().copied().map(moved).collect();
        (graph, positions)
    }
}
