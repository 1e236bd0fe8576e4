//! Flows that break a plain second-order scheme stay physical, and lose nothing.

use bingata::*;
use bingata_schemes::euler::{Euler, Primitive};
use bingata_schemes::shallow_water::{self, ShallowWater};
use bingata_schemes::{FiniteVolume, Law, Stepping, reconstruction};
use bingata_simulation::Setup;

use crate::{assert_close, gas, last, record, run};

/// Runs `initial` between walls, and gives the number of steps that had to be redone.
fn survive(
    grid: Grid,
    end: f64,
    scheme: impl FnOnce() -> FiniteVolume<'static, Euler>,
    initial: impl FnOnce() -> Primitive,
) -> f64 {
    let simulation = run(grid, |p| {
        let scheme =
            FiniteVolume { boundary: &|w: &Primitive, _| w.extended(Boundary::Wall), ..scheme() };
        let u = scheme.solve(p, 0.3, initial);
        p.record("mass", || u.density.sum());
        p.record("energy", || u.energy.sum());
        p.record("least", || u.density.min(scheme.law.primitive(&u).pressure).minimum());
        record_redone(p);
        p.land_on(end);
    })
    .unwrap();
    assert!(record(&simulation, "least").iter().all(|&least| least > 0.0));
    for total in ["mass", "energy"] {
        assert_close(last(&simulation, total), record(&simulation, total)[0], 1e-13);
    }
    last(&simulation, "redone")
}

fn record_redone(p: &Setup) {
    let redone = p.state("redone", || Field::from(0.0));
    p.redo_if(false.into(), &redone, || redone + 1.0);
    p.record("redone", || redone.mean());
}

/// Two streams part at Mach 85, leave a vacuum, and hit the walls.
fn parting() -> Primitive {
    gas(1.0, coordinate(Axis::X).lt(0.5).select(-10.0, 10.0), 0.01)
}

#[test]
fn every_scheme_survives_a_vacuum() {
    let mut redone = 0.0;
    for (name, reconstruction) in reconstruction::NAMED {
        for (method, stepping) in Stepping::named() {
            for (solver, riemann) in Euler::SOLVERS {
                println!("{name}, {method}, {solver}");
                let scheme =
                    || FiniteVolume { reconstruction, stepping, riemann, ..Euler::scheme(1.4) };
                redone += survive(Grid::new([Span::bounded(20)]), 0.04, scheme, parting);
            }
        }
    }
    assert!(redone > 0.0);
}

#[test]
fn the_default_survives_wild_noise_in_every_dimension() {
    for (dims, cells) in [(1, 200), (2, 20), (3, 7)] {
        let noise = |salt: f64| {
            let phase: Field = axes().map(|a| index(a).to_real() * [12.99, 78.23, 37.72][a]).sum();
            (4375.85 * (phase + salt).sin()).sin()
        };
        let wild = || {
            let velocity = Vector::from_fn(|a| 10.0 * noise([1.0, 2.0, 3.0][a]));
            Primitive {
                velocity,
                ..gas((6.0 * noise(4.0)).exp(), 0.0, (6.0 * noise(5.0) - 6.0).exp())
            }
        };
        let grid = Grid::new(vec![Span::bounded(cells); dims]);
        assert!(survive(grid, 0.2 / cells as f64, || Euler::scheme(1.4), wild) > 0.0);
    }
}

#[test]
fn an_ordinary_shock_is_never_redone() {
    let sod = || {
        let left = coordinate(Axis::X).lt(0.5);
        gas(left.select(1.0, 0.125), 0.0, left.select(1.0, 0.1))
    };
    assert_eq!(survive(Grid::new([Span::bounded(50)]), 0.5, || Euler::scheme(1.4), sod), 0.0);
}

#[test]
fn a_flood_over_a_dry_hill_seldom_is() {
    let simulation = run(Grid::new([Span::bounded(30); 2]), |p| {
        let radius = axes().map(|a| (coordinate(a) - 0.5).powi(2)).sum::<Field>().sqrt();
        let hill = (0.2 - radius).max(0.0).extended(Boundary::Outflow);
        ShallowWater::scheme(9.81, Some(hill)).solve(p, 0.3, || shallow_water::Primitive {
            depth: coordinate(Axis::X).lt(0.25).select(0.1, 0.0),
            velocity: Vector::from_fn(|_| 0.0.into()),
        });
        record_redone(p);
        p.stop_after(150);
    });
    assert!(last(&simulation.unwrap(), "redone") <= 3.0);
}

#[test]
fn a_careful_step_leaves_smooth_flow_alone() {
    let gap = eval(&Grid::new([Span::periodic(16); 2]), || {
        let (scheme, ripple) =
            (Euler::scheme(1.4), 0.2 * (std::f64::consts::TAU * coordinate(Axis::X)).sin());
        let (u, t, dt) =
            (scheme.law.conserved(&gas(1.0 + ripple, ripple, 1.0)), 0.0.into(), 0.01.into());
        (scheme.step(&u, t, dt) - scheme.careful_step(&u, t, dt)).energy.abs().maximum().known()
    });
    assert_eq!(gap, Some(0.0));
}

#[test]
fn what_cannot_be_saved_is_an_error() {
    let failure = |cfl: f64, pressure: f64| {
        let outcome = run(Grid::new([Span::bounded(20)]), |p| {
            Euler::scheme(1.4)
                .solve(p, cfl, || Primitive { pressure: pressure.into(), ..parting() });
            p.stop_after(1);
        });
        outcome.err().unwrap().to_string()
    };
    assert!(
        failure(0.3, -1.0)
            .contains("the initial state has a density or pressure that is not positive")
    );
    assert!(failure(1.5, 1.0).contains("`density` is NaN in cell"));
}
