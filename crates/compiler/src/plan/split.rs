//! Cuts groups that are too long into several.
//!
//! A C compiler's time grows faster than the length of a loop's body, and a long body spills its
//! values anyway.

use std::cmp::Reverse;

use bingata_machine::{NodeId, Offset};
use rustc_hash::{FxHashMap, FxHashSet};

use super::groups::{Group, Kind};
use super::scope::{Role, Scope};
use super::sharing::{roots, visit};
use super::tidy::{holders, is_leaf};
use crate::{Knob, choose};

pub fn split_long_groups(scope: &Scope, groups: Vec<Group>) -> Vec<Group> {
    let longest = choose(Knob::StageLength, 1000).clamp(4, 4000);
    let (mut holders, mut split) = (holders(&groups), Vec::new());
    for (position, mut group) in groups.into_iter().enumerate() {
        if group.kind != Kind::Extending {
            let parts =
                split_off(scope, &mut group, longest, |id| is_leaf(scope, &holders, position, id));
            let held = parts.iter().flat_map(|part| &part.results);
            holders.extend(held.map(|&(id, offset)| (id, (position, offset))));
            split.extend(parts);
        }
        split.extend((!group.results.is_empty()).then_some(group));
    }
    split
}

/// Takes from `group` all its parts but the last.
fn split_off(
    scope: &Scope,
    group: &mut Group,
    longest: usize,
    is_leaf: impl Fn(NodeId) -> bool,
) -> Vec<Group> {
    let roots = roots(scope, group);
    let offsets = visit(scope, &roots, &is_leaf);
    let is_made = |id| scope.role(id) == Role::Pointwise && !is_leaf(id);
    let order = depth_first(scope, roots.iter().map(|&(id, _)| id), is_made);
    let length: usize = order.iter().map(|id| offsets[id].len()).sum();
    let count = length.div_ceil(longest);
    if count <= 1 {
        return vec![];
    }
    let cut = |order: Vec<NodeId>| {
        let (mut part_of, mut done) = (FxHashMap::default(), 0);
        for id in &order {
            part_of.insert(*id, done * count / length);
            done += offsets[id].len();
        }
        let read = |id| scope.operands(id).map(|read| unshifted(scope, read));
        let crosses = |id, read| part_of.get(&read).is_some_and(|&part| part != part_of[&id]);
        let crossings =
            order.iter().flat_map(|&id| read(id).filter(move |&read| crosses(id, read)));
        (FxHashSet::from_iter(crossings).len(), order, part_of)
    };
    let cuts = [cut(order.clone()), cut(abreast(scope, order))].into_iter();
    let (_, order, part_of) = cuts.min_by_key(|(handed_on, ..)| *handed_on).expect("there are two");
    let early = |id: NodeId| part_of.get(&id).copied().filter(|&part| part < count - 1);

    let mut parts =
        Vec::from_iter((1..count).map(|_| Group { kind: Kind::Floating, results: vec![] }));
    let mut stored = FxHashSet::default();
    for (id, offset) in group.results.extract_if(.., |(id, _)| early(*id).is_some()) {
        let part = &mut parts[part_of[&id]];
        part.kind = group.kind.clone();
        part.results.push((id, offset));
        stored.insert(id);
    }
    let reads = order.iter().flat_map(|&id| scope.operands(id).map(move |read| (read, Some(id))));
    for (read, reader) in reads.chain(roots.iter().map(|&(id, _)| (id, None))) {
        let read = unshifted(scope, read);
        if let Some(part) = early(read).filter(|&part| reader.is_none_or(|id| part_of[&id] != part))
            && stored.insert(read)
        {
            let offset: Offset = *offsets[&read].first().expect("it is read");
            parts[part].results.push((read, offset));
        }
    }
    parts.retain(|part| !part.results.is_empty());
    parts
}

/// The fields made for `roots`, each just after its operands, so that few are alive at any cut.
fn depth_first(
    scope: &Scope,
    roots: impl Iterator<Item = NodeId>,
    is_made: impl Fn(NodeId) -> bool,
) -> Vec<NodeId> {
    let mut pending = Vec::from_iter(roots.map(|id| (unshifted(scope, id), false)));
    pending.sort_unstable_by(|a, b| b.cmp(a));
    let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some((id, has_operands)) = pending.pop() {
        if has_operands {
            order.push(id);
        } else if is_made(id) && seen.insert(id) {
            pending.push((id, true));
            let start = pending.len();
            pending.extend(scope.operands(id).map(|operand| (unshifted(scope, operand), false)));
            pending[start..].sort_unstable_by(|a, b| b.cmp(a));
        }
    }
    order
}

/// The same fields with all chains advancing together. An adjoint has several long sums that share
/// their terms, and depth first the earliest would leave every term to be stored for the others.
fn abreast(scope: &Scope, mut order: Vec<NodeId>) -> Vec<NodeId> {
    let mut still_to_go = FxHashMap::<NodeId, usize>::default();
    for &id in order.iter().rev() {
        let after = *still_to_go.entry(id).or_default() + 1;
        for operand in scope.operands(id) {
            let known = still_to_go.entry(unshifted(scope, operand)).or_default();
            *known = after.max(*known);
        }
    }
    order.sort_by_key(|id| Reverse(still_to_go[id]));
    order
}

fn unshifted(scope: &Scope, id: NodeId) -> NodeId {
    if let Role::Shift(field, _) = scope.role(id) { field } else { id }
}
