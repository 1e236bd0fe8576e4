//! What a rank sweeps while its halo travels.
//!
//! Both sides of a cut compute its margin, so the whole interior is not always worth a seam: a
//! quarter of it may hide the messages as well, and waiting for them may cost less than either.

use std::collections::BTreeMap;

use super::Machine;
use super::memory::Pool;
use super::model::{Model, STRIDE};
use crate::area::{Area, PLANES, ROWS};
use crate::bounds::Stencils;
use crate::ranks::halo::{Halo, Parcel, around, interior, reads};

/// How long a message travels, as the [`Model`] counts: 5 µs.
const LATENCY: f64 = 1e5;
/// The same for each byte: 1 GB/s for a thread's share of a network.
const BYTE: f64 = 20.0;

pub fn swept_first(stencils: &Stencils, halo: &Halo, machine: &Machine, lanes: usize) -> Area {
    let Pool { held, room, .. } = *machine.pool;
    let read = |region| reads(stencils, region).into_iter().map(|it| it.1).fold(region, Area::hull);
    let whole = interior(held, read);
    // Windows on more than the thinnest seams would be too much to copy.
    if whole == held || whole.is_empty() || !room.contains(read(held)) {
        return whole;
    }
    let quarter = |(axis, number): (usize, i64)| {
        let face = |number| held.0[axis][0] + held.length(axis) * number / 4;
        whole.within(axis, face(number)..face(number + 1))
    };
    let quarters = [ROWS, PLANES]
        .into_iter()
        .flat_map(|axis| [0, 1, 3].map(|number| (axis, number)))
        .map(quarter);

    let (model, threads) = (Model::new(stencils, lanes), machine.team.size());
    let mut cuts = BTreeMap::new();
    let mut work = |area: Area| {
        if area.is_empty() {
            return 0.0;
        }
        let cut = *cuts.entry(area.size()).or_insert_with(|| model.best_cut(area.size(), 1));
        let tiles = (0..STRIDE).map(|axis| area.length(axis) as f64 / cut[axis] as f64);
        tiles.product::<f64>() * model.tile_cost(cut)
    };
    let bytes: usize = halo.incoming.iter().map(Parcel::bytes).sum();
    // Within a machine the ranks copy the bytes themselves, so no work hides that.
    let is_one_machine = machine.ranks.on_this_machine() == machine.ranks.count();
    let travel = LATENCY * threads as f64 + if is_one_machine { 0.0 } else { BYTE * bytes as f64 };
    let mut time = |first: Area| {
        work(first).max(travel) + around(first, held).into_iter().map(&mut work).sum::<f64>()
    };
    let choices = [whole, Area::default()].into_iter().chain(quarters.filter(|it| !it.is_empty()));
    choices.min_by_key(|&first| time(first) as u64).unwrap_or(whole)
}
