//! One rank's share of a sweep.
//!
//! It starts its [`Exchange`], and meanwhile sweeps an *interior*, which depends on none but its own
//! cells. Then come the *seams*, the boxes around that. One process is all interior.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use bingata_compiler::{BufferId, Sweep};
use bingata_machine::{Elem, Graph, NodeId, Reducer};

use super::Machine;
use super::exchange::Exchange;
use super::kernels::Kernels;
use super::memory::{Field, MOST_LANES, Pool};
use super::overlap::swept_first;
use super::pass::Pass;
use crate::area::{Area, CELLS};
use crate::bounds::Stencils;
use crate::ranks::halo::{around, reads};
use crate::{Error, Stored};

pub struct Share {
    /// It may have no tiles.
    interior: Pass,
    seams: Vec<Seam>,
    exchange: Exchange,
}

struct Seam {
    pass: Pass,
    /// The buffers that it cannot fetch from the rank's own arrays.
    windows: Vec<(BufferId, Arc<Pool>)>,
}

impl Share {
    pub fn new(
        sweep: &Sweep,
        graph: &Graph,
        widest: Elem,
        kernels: &Kernels,
        machine: &Machine,
    ) -> Share {
        let (stencils, Pool { held, room, .. }) =
            (Stencils::new(sweep, machine.layout), &*machine.pool);
        let pass = |region, windows: &[_]| {
            Pass::new(sweep.clone(), graph, widest, kernels, machine, region, windows)
        };
        let seam = |region| {
            let beyond = reads(&stencils, region).into_iter().filter(|it| !room.contains(it.1));
            let window = |(buffer, read): (_, Area)| {
                // Kernels load whole vectors, from where the rank's own arrays have them.
                let cells = read.0[CELLS][0] & -MOST_LANES..read.0[CELLS][1];
                (buffer, machine.window(read.with(CELLS, cells)))
            };
            let windows: Vec<_> = beyond.map(window).collect();
            Seam { pass: pass(region, &windows), windows }
        };
        let exchange = Exchange::new(&stencils, machine);
        let first = swept_first(&stencils, &exchange.halo, machine, machine.target.lanes(widest));
        let seams = around(first, *held).into_iter().map(seam).collect();
        Share { interior: pass(first, &[]), seams, exchange }
    }

    /// The pass with the most cells.
    pub fn largest(&self) -> &Pass {
        let cells = |pass: &&Pass| {
            pass.tiling.tiles.len() as i64 * pass.tiling.size.iter().product::<i64>()
        };
        self.passes().max_by_key(cells).expect("there is the interior")
    }

    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        [&self.interior].into_iter().chain(self.seams.iter().map(|seam| &seam.pass))
    }

    pub fn passes_mut(&mut self) -> impl Iterator<Item = &mut Pass> {
        [&mut self.interior].into_iter().chain(self.seams.iter_mut().map(|seam| &mut seam.pass))
    }

    /// The memory that it needs besides the rank's own arrays.
    pub fn scratch_bytes(&self) -> usize {
        let tiles = |pass: &Pass| pass.tiling.threads * pass.tiling.scratch_bytes_a_thread();
        let windows = self.seams.iter().flat_map(|seam| &seam.windows);
        let windows = windows.map(|(buffer, pool)| pool.bytes(self.interior.sweep[*buffer].elem));
        let messages = self.exchange.halo.bytes();
        self.passes().map(tiles).max().unwrap_or(0) + windows.sum::<usize>() + messages
    }

    /// Sweeps, and puts each reduction and pick of the whole grid among the `scalars`.
    ///
    /// # Safety
    /// As for [`Pass::run`], with the `addresses` of the rank's own `arrays`, which are by node.
    pub unsafe fn run(
        &mut self,
        machine: &Machine,
        graph: &Graph,
        scalars: &mut [f64],
        (arrays, addresses): (&[Option<Stored>], &[usize]),
    ) -> Result<(), Error> {
        let Share { interior, seams, exchange } = self;
        if machine.ranks.is_alone() {
            // SAFETY: the caller vouches for the arrays.
            let totals = unsafe { interior.run(machine, graph, scalars, addresses)? };
            publish(interior, &totals, picked(interior), scalars);
            return Ok(());
        }
        let nodes: Vec<_> = interior.sweep.buffers.iter().map(|buffer| buffer.node).collect();
        let array = |buffer: BufferId| {
            arrays[nodes[buffer.0].index()].as_ref().expect("it is fetched").get::<Field>()
        };
        exchange.send(machine, array)?;
        // SAFETY: the caller vouches for the arrays, and the interior reads no other cells.
        let mut totals = unsafe { interior.run(machine, graph, scalars, addresses)? };
        let take = |(buffer, pool): &(_, Arc<Pool>)| Ok((*buffer, pool.take(array(*buffer).elem)?));
        let windows = seams.iter().flat_map(|seam| &seam.windows).map(take);
        let windows = windows.collect::<Result<Vec<_>, Error>>()?;
        exchange.receive(machine, array, &windows)?;

        let (mut picks, mut filled) = (Vec::from_iter(picked(interior)), windows.iter());
        for Seam { pass, windows } in seams {
            let mut addresses = addresses.to_vec();
            for (buffer, window) in filled.by_ref().take(windows.len()) {
                addresses[buffer.0] = window.start().expose_provenance();
            }
            // SAFETY: as above, and its array or a window has all that the seam reads of a buffer.
            let more = unsafe { pass.run(machine, graph, scalars, &addresses)? };
            totals.iter_mut().zip(&more).for_each(|(total, more)| total.merge(more));
            picks.iter_mut().zip(picked(pass)).for_each(|(bits, more)| *bits |= more);
        }
        machine.ranks.merge(&mut totals, &mut picks)?;
        publish(interior, &totals, picks.into_iter(), scalars);
        Ok(())
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Share { interior, seams, exchange: Exchange { halo, .. } } = self;
        let after: usize = seams.iter().map(|seam| seam.pass.tiling.tiles.len()).sum();
        let (during, merged) =
            (interior.tiling.tiles.len(), interior.reductions.len() + interior.picks.len());
        write!(f, "this rank {halo}, sweeps {during} tiles meanwhile and {after} after, ")?;
        write!(f, "and merges {merged} scalars with all others")
    }
}

/// The bits of each pick, which are 0 unless its cell is in the pass. They are left at 0.
fn picked(pass: &Pass) -> impl Iterator<Item = u64> {
    pass.picks.iter().map(|(_, bits)| {
        let found = bits.load(Relaxed);
        bits.store(0, Relaxed);
        found
    })
}

fn publish(pass: &Pass, totals: &[Reducer], picks: impl Iterator<Item = u64>, scalars: &mut [f64]) {
    let mut set = |node: NodeId, value| scalars[node.index()] = value;
    pass.reductions.iter().zip(totals).for_each(|(&(node, _), total)| set(node, total.result()));
    pass.picks.iter().zip(picks).for_each(|((node, _), bits)| set(*node, f64::from_bits(bits)));
}
