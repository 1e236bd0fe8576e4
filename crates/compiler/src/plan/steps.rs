//! Writes out a sweep's buffers and steps, once all is decided.

use std::cmp::Reverse;

use bingata_machine::{Axis, Elem, Ghost, NodeId, Offset, Op, Reduction};
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::Builder;
use super::groups::Kind;
use super::scope::{Role, Scope, places};
use super::sharing::{Shared, roots};
use super::{Buffer, BufferId, Filler, Inst, Purpose, Sink, Stage, Step, Sweep, Temp};

pub fn assemble(scope: &Scope, shared: &[Shared]) -> Sweep {
    let mut depths = FxHashMap::default();
    let stored: FxHashSet<_> = shared.iter().flat_map(|shared| &shared.loads).collect();
    for &id in scope.fields.keys() {
        let chains = scope.operands(id).filter(|a| !stored.contains(a)).map(|a| depths[&a] + 1);
        depths.insert(id, chains.max().unwrap_or(0));
    }
    let mut assembly =
        Assembly { scope, sweep: Sweep::default(), depths, holders: FxHashMap::default() };
    for shared in shared {
        let step = match shared.group.kind {
            Kind::Extending => assembly.extend(shared.group.results[0].0),
            _ => Step::Compute(assembly.stage(shared)),
        };
        assembly.sweep.steps.push(step);
    }
    for &goal in scope.goals.iter().filter(|&&goal| scope.graph[goal].ty.is_field()) {
        let step = Step::Keep(assembly.unshifted(goal));
        assembly.sweep.steps.push(step);
    }
    let sweep = read_while_warm(assembly.sweep);
    verify(&sweep);
    sweep
}

/// A step that read a buffer too early would give wrong numbers, and no other sign.
fn verify(sweep: &Sweep) {
    let mut is_written = vec![false; sweep.buffers.len()];
    for step in &sweep.steps {
        for buffer in step.reads() {
            assert!(is_written[buffer.0], "{} is read before it is written", sweep[buffer].node);
        }
        step.writes().iter().for_each(|buffer| is_written[buffer.0] = true);
    }
}

/// Moves each step that writes no buffer to just after the last one that it waits for.
fn read_while_warm(mut sweep: Sweep) -> Sweep {
    let mut written = vec![0; sweep.buffers.len()];
    let mut placed = Vec::new();
    for (position, step) in sweep.steps.into_iter().enumerate() {
        step.writes().iter().for_each(|buffer| written[buffer.0] = position);
        let after = step.reads().iter().map(|buffer| written[buffer.0]).max();
        placed.push((after.filter(|_| step.writes().is_empty()).unwrap_or(position), step));
    }
    placed.sort_by_key(|&(position, _)| position);
    sweep.steps = placed.into_iter().map(|(_, step)| step).collect();
    sweep
}

struct Assembly<'s> {
    scope: &'s Scope<'s>,
    sweep: Sweep,
    /// The longest chain of operations that leads to each field.
    depths: FxHashMap<NodeId, usize>,
    /// In cell `i` the buffer holds the field at `i + offset`.
    holders: FxHashMap<NodeId, (BufferId, Offset)>,
}

impl Assembly<'_> {
    fn allocate(&mut self, node: NodeId, offset: Offset) -> BufferId {
        let id = BufferId(self.sweep.buffers.len());
        let (elem, reach) =
            (self.scope.graph[node].ty.elem.max(Elem::I32), self.scope.fields[&node].1);
        let has_margin = Axis::ALL.map(|axis| reach.has_margin(axis) || offset.0[axis] != 0);
        self.sweep.buffers.push(Buffer { node, elem, has_margin });
        self.holders.insert(node, (id, offset));
        id
    }

    /// The buffer of a field. Arrays and sources get theirs when they are first read.
    fn holder(&mut self, node: NodeId) -> (BufferId, Offset) {
        if !self.holders.contains_key(&node) {
            let to = self.allocate(node, Offset::ZERO);
            self.sweep.steps.push(match self.scope.role(node) {
                Role::Array => Step::Fetch(to),
                Role::Sources => Step::Inject { to, places: places(self.scope.graph, node) },
                _ => unreachable!("{node} is read before the stage that stores it"),
            });
        }
        self.holders[&node]
    }

    /// The buffer of a field that becomes an array or meets a boundary rule.
    fn unshifted(&mut self, node: NodeId) -> BufferId {
        let (buffer, offset) = self.holder(node);
        assert_eq!(offset, Offset::ZERO, "{node} is held shifted");
        buffer
    }

    fn extend(&mut self, node: NodeId) -> Step {
        let Op::Extend(inside, axis, ghosts) = self.scope.graph[node].op else { unreachable!() };
        let from = self.unshifted(inside);
        let mut filler = |add| match self.scope.role(add) {
            Role::Uniform(scalar) => Filler::Scalar(scalar),
            _ => Filler::Buffer(self.unshifted(add)),
        };
        let ghosts = ghosts.map(|Ghost { copy, add }| Ghost { copy, add: add.map(&mut filler) });
        Step::Extend { from, to: self.allocate(node, Offset::ZERO), axis, ghosts }
    }

    fn stage(&mut self, shared: &Shared) -> Stage {
        let nodes = || shared.group.results.iter().map(|&(id, _)| id).collect();
        let purpose = match &shared.group.kind {
            Kind::Reducing(tests) => Purpose::Reduce { nodes: nodes(), tests: tests.clone() },
            Kind::Picking => Purpose::Pick(nodes()),
            _ => Purpose::Store,
        };
        let mut code = Code::default();
        let mut roots: Vec<_> = roots(self.scope, &shared.group).into_iter().enumerate().collect();
        if matches!(purpose, Purpose::Store) {
            roots.sort_by_key(|&(_, root)| root);
        }
        let (mut stores, mut stored) =
            (Vec::new(), FxHashMap::<usize, (BufferId, Offset)>::default());
        // All are computed before any has its new buffer, since one may be loaded from an old one.
        let temps: Vec<_> = roots.iter().map(|it| self.compute(&mut code, shared, it.1)).collect();
        for ((position, (root, offset)), temp) in roots.into_iter().zip(temps) {
            let sink = match self.scope.graph[shared.group.results[position].0].op {
                Op::Reduce(kind, _) => Sink::Reduce(kind),
                Op::Pick(..) => Sink::Reduce(Reduction::Max),
                // A field and its shifted self need only one buffer.
                _ if let Some(&(buffer, held_at)) = stored.get(&temp)
                    && (held_at, offset) != (Offset::ZERO, Offset::ZERO) =>
                {
                    self.holders.insert(root, (buffer, offset));
                    self.sweep.buffers[buffer.0].has_margin = [true; 3];
                    if offset == Offset::ZERO {
                        self.sweep.buffers[buffer.0].node = root;
                        stored.insert(temp, (buffer, offset));
                    }
                    continue;
                }
                _ => {
                    stores.push(self.allocate(root, offset));
                    stored.insert(temp, self.holders[&root]);
                    Sink::Store(stores.len() - 1, Offset::ZERO)
                }
            };
            code.builder.finish(temp, sink);
        }
        let Code { mut builder, loads, scalars, .. } = code;
        if shared.group.kind == Kind::Floating {
            let by = -builder.body.commonest_offset();
            builder.body.shift(by);
            for (id, _) in &shared.group.results {
                self.holders.entry(*id).and_modify(|(_, offset)| *offset = *offset + by);
            }
        }
        Stage { body: builder.body, loads, stores, scalars, purpose }
    }

    /// Adds what `root` needs, depth first so that few values are alive at once.
    fn compute(&mut self, code: &mut Code, shared: &Shared, root: (NodeId, Offset)) -> usize {
        // Sums that differ only in where they are narrowed to then share a kernel.
        let is_bound = |scalar| match &shared.group.kind {
            Kind::Reducing(tests) => tests.iter().any(|test| test.scalars.contains(&scalar)),
            _ => false,
        };
        let mut pending = vec![root];
        while let Some(&(id, offset)) = pending.last() {
            let (node, role) = (&self.scope.graph[id], self.scope.role(id));
            let is_loaded = shared.loads.contains(&id);
            let at = if let Role::Shift(_, by) = role { offset + by } else { offset };
            // The longest chain first, so that no short one waits in a register meanwhile.
            let missing = self.scope.operands(id).filter(|&a| !code.temps.contains_key(&(a, at)));
            if let Some(operand) =
                missing.min_by_key(|a| Reverse(self.depths[a])).filter(|_| !is_loaded)
            {
                pending.push((operand, at));
                continue;
            }
            pending.pop();
            let inst = match role {
                _ if is_loaded => {
                    let (buffer, held_at) = self.holder(id);
                    Inst::Load(slot(&mut code.loads, buffer), offset - held_at)
                }
                Role::Shift(field, _) => {
                    code.temps.insert((id, offset), code.temps[&(field, at)]);
                    continue;
                }
                Role::Uniform(scalar) => match self.scope.graph.constant(scalar) {
                    Some(value) if !is_bound(scalar) => Inst::Const(value.to_bits()),
                    _ => Inst::Scalar(slot(&mut code.scalars, scalar)),
                },
                Role::Index(axis) => Inst::Index(axis, offset.0[axis]),
                _ => Inst::Op(node.op.map(|operand| code.temps[&(operand, offset)])),
            };
            code.temps.insert((id, offset), code.builder.add(inst, node.ty.elem));
        }
        code.temps[&root]
    }
}

impl Stage {
    /// One stage that does this one's work, and then that of `next`, which only reduces.
    pub(crate) fn followed_by(&self, next: &Stage) -> Stage {
        let (mut loads, mut scalars) = (self.loads.clone(), self.scalars.clone());
        let mut builder = Builder::default();
        self.body.temps.iter().for_each(|temp| _ = builder.intern(temp.inst.clone(), temp.elem));
        let mut moved: Vec<usize> = Vec::new();
        for Temp { inst, elem } in &next.body.temps {
            let inst = match *inst {
                Inst::Load(from, _)
                    if let Some(stored) =
                        self.stores.iter().position(|&to| to == next.loads[from]) =>
                {
                    moved.push(self.body.results[stored].0);
                    continue;
                }
                Inst::Load(from, offset) => Inst::Load(slot(&mut loads, next.loads[from]), offset),
                Inst::Scalar(from) => Inst::Scalar(slot(&mut scalars, next.scalars[from])),
                Inst::Op(ref op) => Inst::Op(op.map(|operand| moved[operand])),
                ref leaf => leaf.clone(),
            };
            moved.push(builder.intern(inst, *elem));
        }
        let reduced = next.body.results.iter().map(|&(temp, sink)| (moved[temp], sink));
        builder.body.results = reduced.chain(self.body.results.iter().copied()).collect();
        let (stores, purpose) = (self.stores.clone(), next.purpose.clone());
        Stage { body: builder.body, loads, stores, scalars, purpose }
    }
}

#[derive(Default)]
struct Code {
    builder: Builder,
    temps: FxHashMap<(NodeId, Offset), usize>,
    loads: Vec<BufferId>,
    scalars: Vec<NodeId>,
}

fn slot<T: PartialEq>(slots: &mut Vec<T>, item: T) -> usize {
    slots.iter().position(|held| *held == item).unwrap_or_else(|| {
        slots.push(item);
        slots.len() - 1
    })
}
