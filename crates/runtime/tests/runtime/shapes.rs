//! Programs of shapes that random ones seldom have, against Eval.

use bingata_compiler::{Choose, Knob};
use bingata_effects::handle;
use bingata_machine::Axis::{X, Y};
use bingata_machine::{Boundary, Elem, Field, Fields, Grid, Input, Span, Type, Value, stage};
use bingata_runtime::Cpu;
use bingata_testing::{numbers, random_data, run};

use crate::cpu::call;

#[track_caller]
fn check_bits(x: Span, program: impl FnOnce(Field, Field) -> Vec<Value>) {
    check_bits_on(Grid::new([x, Span::bounded(70)]), program);
}

#[track_caller]
fn check_bits_on(grid: Grid, program: impl FnOnce(Field, Field) -> Vec<Value>) {
    let ty = Type::field(Elem::F64);
    let body = |inputs: &[Value]| program(Field::new(inputs[0]), Field::new(inputs[1]));
    let graph = stage(grid.space(), &["u", "v"].map(|name| Input::new(name, ty)), body);
    let inputs = random_data(0, &grid, [ty; 2]);
    let found = numbers(&call(&Cpu::new(grid, Some(2)).unwrap(), &graph, &inputs));
    let expected = numbers(&run(&graph, &grid, &inputs));
    assert_eq!(found.into_iter().zip(expected).find(|(a, b)| a != b), None);
}

#[test]
fn the_maximum_of_a_formula_too_long_for_one_stage() {
    check_bits(Span::bounded(37), |u, v| {
        vec![(2..400).map(|k| u * (v + f64::from(k))).sum::<Field>().maximum().value()]
    });
}

#[test]
fn ghosts_that_only_a_later_sweep_needs_leave_those_of_another_rule_alone() {
    check_bits(Span::bounded(37), |u, v| {
        let [later, now] = [Boundary::Mirror, Boundary::outside(0.5)].map(|rule| u.extended(rule));
        let shared = (now * now + 1.0).sqrt();
        let (flux, scaled) = (now / shared, later * shared);
        let rise = flux.shift(X, 1) - flux.shift(X, -1);
        [scaled, rise, now.shift(Y, 3) * v, later.shift(X, 1) * v.maximum()]
            .map(Field::value)
            .into()
    });
}

#[test]
fn zeros_beyond_a_wall_wrap_around_the_other_axis() {
    check_bits(Span::periodic(37), |u, v| {
        let beyond = u.extended(Boundary::outside(0.0)).shift(X, 2).shift(Y, 1);
        vec![(beyond + v).value()]
    });
}

/// Sweeps each plane whole, three rows at a time, and stores what it can.
fn in_bands(Choose { knob, advice }: Choose) -> usize {
    match knob {
        Knob::BandDepth => 3,
        Knob::TileWidth | Knob::TileDepth => 1000,
        Knob::StoreCost => 0,
        _ => advice,
    }
}

#[test]
fn bands_hand_on_rows_that_are_read_only_where_they_wrap() {
    let grid = Grid::new([Span::periodic(2), Span::periodic(20), Span::periodic(9)]);
    let program = |u: Field, v: Field| {
        let beside = (u / (v * v + 1.0).sqrt()).shift(X, 3);
        vec![(beside.shift(Y, 1) - beside.shift(Y, -1)).value()]
    };
    handle(in_bands, || check_bits_on(grid, program));
}

#[test]
fn bands_meet_walls_whose_values_follow_the_state() {
    let program = |u: Field, v: Field| {
        let step = |u: Field, _| {
            let wall =
                Boundary::Value(u.extended(Boundary::Outflow) * v.extended(Boundary::Mirror));
            u + 0.1 * u.extended(wall).laplacian(4)
        };
        vec![(0..2).fold(u, step).value()]
    };
    let channel = Grid::new([Span::periodic(11), Span::bounded(26), Span::periodic(9)]);
    handle(in_bands, || check_bits_on(channel, program));
}
