//! How many time steps are worth running in one sweep.
//!
//! Each step more saves a trip through memory and a meeting of the threads, and widens the margin
//! that tiles compute twice.

use bingata_compiler::{Knob, Plan, choose};

use super::area::{Layout, PLANES};
use super::bounds::{Site, Stencils};
use super::memory::MOST_LANES;
use super::tiling::GRAIN;

pub fn steps_to_fuse(step: &Plan, layout: Layout, threads: usize) -> usize {
    let mut sweeps = step.sweeps();
    let (Some(sweep), None) = (sweeps.next(), sweeps.next()) else { return 1 };
    let work: u32 =
        sweep.stages().filter(|stage| !stage.is_sparse()).map(|stage| stage.body.cost()).sum();
    let stencils = Stencils::new(sweep, layout);
    let extent = stencils.infer(&Site::remote([1; 3])).extent();
    let margin = (0..=PLANES).map(|axis| extent.length(axis) - 1).fold(2, i64::max) as usize;
    // Wide margins are worth it only to save trips to memory, and cost most in 3-D, where the
    // planes of many fields would fit in no cache.
    let [cached_3d, large_3d] = if sweep.bytes_a_cell() <= 32 { [8, 32] } else { [4, 8] };
    let is_large = stencils.cachefuls() > 0.5;
    let widest_margins = if is_large { [256, 64, large_3d] } else { [256, 32, cached_3d] };
    let (widest_margin, most) = (widest_margins[layout.dims - 1], [32, 16, 4][layout.dims - 1]);
    // Past this much work for each byte, memory keeps up anyway.
    let enough = 50 * sweep.bytes_a_cell() / (work as usize).max(1);
    // Thousands of receivers make a step long to plan, which only a large grid repays.
    let cells = layout.size.iter().product::<i64>() as usize;
    let affordable = (100_000 + cells / 4) / (step.graph.nodes.len() + 50 * sweep.steps.len());
    // The more threads, the smaller their shares, and a margin must stay a small part of one.
    let busy =
        (cells as f64 * f64::from(work) / MOST_LANES as f64 / GRAIN).clamp(1.0, threads as f64);
    let side = (cells as f64 / busy).powf(1.0 / layout.dims as f64) as usize;
    let widest_margin = if busy >= 2.0 { widest_margin.min(side / 3) } else { widest_margin };
    let advice = enough.min(affordable).min(widest_margin / margin).clamp(1, most);
    choose(Knob::FusedSteps, 1 << advice.ilog2()).clamp(1, 64)
}
