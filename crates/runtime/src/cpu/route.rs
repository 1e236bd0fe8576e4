//! The order of work within a tile, and where each plane of each buffer lies meanwhile.
//!
//! The steps take turns, a few planes each, with writers just far enough ahead of their readers. A
//! plane of scratch memory is free again after its last reader, and the next writer takes the one
//! freed last, which is still in the cache. All this depends only on the tile's shape and its
//! nearness to the faces, so it is worked out once for all tiles alike.

use std::ops::Range;

use bingata_compiler::{BufferId, Knob, Step, choose};

use super::area::{Area, CELLS, PLANES, ROWS};
use super::bands::{Band, bands};
use super::block::LINE;
use super::bounds::{Bounds, Site, Stencils};
use super::homes::{Home, choose_homes, share_memory};
use super::memory::in_whole_vectors;
use super::patches::{Patch, patches};
use super::prefetch::Prefetch;
use super::zeros;

pub struct Route {
    pub site: Site,
    pub bounds: Bounds,
    /// Each takes all the turns, on its own rows.
    pub bands: Vec<Band>,
    pub turns: Vec<Turn>,
    /// For each step, what it copies.
    pub patches: Vec<Vec<Patch>>,
    /// The byte at which each 32-bit word starts that is 0 throughout, in every row of scratch memory.
    pub zeros: Vec<usize>,
    /// One for each band, or none.
    pub prefetches: Vec<Prefetch>,
    /// Whether results that must be copied to their arrays go there past the caches.
    pub streams: bool,
    /// For each buffer, the one whose memory it uses. A boundary rule mostly only adds ghost cells
    /// around the buffer that it extends.
    pub owners: Vec<BufferId>,
    /// For each buffer that owns memory, which that is.
    pub homes: Vec<Home>,
    /// The buffers of sources that share memory with no other.
    pub sparse: Vec<BufferId>,
    /// The cells that a row of scratch memory covers, and the rows and planes that any step does.
    pub extent: Area,
    /// The bytes from one row of scratch memory to the next.
    pub pitch: usize,
    /// The rows from one plane to the next. Plane 0 is set aside to hold zeros.
    pub rows_a_plane: usize,
    pub planes: usize,
    /// The rows of the shelf, which follows the planes.
    pub shelf_rows: usize,
}

/// A step, run on some of its planes.
#[derive(Clone, Debug)]
pub struct Turn {
    pub step: usize,
    pub planes: Range<i64>,
    /// The first plane of the tile's results in this round of turns.
    pub time: i64,
    /// The planes that come from the shelf before it, and those that go there after it.
    pub placed: Vec<Shelved>,
    pub given_up: Vec<Shelved>,
}

/// A plane with rows that pass from band to band.
#[derive(Clone, Copy, Debug)]
pub struct Shelved {
    pub owner: BufferId,
    pub plane: i64,
    /// Where on the shelf its rows start.
    pub row: usize,
}

impl Route {
    /// The route on which each turn covers `stride` planes of a band that is `depth` rows deep.
    pub fn new(stencils: &Stencils, site: Site, stride: i64, depth: i64) -> Route {
        assert!(!site.wraps[ROWS] || depth >= site.tile.length(ROWS), "a band cannot wrap");
        let bounds = stencils.infer(&site);
        let (owners, used) = share_memory(stencils, &site, &bounds);
        let streams = choose(Knob::Stream, (stencils.cachefuls() > 2.0).into()) > 0;
        let homes = choose_homes(stencils, &site, &bounds, &owners, &used);
        let is_alone = |buffer| owners.iter().filter(|&&owner| owner == buffer).count() == 1;
        let sparse = stencils.sweep.steps.iter().filter_map(|step| match *step {
            Step::Inject { to, .. } if is_alone(to) => Some(to),
            _ => None,
        });
        let sparse = sparse.collect();
        let extent = in_whole_vectors(bounds.extent());
        let widest = stencils.sweep.buffers.iter().map(|buffer| buffer.elem.bytes()).max();
        // Odd numbers of lines and rows spread neighbours over the sets of the cache.
        let pitch = (extent.length(CELLS) as usize * widest.unwrap_or(4)) | LINE;
        let bands = bands(stencils, &site, &bounds, &owners, depth);
        let windows = bands.iter().flat_map(|band| band.windows.iter().zip(&homes));
        let windows = windows.filter(|(_, home)| **home != Home::Array);
        let rows_a_plane = windows.map(|(rows, _)| rows.clone().count()).max().unwrap_or(0) | 1;
        let mut route = Route {
            site,
            bounds,
            bands,
            turns: vec![],
            streams,
            patches: vec![],
            zeros: vec![],
            prefetches: vec![],
            owners,
            homes,
            sparse,
            extent,
            pitch,
            rows_a_plane,
            planes: 1,
            shelf_rows: 0,
        };
        let leads = leads(stencils, &site, &route.bounds);
        route.patches = (0..leads.len()).map(|step| patches(stencils, &route, step)).collect();
        route.zeros = zeros::take_columns(stencils, &mut route);
        if choose(Knob::Prefetch, (stencils.cachefuls() > 0.5).into()) > 0 {
            let prefetch = |band| Prefetch::new(stencils, &route, band, &leads, stride);
            route.prefetches = route.bands.iter().map(prefetch).collect();
        }
        route.take_turns(stencils, &leads, stride);
        route.place_planes(stencils);
        route
    }

    /// Whether a buffer is in scratch memory, not in its array.
    pub fn is_apart(&self, buffer: BufferId) -> bool {
        self.homes[self.owners[buffer.0].0] != Home::Array
    }

    pub fn scratch_bytes(&self) -> usize {
        let rows = self.planes.saturating_mul(self.rows_a_plane).saturating_add(self.shelf_rows);
        rows.saturating_mul(self.pitch)
    }

    fn take_turns(&mut self, stencils: &Stencils, leads: &[i64], stride: i64) {
        let areas = &self.bounds.steps;
        let live: Vec<_> = (0..areas.len()).filter(|&step| !areas[step].is_empty()).collect();
        let times =
            |end: usize| live.iter().map(move |&step| areas[step].0[PLANES][end] - leads[step]);
        let (first, last) = (times(0).min().unwrap_or(0), times(1).max().unwrap_or(0));
        for time in (first.div_euclid(stride) * stride..last).step_by(stride as usize) {
            for &step in &live {
                let area =
                    areas[step].within(PLANES, time + leads[step]..time + leads[step] + stride);
                if !area.is_empty() && self.has_work(stencils, step, area) {
                    let (planes, placed, given_up) = (area.range(PLANES), vec![], vec![]);
                    self.turns.push(Turn { step, planes, time, placed, given_up });
                }
            }
        }
    }

    fn has_work(&self, stencils: &Stencils, step: usize, area: Area) -> bool {
        let is_patched = |patch: &Patch| !patch.area.within(PLANES, area.range(PLANES)).is_empty();
        matches!(stencils.sweep.steps[step], Step::Inject { .. } | Step::Compute(_))
            || self.patches[step].iter().any(is_patched)
    }

    fn place_planes(&mut self, stencils: &Stencils) {
        let (first, count) = (self.extent.0[PLANES][0], self.extent.length(PLANES) as usize);
        // The first and the last turn that touch each plane of each owner.
        let mut lives = vec![Vec::<Option<[usize; 2]>>::new(); self.homes.len()];
        for (time, Turn { step, planes, .. }) in self.turns.iter().enumerate() {
            let mut touch = |buffer: BufferId, area: Area| {
                let owner = self.owners[buffer.0].0;
                if self.homes[owner] != Home::Array {
                    lives[owner].resize(count, None);
                    for plane in area.range(PLANES) {
                        lives[owner][(plane - first) as usize].get_or_insert([time; 2])[1] = time;
                    }
                }
            };
            let area = self.bounds.steps[*step].with(PLANES, planes.clone());
            stencils.sweep.steps[*step].writes().iter().for_each(|&buffer| touch(buffer, area));
            stencils.reads(*step, area, &self.site, touch);
        }
        let mut events = Vec::new();
        for (owner, lives) in lives.iter().enumerate().filter(|(_, lives)| !lives.is_empty()) {
            self.homes[owner] = Home::Scratch(vec![0; count]);
            let left = self.bands.iter().map(|band| band.left[owner].clone().count());
            let shelved_rows = left.max().unwrap_or(0);
            for (plane, &[birth, death]) in
                lives.iter().enumerate().filter_map(|(p, l)| Some((p, l.as_ref()?)))
            {
                events.extend([(birth, false, plane, owner), (death, true, plane, owner)]);
                if shelved_rows > 0 {
                    let (owner, plane) = (BufferId(owner), first + plane as i64);
                    let shelved = Shelved { owner, plane, row: self.shelf_rows };
                    self.turns[birth].placed.push(shelved);
                    self.turns[death].given_up.push(shelved);
                    self.shelf_rows += shelved_rows;
                }
            }
        }
        events.sort_unstable();
        let mut free = Vec::new();
        for (_, dies, plane, owner) in events {
            let Home::Scratch(rows) = &mut self.homes[owner] else { unreachable!() };
            if dies {
                free.push(rows[plane]);
            } else {
                rows[plane] = free.pop().unwrap_or_else(|| {
                    self.planes += 1;
                    (self.planes - 1).saturating_mul(self.rows_a_plane * self.pitch) as i64
                });
            }
        }
    }
}

/// How many planes ahead of the tile's results each step runs.
fn leads(stencils: &Stencils, site: &Site, bounds: &Bounds) -> Vec<i64> {
    let steps = &stencils.sweep.steps;
    let mut writers = vec![0; bounds.needs.len()];
    for (position, step) in steps.iter().enumerate() {
        step.writes().iter().for_each(|buffer| writers[buffer.0] = position);
    }
    // Each step that a step waits for, and by how many planes. The first plane looks furthest
    // ahead, if any does: a mirror's deepest ghost copies the plane furthest in.
    let waits = |position: usize| {
        let (area, mut waits) = (bounds.steps[position], Vec::new());
        let [start, end] = area.0[PLANES];
        for plane in [start, site.grid.0[PLANES][0].clamp(start, end.max(start + 1) - 1), end - 1] {
            let slice = area.within(PLANES, plane..plane + 1);
            stencils.reads(position, slice, site, |buffer, read| {
                waits.push((writers[buffer.0], read.0[PLANES][1] - 1 - plane));
            });
        }
        // Ghost cells are written after the cells that they surround, read or not.
        if let Step::Extend { .. } = steps[position] {
            waits.extend(steps[position].reads().into_iter().map(|buffer| (writers[buffer.0], 0)));
        }
        waits
    };
    let mut leads: Vec<Option<i64>> = vec![None; steps.len()];
    for position in (0..steps.len()).rev() {
        let lead = *leads[position].get_or_insert(0);
        for (writer, ahead) in waits(position) {
            leads[writer] = leads[writer].max(Some(lead + ahead));
        }
    }
    let mut leads: Vec<i64> = leads.into_iter().flatten().collect();
    // Nothing waits for a result, so it is taken as soon as it can be, while its operands are warm.
    for position in (0..steps.len()).filter(|&position| steps[position].writes().is_empty()) {
        leads[position] = waits(position)
            .into_iter()
            .map(|(writer, ahead)| leads[writer] - ahead)
            .min()
            .unwrap_or(0);
    }
    leads
}
