//! A compiled graph: its scalars are worked out here, between the sweeps.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bingata_compiler::{Plan, Step, counted, rows};
use bingata_machine::{Datum, NodeId, Op, scalar_value};

use super::area::ROWS;
use super::kernels::{Kernels, bodies, widest};
use super::memory::Field;
use super::share::Share;
use super::{Machine, alarm};
use crate::{Data, Error, Executable, Stored};

pub struct Program {
    plan: Plan,
    /// One for each sweep.
    shares: Vec<Share>,
    /// The most that any rank needs, so that all plan alike.
    scratch_bytes: usize,
    /// Each input that is read, and its node.
    inputs: Vec<(usize, NodeId)>,
    /// For each node, its number or its array.
    scalars: Vec<f64>,
    arrays: Vec<Option<Stored>>,
    scalars_in_fields: Vec<NodeId>,
    addresses: Vec<usize>,
    machine: Arc<Machine>,
    _kernels: Arc<Kernels>,
}

impl Program {
    pub fn new(
        mut plan: Plan,
        kernels: Arc<Kernels>,
        machine: Arc<Machine>,
    ) -> Result<Program, Error> {
        let (graph, widest) = (&plan.graph, widest(&plan));
        let shares: Vec<_> = plan
            .sweeps()
            .map(|sweep| Share::new(sweep, graph, widest, &kernels, &machine))
            .collect();
        let input = |id| {
            if let Op::Input(position, _) = graph[id].op { Some((position, id)) } else { None }
        };
        let inputs = graph.ids().filter_map(input).collect();
        // What the grid alone decides is computed now, and never again.
        let (mut scalars, mut is_fixed) =
            (vec![0.0; graph.nodes.len()], vec![false; graph.nodes.len()]);
        for phase in &mut plan.phases {
            phase.scalars.retain(|&id| {
                is_fixed[id.index()] =
                    graph[id].op.operands().iter().all(|operand| is_fixed[operand.index()]);
                let op = graph[id].op.map(|operand| scalars[operand.index()]);
                scalars[id.index()] = scalar_value(&op, graph[id].ty.elem, &machine.grid);
                !is_fixed[id.index()]
            });
        }
        let arrays = vec![None; scalars.len()];
        let scratch_bytes = plan.most_kept_bytes(|elem| machine.pool.bytes(elem))
            + shares.iter().map(Share::scratch_bytes).max().unwrap_or(0);
        Ok(Program {
            scratch_bytes: machine.ranks.greatest(scratch_bytes as u64)? as usize,
            scalars_in_fields: alarm::scalars_in_fields(graph),
            plan,
            shares,
            inputs,
            scalars,
            arrays,
            addresses: vec![],
            machine,
            _kernels: kernels,
        })
    }

    fn run(&mut self, inputs: &[Data]) -> Result<Vec<Data>, Error> {
        let Program { plan: Plan { graph, phases }, scalars, arrays, addresses, machine, .. } =
            self;
        for &(position, id) in &self.inputs {
            match graph[id].ty.is_field() {
                true => arrays[id.index()] = Some(inputs[position].field().clone()),
                false => scalars[id.index()] = inputs[position].scalar(),
            }
        }
        let mut shares = self.shares.iter_mut();
        for phase in phases.iter() {
            for &id in &phase.scalars {
                let op = graph[id].op.map(|operand| scalars[operand.index()]);
                scalars[id.index()] = scalar_value(&op, graph[id].ty.elem, &machine.grid);
            }
            let Some(sweep) = &phase.sweep else { continue };
            addresses.resize(sweep.buffers.len(), 0);
            for step in &sweep.steps {
                let (Step::Fetch(buffer) | Step::Keep(buffer)) = *step else { continue };
                let (array, elem) =
                    (&mut arrays[sweep[buffer].node.index()], graph[sweep[buffer].node].ty.elem);
                if let Step::Keep(_) = step {
                    *array = Some(Stored::new(machine.pool.take(elem)?));
                }
                let field =
                    array.as_ref().expect("an array is written before it is read").get::<Field>();
                assert!(
                    field.is_laid_out_like(&machine.pool, elem),
                    "a field is of another grid or type"
                );
                addresses[buffer.0] = field.start().expose_provenance();
            }
            let share = shares.next().expect("each sweep has one");
            // SAFETY: each array was just checked, and the kept ones are new.
            unsafe { share.run(machine, graph, scalars, (arrays, addresses))? };
            phase.released.iter().for_each(|id| arrays[id.index()] = None);
        }
        let output = |id: &NodeId| match &arrays[id.index()] {
            Some(array) => Datum::Field(array.clone()),
            None => Datum::Scalar(scalars[id.index()]),
        };
        Ok(graph.outputs.iter().map(output).collect())
    }
}

impl Executable for Program {
    fn call(&mut self, inputs: &[Data]) -> Result<Vec<Data>, Error> {
        let outputs = self.run(inputs);
        // The caller alone decides how long its fields live.
        let held = self.inputs.iter().map(|(_, id)| id).chain(&self.plan.graph.outputs);
        held.for_each(|id| self.arrays[id.index()] = None);
        if outputs.is_err() {
            self.arrays.fill(None);
        }
        self.machine.ranks.watch(outputs)
    }

    fn alarm(&self) -> bool {
        self.shares.iter().flat_map(Share::passes).any(|pass| pass.alarm.load(Relaxed))
            || self.scalars_in_fields.iter().any(|id| !self.scalars[id.index()].is_finite())
    }

    fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }

    fn start_profile(&mut self) {
        for pass in self.shares.iter_mut().flat_map(Share::passes_mut) {
            pass.times = Some(pass.sweep.steps.iter().map(|_| AtomicU64::new(0)).collect());
        }
    }

    fn explain(&self) -> String {
        let times =
            self.shares.iter().flat_map(Share::passes).flat_map(|pass| pass.times.iter().flatten());
        let total = times.map(|time| time.load(Relaxed)).sum::<u64>() as f64;
        let mut text = self.plan.explain(|sweep, step| {
            let times = self.shares[sweep].passes().flat_map(|pass| &pass.times);
            let time = times.map(|times| times[step].load(Relaxed)).sum::<u64>() as f64;
            (time > 0.0).then(|| format!("{:.1} ms, {:.1}%", time / 1e6, 100.0 * time / total))
        });
        for (number, share) in self.shares.iter().enumerate() {
            let tiling = &share.largest().tiling;
            let size = self
                .machine
                .grid
                .space()
                .axes()
                .map(|a| tiling.size[self.machine.layout.axis(a)].to_string());
            let bands = match tiling.band < tiling.size[ROWS] {
                true => format!(" in bands of {}", counted(tiling.band as usize, "row")),
                false => String::new(),
            };
            text += &format!(
                "sweep {}: {} of {} cells{bands}, {} at a time along the last axis, on {}, with {} KiB of buffers a thread\n",
                number + 1,
                counted(tiling.tiles.len(), "tile"),
                size.collect::<Vec<_>>().join(" × "),
                tiling.stride,
                counted(tiling.threads, "thread"),
                tiling.scratch_bytes_a_thread().div_ceil(1024)
            );
            if !self.machine.ranks.is_alone() {
                text += &format!("  {share}\n");
            }
        }
        text
    }

    fn source(&self) -> String {
        let plan = &self.plan;
        rows::source(&bodies(plan), plan.graph.space.dims, widest(plan), self.machine.target)
            .to_string()
    }
}
