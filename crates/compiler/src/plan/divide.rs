//! Divides a sweep that is too long and too deep for any cache.
//!
//! A buffer lives from its writer to its last reader, so the adjoint of a Runge-Kutta step holds
//! hundreds of them over a dozen planes, with margins as wide. Keeping a few arrays between the
//! method's stages costs far less. The min-cut finds which; this only tries where to look.

use bingata_machine::{Axis, NodeId};
use rustc_hash::FxHashMap;

use super::phases::{Goals, keep_cost, worth_keeping};
use super::scope::{Role, Scope};
use crate::{Knob, choose, cost};

/// How many places are tried for one division.
const TRIALS: usize = 8;

/// The goals of sweeps that, run in order, reach those of `scope` at the least cost.
pub fn divide(scope: Scope) -> Vec<Goals> {
    let room = choose(Knob::SweepSize, [5_000_000, 500_000, 50_000][scope.graph.space.dims - 1]);
    let depths = depths(&scope);
    let whole = Burden::of(&scope, &depths, room);
    if whole.crowding < f64::from(4 * keep_cost()) {
        return vec![scope.goals.into_iter().collect()];
    }
    let step = (whole.depth as usize).div_ceil(TRIALS).max(1);
    let trials = (1..whole.depth).rev().step_by(step).filter_map(|most| {
        let halves = halves(&scope, |id| depths[&id] <= most)?;
        let burden = |half: &Scope| Burden::of(half, &self::depths(half), room).total();
        Some((halves.iter().map(burden).sum::<f64>(), halves))
    });
    match trials.min_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((total, halves)) if total < whole.total() => {
            halves.into_iter().flat_map(divide).collect()
        }
        _ => vec![scope.goals.into_iter().collect()],
    }
}

/// Two sweeps that do the work of one, of which the first computes only `shallow` fields.
fn halves<'g>(scope: &Scope<'g>, is_shallow: impl Fn(NodeId) -> bool) -> Option<[Scope<'g>; 2]> {
    let goals = scope.goals.iter().copied().zip(scope.roots());
    let (early, late): (Vec<_>, Vec<_>) = goals.partition(|&(_, root)| is_shallow(root));
    let [mut early, late] = [early, late].map(|it| Goals::from_iter(it.into_iter().map(|g| g.0)));
    early.extend(worth_keeping(&scope.part(&late, &early), is_shallow));
    (!early.is_empty()).then(|| [scope.part(&early, &Goals::new()), scope.part(&late, &early)])
}

/// What a sweep costs for one cell.
struct Burden {
    /// Its arithmetic and its arrays.
    plain: f64,
    /// What margins and cache misses add. Its buffers go by its work, and their planes by its depth.
    crowding: f64,
    depth: i32,
}

impl Burden {
    /// At a work times depth of `room`, the work takes twice as long.
    fn of(scope: &Scope, depths: &FxHashMap<NodeId, i32>, room: usize) -> Burden {
        let (mut work, mut arrays) = (0.0, 0.0);
        for (&id, &(role, _)) in &scope.fields {
            match role {
                Role::Pointwise => {
                    work += f64::from(cost::of(&scope.graph[id].op, scope.graph[id].ty.elem))
                }
                Role::Array => arrays += 1.0 / 3.0,
                _ => {}
            }
        }
        arrays += scope.goals.iter().filter(|&&id| scope.graph[id].ty.is_field()).count() as f64;
        let depth = depths.values().copied().max().unwrap_or(0);
        let crowding = work * work * f64::from(depth) / room.max(1) as f64;
        Burden { plain: work + arrays * f64::from(keep_cost()), crowding, depth }
    }

    fn total(&self) -> f64 {
        self.plain + self.crowding
    }
}

/// For each field, the width of the stencil by which it depends on arrays, along the widest axis.
fn depths(scope: &Scope) -> FxHashMap<NodeId, i32> {
    let mut stencils: FxHashMap<NodeId, Option<[[i32; 2]; 3]>> = FxHashMap::default();
    let hull = |a: [[i32; 2]; 3], b: [[i32; 2]; 3]| {
        Axis::ALL.map(|axis| [a[axis][0].min(b[axis][0]), a[axis][1].max(b[axis][1])])
    };
    for (&id, &(role, _)) in &scope.fields {
        let stencil = match role {
            Role::Array | Role::Sources => Some([[0; 2]; 3]),
            Role::Shift(field, by) => stencils[&field]
                .map(|it| Axis::ALL.map(|axis| it[axis].map(|end| end.saturating_add(by.0[axis])))),
            _ => scope.operands(id).filter_map(|operand| stencils[&operand]).reduce(hull),
        };
        stencils.insert(id, stencil);
    }
    let width = |stencil: Option<[[i32; 2]; 3]>| {
        stencil
            .into_iter()
            .flatten()
            .map(|[least, most]| most.saturating_sub(least))
            .max()
            .unwrap_or(0)
    };
    stencils.into_iter().map(|(id, stencil)| (id, width(stencil))).collect()
}
