//! Store or recompute, as a minimum cut.
//!
//! Each value becomes two vertices, *made* and *had*. Those on the sink's side of the cut are true.
//! Making a value costs its operation and requires having its operands. Having one without making
//! it costs a load. The cheapest consistent assignment is then a minimum cut.
//!
//! The flow that finds it moves in waves, from the vertices furthest from the sink to the nearest.
//! Augmenting paths would walk a long sum once for each of its terms.

use bingata_machine::NodeId;
use rustc_hash::FxHashMap;

/// The ways to come by one value. At least one must be possible.
pub struct Offer {
    pub node: NodeId,
    pub operands: Vec<NodeId>,
    pub compute: Option<u32>,
    pub load: Option<u32>,
}

/// The values that are loaded in the cheapest way to have all of `wanted`.
pub fn cheapest_loads(offers: &[Offer], wanted: &[NodeId]) -> Vec<NodeId> {
    let position: FxHashMap<_, _> = offers.iter().enumerate().map(|(i, o)| (o.node, i)).collect();
    let (made, had) = (|i: usize| 1 + 2 * i, |i: usize| 2 + 2 * i);
    let mut network = Network::new(made(offers.len()));
    for (i, offer) in offers.iter().enumerate() {
        let Some(compute) = offer.compute else {
            network.excess[had(i)] = offer.load.expect("it can be loaded, if not computed").into();
            continue;
        };
        network.excess[made(i)] = compute.into();
        network.connect(made(i), had(i), offer.load);
        for operand in &offer.operands {
            network.connect(had(position[operand]), made(i), None);
        }
    }
    wanted.iter().for_each(|node| network.connect(had(position[node]), SINK, None));
    let is_true = network.sink_side();
    let is_loaded = |&i: &usize| is_true[had(i)] && !is_true[made(i)];
    (0..offers.len()).filter(is_loaded).map(|i| offers[i].node).collect()
}

const SINK: usize = 0;

/// The distance of a vertex that has no way to the sink.
const CUT_OFF: usize = usize::MAX;

struct Network {
    /// Edge `e ^ 1` is the reverse of edge `e`.
    edges: Vec<Edge>,
    /// The last edge that leaves each vertex.
    last: Vec<Option<usize>>,
    /// What each vertex has had from the source, or from others, and not yet passed on.
    excess: Vec<u64>,
}

#[derive(Clone, Copy)]
struct Edge {
    to: usize,
    room: u64,
    /// The one before it that leaves the same vertex.
    previous: Option<usize>,
}

impl Network {
    fn new(vertices: usize) -> Network {
        Network { edges: Vec::new(), last: vec![None; vertices], excess: vec![0; vertices] }
    }

    /// Adds an edge. One with no capacity given is never cut.
    fn connect(&mut self, from: usize, to: usize, capacity: Option<u32>) {
        for (from, to, room) in [(from, to, capacity.map_or(1 << 60, u64::from)), (to, from, 0)] {
            let previous = self.last[from].replace(self.edges.len());
            self.edges.push(Edge { to, room, previous });
        }
    }

    fn sink_side(&mut self) -> Vec<bool> {
        loop {
            let (distance, nearest_first) = self.distances_to_sink();
            let others = &nearest_first[1..];
            if others.iter().all(|&vertex| self.excess[vertex] == 0) {
                return distance.iter().map(|&distance| distance != CUT_OFF).collect();
            }
            others.iter().rev().for_each(|&vertex| self.push(vertex, &distance));
        }
    }

    /// Each vertex's distance along edges with room, and those that have one, in its order.
    fn distances_to_sink(&self) -> (Vec<usize>, Vec<usize>) {
        let (mut distance, mut reached, mut done) = (vec![CUT_OFF; self.last.len()], vec![SINK], 0);
        distance[SINK] = 0;
        while let Some(&vertex) = reached.get(done) {
            for edge in std::iter::successors(self.last[vertex], |&edge| self.edges[edge].previous)
            {
                let from = self.edges[edge].to;
                if self.edges[edge ^ 1].room > 0 && distance[from] == CUT_OFF {
                    distance[from] = distance[vertex] + 1;
                    reached.push(from);
                }
            }
            done += 1;
        }
        (distance, reached)
    }

    /// Passes on as much of a vertex's excess as nearer ones have room for.
    fn push(&mut self, vertex: usize, distance: &[usize]) {
        let mut next = self.last[vertex];
        while self.excess[vertex] > 0
            && let Some(edge) = next
        {
            let Edge { to, room, previous } = self.edges[edge];
            if distance[to] < distance[vertex] {
                let flow = room.min(self.excess[vertex]);
                self.edges[edge].room -= flow;
                self.edges[edge ^ 1].room += flow;
                self.excess[vertex] -= flow;
                self.excess[to] += flow;
            }
            next = previous;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What it costs to have the last value, if just these are loaded.
    fn cost(offers: &[Offer], is_loaded: impl Fn(NodeId) -> bool) -> Option<u32> {
        let (mut needed, mut total) = (vec![offers.last()?.node], 0);
        for offer in offers.iter().rev() {
            if needed.contains(&offer.node) && is_loaded(offer.node) {
                total += offer.load?;
            } else if needed.contains(&offer.node) {
                total += offer.compute?;
                needed.extend(&offer.operands);
            }
        }
        Some(total)
    }

    #[test]
    fn no_other_choice_of_loads_is_cheaper() {
        let rng = &mut fastrand::Rng::with_seed(0);
        for _ in 0..200 {
            let offer = |i| {
                let is_leaf = i < 2 || rng.u32(..8) == 0;
                let operands = (0..3).filter(|_| !is_leaf).map(|_| NodeId(rng.u32(..i))).collect();
                let compute = (!is_leaf).then(|| rng.u32(..12));
                let load = (is_leaf || rng.bool()).then(|| rng.u32(..30));
                Offer { node: NodeId(i), operands, compute, load }
            };
            let offers = Vec::from_iter((0..9).map(offer));
            let loads = cheapest_loads(&offers, &[NodeId(8)]);
            let all = (0..1 << 9).filter_map(|set| cost(&offers, |id| set >> id.0 & 1 == 1));
            assert_eq!(cost(&offers, |id| loads.contains(&id)), all.min());
        }
    }
}
