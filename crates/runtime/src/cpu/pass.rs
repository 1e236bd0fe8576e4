//! A sweep made ready for one box of a grid, and one run of it on all threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use bingata_compiler::rows::Kernel;
use bingata_compiler::{BufferId, Inst, Purpose, Stage, Step, Sweep};
use bingata_machine::{Elem, Graph, NodeId, Op, Reducer, Reduction};
use rustc_hash::FxHashMap;

use super::area::{Area, CELLS, Cell, PLANES, ROWS};
use super::bounds::Stencils;
use super::kernels::Kernels;
use super::memory::Pool;
use super::route::Route;
use super::sparse::Locus;
use super::team::Tiles;
use super::tiling::Tiling;
use super::walk::Walk;
use super::{Machine, alarm};
use crate::Error;

pub struct Pass {
    pub sweep: Sweep,
    pub tiling: Tiling,
    pub lanes: usize,
    /// One for each step.
    pub bindings: Vec<Binding>,
    /// The steps whose locus can move.
    mobile: Vec<usize>,
    /// For each buffer that is fetched or kept, how its array lies in memory.
    pub placements: Vec<Placement>,
    /// How far along each axis a stage reads the index, if any does.
    pub index_reach: Option<[i64; 3]>,
    pub reductions: Vec<(NodeId, Reduction)>,
    pub picks: Vec<(NodeId, AtomicU64)>,
    /// Whether its last run raised the [`alarm`].
    pub alarm: AtomicBool,
    /// The nanoseconds in each step, if they are being measured.
    pub times: Option<Vec<AtomicU64>>,
}

/// Where an array has each cell.
pub struct Placement {
    pub pitch: i64,
    /// The byte at which each plane starts, for all that any tile touches.
    pub planes: Arc<[i64]>,
    /// The array's first cell and row, and the first of `planes`.
    pub origin: Cell,
}

/// What a step needs to run.
#[derive(Default)]
pub struct Binding {
    pub kernel: Option<Kernel>,
    pub slots: Vec<u32>,
    /// The addresses of its tables, which its body keeps alive.
    pub tables: Vec<usize>,
    /// The position of its first reduction or pick.
    pub first_result: usize,
    /// The amount of each of its sources.
    pub amounts: Vec<NodeId>,
    pub locus: Locus,
}

/// What one run reads and writes.
pub struct Operands<'o> {
    /// A number for each node.
    pub scalars: &'o [f64],
    /// For each buffer that is fetched or kept, the address of its array.
    pub arrays: &'o [usize],
}

impl Pass {
    /// The pass over `region`. Its arrays are of the machine's pool, unless `windows` has another.
    pub fn new(
        sweep: Sweep,
        graph: &Graph,
        widest: Elem,
        kernels: &Kernels,
        machine: &Machine,
        region: Area,
        windows: &[(BufferId, Arc<Pool>)],
    ) -> Pass {
        let layout = machine.layout;
        let tiling = Tiling::new(
            &Stencils::new(&sweep, layout),
            region,
            machine.target.lanes(widest),
            machine.team.size(),
        );
        let (mut reductions, mut picks) = (Vec::new(), Vec::new());
        let bind = |step: &Step| {
            let mut binding =
                Binding { locus: Locus::new(step, graph, &layout), ..Binding::default() };
            match step {
                Step::Inject { places, .. } => {
                    binding.amounts =
                        places.iter().map(|&place| graph[place].op.operands()[0]).collect();
                }
                Step::Compute(stage @ Stage { body, purpose, .. }) => {
                    binding.kernel = Some(kernels.get(body, widest));
                    binding.slots = slots(stage);
                    binding.tables =
                        body.tables().map(|t| t.entries().as_ptr().expose_provenance()).collect();
                    match purpose {
                        Purpose::Store => {}
                        Purpose::Pick(nodes) => {
                            binding.first_result = picks.len();
                            picks.extend(nodes.iter().map(|&node| (node, AtomicU64::new(0))));
                        }
                        Purpose::Reduce { nodes, .. } => {
                            binding.first_result = reductions.len();
                            reductions.extend(nodes.iter().map(|&node| match graph[node].op {
                                Op::Reduce(kind, _) => (node, kind),
                                _ => unreachable!("{node} is no reduction"),
                            }));
                        }
                    }
                }
                _ => {}
            }
            binding
        };
        let bindings: Vec<_> = sweep.steps.iter().map(bind).collect();
        let placements = place(&sweep, &tiling, region, &machine.pool, windows);
        let mut index_reach: Option<[i64; 3]> = None;
        for temp in sweep.stages().flat_map(|stage| &stage.body.temps) {
            if let Inst::Index(axis, by) = temp.inst {
                let reach = &mut index_reach.get_or_insert_default()[layout.axis(axis)];
                *reach = i64::from(by).abs().max(*reach);
            }
        }
        Pass {
            mobile: (0..bindings.len()).filter(|&step| bindings[step].locus.can_move()).collect(),
            placements,
            index_reach,
            sweep,
            tiling,
            lanes: machine.target.lanes(widest),
            bindings,
            reductions,
            picks,
            alarm: AtomicBool::new(false),
            times: None,
        }
    }

    /// Sweeps its region, gives its reductions, and sets the picks that lie there.
    ///
    /// # Safety
    /// `arrays` has the address of a field of the right pool and type, for each buffer that is
    /// fetched or kept, and nothing else uses the kept ones meanwhile.
    pub unsafe fn run(
        &mut self,
        machine: &Machine,
        graph: &Graph,
        scalars: &mut [f64],
        arrays: &[usize],
    ) -> Result<Vec<Reducer>, Error> {
        for &step in &self.mobile {
            self.bindings[step].locus.update(
                &self.sweep.steps[step],
                graph,
                &machine.grid,
                scalars,
            );
        }
        // Even a needless write would take this line from the other threads' caches.
        if *self.alarm.get_mut() {
            self.alarm = AtomicBool::new(false);
        }
        let (pass, operands) = (&*self, Operands { scalars, arrays });
        let work = |thread: usize, tiles: Tiles| {
            let mut bench =
                machine.benches[thread].lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            bench.prepare(pass)?;
            alarm::take();
            for tile in tiles {
                // SAFETY: the caller vouches for the arrays, and each tile goes to one thread.
                unsafe { Walk::new(pass, &machine.layout, &operands, &mut bench, tile).run() };
                if thread == 0 {
                    machine.ranks.poll();
                }
            }
            if alarm::take() {
                pass.alarm.store(true, Relaxed);
            }
            Ok(bench.reducers.clone())
        };
        machine.team.share(self.tiling.tiles.len(), self.tiling.threads, work, |totals, more| {
            let mut totals = totals?;
            totals.iter_mut().zip(&more?).for_each(|(total, more)| total.merge(more));
            Ok(totals)
        })
    }
}

fn place(
    sweep: &Sweep,
    tiling: &Tiling,
    region: Area,
    own: &Pool,
    windows: &[(BufferId, Arc<Pool>)],
) -> Vec<Placement> {
    let overhang = |route: &Route| route.extent.length(PLANES) - route.site.tile.length(PLANES);
    let margin = tiling.routes.iter().map(overhang).max().unwrap_or(0);
    let planes = region.0[PLANES][0] - margin..region.0[PLANES][1] + margin;
    let table = |pool: &Pool, pitch: i64| -> Arc<[i64]> {
        planes.clone().map(|plane| pitch * pool.first_row(plane - pool.held.0[PLANES][0])).collect()
    };
    let mut usual = FxHashMap::default();
    let placement = |buffer: BufferId| {
        let window = windows.iter().find(|window| window.0 == buffer).map(|window| &*window.1);
        let pool = window.unwrap_or(own);
        let pitch = pool.pitch(sweep[buffer].elem) as i64;
        let table = match window {
            Some(window) => table(window, pitch),
            None => usual.entry(pitch).or_insert_with(|| table(own, pitch)).clone(),
        };
        let origin = [pool.held.0[CELLS][0], pool.held.0[ROWS][0], planes.start];
        Placement { pitch, planes: table, origin }
    };
    (0..sweep.buffers.len()).map(BufferId).map(placement).collect()
}

fn slots(stage: &Stage) -> Vec<u32> {
    let buffers = stage.loads.iter().chain(&stage.stores).map(|buffer| buffer.0 as u32);
    buffers.chain(stage.scalars.iter().map(|node| node.0)).collect()
}
