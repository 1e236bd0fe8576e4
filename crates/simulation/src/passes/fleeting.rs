//! Finds the fields that could lose a NaN or an infinity before anyone looks.
//!
//! Most steps hand one on for ever, as `u + dt * rate` does, so a look now and then finds it.
//! Others, like `if(u > 0, u, 0)` or `1 / u`, can turn it into a plausible number. Below, "NaN"
//! stands for both.

use std::collections::VecDeque;

use bingata_machine::{Axis, Binary, Graph, NodeId, Op, Reach, Space, Unary};

use super::depend::{dependents, spread};
use crate::program::{Piece, Program, Role, Slot};

/// The most paths to follow through one node. The shortest come first.
const PATHS: usize = 16;

/// Picks some of a node's operands.
type Operands = fn(&Graph, NodeId) -> Vec<NodeId>;

/// The fields that a step may put a NaN in, and the next leave no trace of it.
pub fn fleeting(program: &Program) -> Vec<Slot> {
    let steps = || [&program.advance].into_iter().chain(&program.careful);
    let shown: Vec<_> = steps().map(|step| reaching_suspects(program, step, spoilers)).collect();
    let varies = dependents(&program.advance.graph, &program.slots.varying());
    let is_fleeting = |&(slot, id): &(Slot, NodeId)| {
        let stays =
            || program.careful.is_none() && stays(&program.advance.graph, &varies, slot, id);
        !(shown.iter().all(|regions| cover_box(&regions[slot])) || stays())
    };
    let suspects = steps().flat_map(|step| suspects(program, step));
    let mut slots: Vec<_> = suspects.filter(is_fleeting).map(|it| it.0).collect();
    slots.sort_unstable();
    slots.dedup();
    slots
}

/// Whether a step reads every cell of these fields. If not, fused steps may never compute it.
pub fn are_read(program: &Program, fields: &[Slot]) -> bool {
    let read = reaching_suspects(program, &program.advance, computed);
    fields.iter().all(|&slot| cover_box(&read[slot]) && !spreads_a_scalar(&program.advance))
}

/// If so, the next of several fused steps works on the scalar, and that field is never made.
fn spreads_a_scalar(Piece { graph, .. }: &Piece) -> bool {
    graph.outputs.iter().any(|&id| matches!(graph[id].op, Op::Broadcast(_)))
}

fn reaching_suspects(program: &Program, step: &Piece, follow: Operands) -> Vec<Vec<Reach>> {
    let roots = suspects(program, step).into_iter().map(|(_, id)| (id, Reach::BOX));
    regions(&step.graph, step.graph.space, roots, follow)
}

/// The fields that `step` may be the first to put a NaN in, with their nodes.
fn suspects(program: &Program, Piece { graph, targets, .. }: &Piece) -> Vec<(Slot, NodeId)> {
    let is_state = |slot| program.slots.roles[slot] == Role::State;
    let is_clean = spread(graph, |op| match op {
        Op::Const(_, bits) => f64::from_bits(bits).is_finite(),
        Op::Input(position, _) => is_state(Slot(position)),
        Op::Compare(..) | Op::Unary(Unary::Not, _) | Op::Binary(Binary::And | Binary::Or, ..) => {
            true
        }
        Op::Broadcast(a) | Op::Cast(_, a) | Op::Shift(a, _) => a,
        Op::Select(_, a, b) => a && b,
        _ => false,
    });
    let outputs = targets.iter().copied().zip(graph.outputs.iter().copied());
    outputs.filter(|&(slot, id)| is_state(slot) && !is_clean[id.index()]).collect()
}

/// Whether a NaN stays in its own cell of `slot`, whose next value `id` may be like
/// `if(wall, 0, u + ...)`: it cannot have arisen in a wall that never moves.
fn stays(graph: &Graph, varies: &[bool], slot: Slot, mut id: NodeId) -> bool {
    let (space, mut region) = (Space { periodic: [false; 3], ..graph.space }, Reach::BOX);
    let is_wall = |mask: NodeId, value| {
        !varies[mask.index()] && graph.constant(value).is_some_and(f64::is_finite)
    };
    loop {
        (id, region) = match graph[id].op {
            Op::Shift(a, offset) => (a, region.moved(offset, space)),
            Op::Select(mask, a, b) if is_wall(mask, a) => (b, region),
            Op::Select(mask, a, b) if is_wall(mask, b) => (a, region),
            _ => {
                return regions(graph, space, [(id, region)], spoilers)[slot].contains(&Reach::BOX);
            }
        };
    }
}

/// For each input, regions from which the operands to `follow` lead into that of one of the `roots`.
fn regions(
    graph: &Graph,
    space: Space,
    roots: impl IntoIterator<Item = (NodeId, Reach)>,
    follow: Operands,
) -> Vec<Vec<Reach>> {
    let mut of_nodes = vec![Vec::new(); graph.nodes.len()];
    let mut of_inputs = vec![Vec::new(); graph.inputs.len()];
    let mut pending = VecDeque::from_iter(roots);
    while let Some((id, mut region)) = pending.pop_front() {
        let known = &mut of_nodes[id.index()];
        if known.len() == PATHS || known.contains(&region) {
            continue;
        }
        known.push(region);
        match graph[id].op {
            Op::Input(position, _) => of_inputs[position].push(region),
            Op::Shift(_, offset) => region = region.moved(offset, space),
            Op::Extend(_, axis, _) => region.0[axis] = region.0[axis].map(|cells| cells.min(0)),
            _ => {}
        }
        pending.extend(follow(graph, id).into_iter().map(|operand| (operand, region)));
    }
    of_inputs
}

/// The operands that make a node NaN wherever they are.
fn spoilers(graph: &Graph, id: NodeId) -> Vec<NodeId> {
    match graph[id].op {
        _ if !graph[id].ty.elem.is_real() => vec![],
        Op::Unary(Unary::Exp | Unary::Atan | Unary::Tanh, _) => vec![],
        Op::Unary(_, a) | Op::Binary(Binary::Div, a, _) => vec![a],
        Op::Binary(Binary::Add | Binary::Sub | Binary::Mul, a, b) => vec![a, b],
        Op::MulAdd(a, b, c) => vec![a, b, c],
        Op::Shift(a, _) | Op::Extend(a, ..) | Op::Cast(_, a) => vec![a],
        Op::Hold(a) | Op::Ruled { value: a, .. } => vec![a],
        Op::Select(_, a, b) if graph.constant(b).is_some_and(f64::is_nan) => vec![a],
        _ => vec![],
    }
}

/// The operands that are computed wherever a node is.
fn computed(graph: &Graph, id: NodeId) -> Vec<NodeId> {
    let is_input = |id: NodeId| matches!(graph[id].op, Op::Input(..));
    match graph[id].op {
        // A C compiler may mask the last operation of a branch, which for an input is the last step's.
        Op::Select(mask, a, b) => [mask, a, b].into_iter().filter(|&it| !is_input(it)).collect(),
        Op::Shift(a, _) | Op::Extend(a, ..) | Op::Ruled { value: a, .. } => vec![a],
        ref op if op.is_pointwise() => op.operands().to_vec(),
        _ => vec![],
    }
}

/// Whether one region is the whole box, or two lack just its opposite faces, as those of `u[x-1]`
/// and `u[x+1]` do.
fn cover_box(regions: &[Reach]) -> bool {
    let all_but = |axis: Axis, side: usize| {
        regions.iter().any(|&Reach(mut margins)| {
            margins[axis][side] += 1;
            margins.as_flattened().iter().all(|&cells| cells >= 0)
        })
    };
    Axis::ALL.into_iter().any(|axis| all_but(axis, 0) && all_but(axis, 1))
}
