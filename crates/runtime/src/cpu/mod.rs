//! The back end that sweeps tiles of the grid with vector kernels, on all cores.
//!
//! A graph becomes a [`program`] of [`pass`]es. Each pass has a [`tiling`]; a thread of the [`team`]
//! [`walk`]s a tile along its [`route`], in 3-D once for each of its [`bands`], calling [`kernels`] and
//! filling ghost [`cells`].
//!
//! Among several ranks, each runs its [`share`] of each sweep, and they [`exchange`] halos.

mod alarm;
mod bands;
mod block;
mod cells;
mod exchange;
mod fusing;
mod homes;
mod kernels;
mod memory;
mod model;
mod overlap;
mod pass;
mod patches;
mod prefetch;
mod program;
mod route;
mod share;
mod sparse;
mod team;
#[cfg(test)]
mod tests;
mod tiling;
mod walk;
mod zeros;

use std::sync::{Arc, Mutex};

use bingata_compiler::Plan;
use bingata_compiler::rows::{self, InstructionSet, Target};
use bingata_machine::{Array, Elem, Graph, Grid};
use rustc_hash::FxHashMap;

use crate::parallel::cores;
use crate::{Backend, Cache, Error, Executable, Part, Ranks, Stored, Toolchain, area, bounds};
use area::{Area, Layout};
use kernels::Kernels;
use memory::{Field, Pool};
use program::Program;
use team::Team;
use walk::Bench;

/// Compiles graphs with the system's C compiler, and runs them on this machine's cores.
pub struct Cpu {
    machine: Arc<Machine>,
    toolchain: Toolchain,
    part: Part,
}

/// What all programs of one back end share.
struct Machine {
    grid: Grid,
    layout: Layout,
    target: Target,
    ranks: Ranks,
    /// The cells that each rank holds.
    parts: Vec<Area>,
    /// The arrays of this rank's cells, and of each box that a seam reads.
    pool: Arc<Pool>,
    windows: Mutex<FxHashMap<Area, Arc<Pool>>>,
    team: Team,
    benches: Vec<Mutex<Bench>>,
}

impl Machine {
    fn window(&self, held: Area) -> Arc<Pool> {
        let mut windows = self.windows.lock().expect("no holder panics");
        windows.entry(held).or_insert_with(|| Pool::new(self.layout, held, held)).clone()
    }
}

impl Cpu {
    /// More threads than this are not started.
    pub const MOST_THREADS: usize = 1024;

    /// A back end with this many threads, or one for each core.
    pub fn new(grid: Grid, threads: Option<usize>) -> Result<Cpu, Error> {
        Ok(Cpu::with(grid, threads, Toolchain::find()?, InstructionSet::Avx512))
    }

    /// The same with a given compiler, and no wider instructions than `widest`.
    pub fn with(
        grid: Grid,
        threads: Option<usize>,
        toolchain: Toolchain,
        widest: InstructionSet,
    ) -> Cpu {
        Cpu::build(grid, threads, toolchain, widest, Ranks::ALONE)
    }

    /// This rank's back end for a grid that `ranks` share. Results have the bits of one process's.
    ///
    /// Unless told its threads, it takes its share of this machine's cores.
    pub fn among(grid: Grid, threads: Option<usize>, ranks: &Ranks) -> Result<Cpu, Error> {
        ranks.require_same("their back ends or grids", format_args!("cpu {grid:?}"))?;
        // Sums and library functions depend on the width of a vector.
        let sets = [InstructionSet::Portable, InstructionSet::Avx2, InstructionSet::Avx512];
        let ours = sets.iter().take_while(|&&set| set < kernels::host().instructions).count();
        let toolchain = ranks.watch(Toolchain::find())?;
        let widest = sets[ranks.least(ours as u64)? as usize];
        let threads = threads.unwrap_or(share_of_cores(ranks)?);
        Ok(Cpu::build(grid, Some(threads), toolchain, widest, ranks))
    }

    fn build(
        grid: Grid,
        threads: Option<usize>,
        toolchain: Toolchain,
        widest: InstructionSet,
        ranks: &Ranks,
    ) -> Cpu {
        let threads = threads.unwrap_or_else(cores).clamp(1, Self::MOST_THREADS);
        let ((layout, parts), host) = (Layout::among(&grid, ranks.count()), kernels::host());
        let machine = Machine {
            grid,
            layout,
            target: Target { instructions: host.instructions.min(widest), ..host },
            ranks: ranks.clone(),
            pool: pool(&layout, parts[ranks.rank()]),
            parts,
            windows: Mutex::default(),
            team: Team::new(threads),
            benches: (0..threads).map(|_| Mutex::default()).collect(),
        };
        Cpu { machine: Arc::new(machine), toolchain, part: Part::of(grid.size(), ranks) }
    }
}

/// The arrays of the rank that holds `part`.
fn pool(layout: &Layout, part: Area) -> Arc<Pool> {
    Pool::new(*layout, part, exchange::room(layout, part))
}

/// This process's cores, shared among the ranks that a launcher has bound to the same ones.
fn share_of_cores(ranks: &Ranks) -> Result<usize, Error> {
    #[allow(unused_mut, reason = "other systems bind no process")]
    let mut binding = [0u64; 128];
    // SAFETY: it writes at most the size that it is given.
    #[cfg(target_os = "linux")]
    let _ =
        unsafe { libc::sched_getaffinity(0, size_of_val(&binding), binding.as_mut_ptr().cast()) };
    Ok(cores() / ranks.sharing(binding)?)
}

impl Backend for Cpu {
    fn name(&self) -> &'static str {
        "cpu"
    }

    fn grid(&self) -> &Grid {
        &self.machine.grid
    }

    fn compile(&self, graphs: &[&Graph]) -> Result<Vec<Box<dyn Executable>>, Error> {
        let shape = |space: bingata_machine::Space| (space.dims, space.periodic);
        let fits = graphs.iter().all(|graph| shape(graph.space) == shape(self.grid().space()));
        assert!(fits, "a graph was staged for another kind of grid");
        let plans: Vec<_> =
            graphs.iter().map(|graph| rows::carry_extremes(Plan::new(graph))).collect();
        let Machine { ranks, target, .. } = &*self.machine;
        let kernels = ranks.watch(Kernels::build(&plans, *target, &self.toolchain))?;
        graphs.iter().try_for_each(|graph| ranks.require_same("their equations", graph))?;
        let program =
            |plan| Ok(Box::new(Program::new(plan, kernels.clone(), self.machine.clone())?) as _);
        plans.into_iter().map(program).collect()
    }

    fn steps_to_fuse(&self, step: &Graph) -> usize {
        let Machine { layout, team, ranks, .. } = &*self.machine;
        let threads = team.size().min(cores()) * ranks.count();
        let ours = fusing::steps_to_fuse(&Plan::new(step), *layout, threads);
        // Ranks must fuse alike, though their cores and caches may differ. If one has left, the
        // compiling that follows says so.
        ranks.least(ours as u64).map_or(1, |steps| steps as usize)
    }

    fn has_alarm(&self, graph: &Graph) -> bool {
        let lacks_it = !(alarm::covers(graph) && self.toolchain.keeps_flags());
        // Ranks must watch alike, though their compilers may differ.
        self.machine.ranks.any(lacks_it).is_ok_and(|any_lacks_it| !any_lacks_it)
    }

    /// Ranks must plan alike, and their caches may differ, so they follow the cost model.
    fn tuning_key(&self) -> Option<(Cache, String)> {
        let (Toolchain { identity, cache, .. }, machine) = (&self.toolchain, &self.machine);
        let key = format!("{identity} {:?} {}", machine.target, machine.team.size());
        self.ranks().is_alone().then(|| (cache.clone(), key))
    }

    fn upload(&self, array: &Array) -> Result<Stored, Error> {
        let ours = self.part.cut_from(array);
        Ok(Stored::new(self.ranks().watch(self.machine.pool.upload(&ours, &self.machine.team))?))
    }

    fn reserve(&self, fields: &[Elem]) -> Result<(), Error> {
        let Machine { pool, team, ranks, .. } = &*self.machine;
        let taken = fields.iter().map(|&elem| pool.take_touched(elem, team));
        ranks.watch(taken.collect::<Result<Vec<_>, _>>()).map(drop)
    }

    fn ranks(&self) -> &Ranks {
        &self.machine.ranks
    }

    fn download_part(&self, field: &Stored) -> Result<Array, Error> {
        Ok(self.part.holding(field.get::<Field>().download()))
    }

    fn field_bytes(&self, elem: Elem) -> usize {
        let Machine { layout, parts, .. } = &*self.machine;
        parts.iter().map(|&part| pool(layout, part).bytes(elem)).max().expect("there is a rank")
    }
}
