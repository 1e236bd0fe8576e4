//! Counts of the work in plans, also for more cores than a test is likely to have.

use bingata_compiler::{Choose, Knob};
use bingata_effects::handle;
use bingata_machine::{Boundary, Field, Fields, Input, Span, Type, stage};

use super::*;
use crate::bounds::Stencils;

/// A step of the heat equation, with a sum to record.
fn heat(size: &[usize], order: i32) -> (Plan, Layout) {
    let grid = Grid::new(Vec::from_iter(size.iter().map(|&cells| Span::bounded(cells))));
    let graph = stage(grid.space(), &[Input::new("u", Type::field(Elem::F64))], |inputs| {
        let u = Field::new(inputs[0]).extended(Boundary::Mirror);
        let next = u + 0.1 * u.laplacian(order);
        vec![next.value(), next.sum().value()]
    });
    (Plan::new(&graph), Layout::among(&grid, 1).0)
}

#[test]
fn grids_of_any_shape_have_an_even_share_of_tiles_for_64_threads() {
    let sizes: [&[usize]; 7] = [
        &[2_000_003],
        &[1024, 1024],
        &[8191, 131],
        &[45, 20011],
        &[160, 160, 160],
        &[331, 293, 11],
        &[1201, 29, 67],
    ];
    for size in sizes {
        let (plan, layout) = heat(size, 2);
        let (stencils, all) =
            (Stencils::new(plan.sweeps().next().unwrap(), layout), Area::of_size(layout.size));
        let many = |Choose { knob, advice }| if knob == Knob::Threads { 64 } else { advice };
        let tiling = handle(many, || tiling::Tiling::new(&stencils, all, 8, 64));
        let most = tiling.tiles.len().div_ceil(64) * Area::of_size(tiling.size).cells();
        assert!(most * 64 <= all.cells() * 5 / 4, "{size:?} in tiles of {:?}", tiling.size);
    }
}

#[test]
fn many_threads_fuse_fewer_steps() {
    let (plan, layout) = heat(&[160, 160, 160], 4);
    let [few, many] = [2, 512].map(|threads| fusing::steps_to_fuse(&plan, layout, threads));
    assert!(many < few, "{many} steps, and {few} for two threads");
}

#[test]
fn bands_compute_no_cell_twice_and_keep_planes_small() {
    let grid = Grid::new([64, 96, 32].map(Span::bounded));
    let graph = stage(grid.space(), &[Input::new("u", Type::field(Elem::F64))], |inputs| {
        let step = |u: Field, _| u + 0.1 * u.extended(Boundary::Mirror).laplacian(4);
        vec![(0..3).fold(Field::new(inputs[0]), step).value()]
    });
    let (plan, layout) = (Plan::new(&graph), Layout::among(&grid, 1).0);
    let stencils = Stencils::new(plan.sweeps().next().unwrap(), layout);
    let site = bounds::Site::new(&layout, [0; 3], layout.size);
    let [whole, banded] = [96, 8].map(|depth| route::Route::new(&stencils, site, 1, depth));
    let cells = |route: &route::Route| -> usize {
        route.bands.iter().flat_map(|band| &band.steps).map(Area::cells).sum()
    };
    assert_eq!((banded.bands.len(), cells(&banded)), (12, cells(&whole)));
    assert!(4 * banded.rows_a_plane < whole.rows_a_plane);
}

#[test]
fn bands_stay_thin_between_two_walls_that_share_a_field() {
    let sizes = |rows: usize| {
        let grid = Grid::new([Span::periodic(8), Span::bounded(rows), Span::periodic(8)]);
        let graph = stage(grid.space(), &[Input::new("u", Type::field(Elem::F64))], |inputs| {
            let step = |u: Field, _| {
                let wall = Boundary::Value(0.25 * u.extended(Boundary::Outflow));
                u + 0.1 * u.extended(wall).laplacian(2)
            };
            vec![(0..2).fold(Field::new(inputs[0]), step).value()]
        });
        let (plan, layout) = (Plan::new(&graph), Layout::among(&grid, 1).0);
        let stencils = Stencils::new(plan.sweeps().next().unwrap(), layout);
        let site = bounds::Site::new(&layout, [0; 3], layout.size);
        let route = route::Route::new(&stencils, site, 1, 8);
        (route.rows_a_plane, route.shelf_rows)
    };
    assert_eq!(sizes(2000), sizes(40));
}

#[test]
fn ghosts_of_0_are_set_once_where_no_kernel_overwrites_them() {
    for (width, columns) in [(64, 2), (61, 1)] {
        let grid = Grid::new([width, 40].map(Span::bounded));
        let graph = stage(grid.space(), &[Input::new("u", Type::field(Elem::F32))], |inputs| {
            let step = |u: Field, _| u + 0.1 * u.extended(Boundary::outside(0.0)).laplacian(2);
            vec![(0..3).fold(Field::new(inputs[0]), step).value()]
        });
        let (plan, layout) = (Plan::new(&graph), Layout::among(&grid, 1).0);
        let stencils = Stencils::new(plan.sweeps().next().unwrap(), layout);
        let site = bounds::Site::new(&layout, [0; 3], layout.size);
        assert_eq!(route::Route::new(&stencils, site, 4, 1).zeros.len(), columns);
    }
}
