//! What the planner shares, stores and recomputes, shown by counting.

use bingata_compiler::rows::{carry_extremes, planes_at_once};
use bingata_compiler::{Choose, Knob, Plan, Purpose, Stage, Step, Sweep};
use bingata_effects::handle;
use bingata_machine::{
    Axis, Binary, Boundary, Elem, Field, Fields, Grid, Input, Op, Scalar, Span, Type, Unary, Value,
    index, point, stage,
};
use bingata_testing::{Options, random_program, seeds};
use fastrand::Rng;

const X: Axis = Axis::X;

fn plan_on(span: Span, program: impl FnOnce(Field, Field) -> Vec<Value>) -> Plan {
    let inputs = ["u", "v"].map(|name| Input::new(name, Type::field(Elem::F64)));
    let body = |inputs: &[Value]| program(Field::new(inputs[0]), Field::new(inputs[1]));
    Plan::new(&stage(Grid::new([span; 2]).space(), &inputs, body))
}

fn plan(program: impl FnOnce(Field, Field) -> Vec<Value>) -> Plan {
    plan_on(Span::periodic(8), program)
}

fn stages(plan: &Plan) -> Vec<&Stage> {
    plan.sweeps().flat_map(Sweep::stages).collect()
}

fn count(plan: &Plan, is_wanted: impl Fn(&Op<usize>) -> bool) -> usize {
    stages(plan).iter().flat_map(|stage| stage.body.ops()).filter(|(op, _)| is_wanted(op)).count()
}

fn roots(plan: &Plan) -> usize {
    count(plan, |op| matches!(op, Op::Unary(Unary::Sqrt, _)))
}

fn arrays_written(plan: &Plan) -> usize {
    let steps = plan.sweeps().flat_map(|sweep| &sweep.steps);
    steps.filter(|step| matches!(step, Step::Keep(_))).count()
}

#[test]
fn a_costly_flux_written_for_both_faces_is_computed_once() {
    let flux = |left: Field, right: Field| (left * right).sqrt();
    let plan = plan(|u, _| vec![(flux(u, u.shift(X, 1)) - flux(u.shift(X, -1), u)).value()]);
    assert_eq!((stages(&plan).len(), roots(&plan)), (2, 1));
}

#[test]
fn a_cheap_difference_is_computed_again_rather_than_stored() {
    let plan = plan(|u, _| {
        let rise = u.shift(X, 1) - u;
        vec![(rise * rise.shift(X, -1)).value()]
    });
    assert_eq!(stages(&plan).len(), 1);
    assert_eq!(count(&plan, |op| matches!(op, Op::Binary(Binary::Sub, ..))), 2);
}

#[test]
fn the_components_of_a_flux_share_one_stage_and_their_wave_speed() {
    let plan = plan(|u, v| {
        let speed = (u * v.shift(X, 1)).sqrt();
        [u, v].map(|q| q * speed).map(|flux| (flux - flux.shift(X, -1)).value()).into()
    });
    assert_eq!((stages(&plan).len(), roots(&plan)), (2, 1));
}

#[test]
fn work_moves_to_the_earlier_stage_where_that_stores_less() {
    let plan = plan(|u, v| {
        let parts = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(|k| (u * v).sqrt() / (u + k));
        let here: Field = parts.iter().copied().sum();
        let there = parts.into_iter().reduce(|a, b| a * b).unwrap();
        vec![(here + there.shift(X, 1)).value()]
    });
    assert_eq!(stages(&plan)[0].stores.len(), 2);
}

#[test]
fn fused_steps_share_one_kernel_and_write_one_array() {
    let plan = plan_on(Span::bounded(8), |u, _| {
        let step = |u: Field| {
            let u = u.extended(Boundary::Mirror);
            0.5 * (u.shift(X, -1) + u.shift(X, 1))
        };
        vec![(0..8).fold(u, |u, _| step(u)).value()]
    });
    let stages = stages(&plan);
    assert_eq!((plan.sweeps().count(), stages.len(), arrays_written(&plan)), (1, 8, 1));
    assert!(stages.iter().all(|stage| stage.body == stages[0].body));
}

#[test]
fn a_reduction_that_feeds_a_field_ends_a_sweep_and_only_costly_work_is_kept() {
    let normalised = |f: Field| vec![(f / f.sum()).value()];
    let cheap = plan(|u, _| normalised(u * u));
    let costly = plan(|u, _| normalised(u.exp().sin().tanh()));
    assert_eq!([&cheap, &costly].map(|plan| plan.sweeps().count()), [2, 2]);
    assert_eq!([&cheap, &costly].map(arrays_written), [1, 2]);
}

#[test]
fn an_output_that_is_an_input_costs_nothing() {
    let plan = plan_on(Span::bounded(8), |u, _| vec![u.extended(Boundary::Outflow).hold().value()]);
    assert_eq!(plan.sweeps().count(), 0);
}

#[test]
fn a_thousand_sources_and_receivers_need_two_small_kernels() {
    let plan = plan(|u, _| {
        let places = || (0..1000).map(|i| [Scalar::from(f64::from(i) / 1000.0), 0.5.into()]);
        let next = u + places().map(|place| point(&place)).sum::<Field>();
        places().map(|place| next.at(&place).value()).chain([next.value()]).collect()
    });
    assert_eq!(stages(&plan).len(), 2);
    assert!(stages(&plan).iter().all(|stage| stage.body.temps.len() < 5));
}

#[test]
fn a_sum_over_one_row_is_narrowed_to_it() {
    let plan = plan(|u, _| vec![index(Axis::Y).eq(3).select(u * u, 0.0).sum().value()]);
    let Purpose::Reduce { tests, .. } = &stages(&plan)[0].purpose else { panic!("no reduction") };
    assert_eq!(Vec::from_iter(tests.iter().map(|test| test.axis)), [Axis::Y]);
}

#[test]
fn sums_over_different_rows_share_a_body() {
    let row = |u: Field, iy: i32| index(Axis::Y).eq(iy).select(u, 0.0).sum().value();
    let plan = plan(|u, _| vec![row(u, 3), row(u, 5)]);
    assert_eq!(stages(&plan)[0].body, stages(&plan)[1].body);
}

#[test]
fn a_long_formula_is_cut_into_stages_that_hand_on_little() {
    let plan = plan(|u, v| vec![(1..=1000).map(|k| u / (v + f64::from(k))).sum::<Field>().value()]);
    assert_eq!(count(&plan, |op| matches!(op, Op::Binary(Binary::Div, ..))), 1000);
    assert!(
        stages(&plan)
            .iter()
            .all(|stage| stage.body.ops().count() <= 1010 && stage.stores.len() <= 2)
    );
}

#[test]
fn a_receiver_of_a_costly_stencil_does_no_work_on_the_grid() {
    let plan = plan(|u, _| vec![u.sin().exp().laplacian(4).at(&[0.3.into(); 2]).value()]);
    assert!(stages(&plan).iter().all(|stage| stage.is_sparse()));
}

#[test]
fn many_reductions_are_spread_over_stages() {
    let plan = plan(|u, v| (1..=300).map(|k| ((u / v) * f64::from(k)).sum().value()).collect());
    assert!(stages(&plan).iter().all(|stage| stage.body.results.len() <= 12));
}

#[test]
fn a_stencil_between_walls_is_kept_across_a_reduction_and_not_repeated() {
    let plan = plan_on(Span::bounded(8), |u, v| {
        let costly = u.extended(Boundary::Mirror).shift(X, -1).sqrt().exp().sin();
        vec![(costly + v * costly.sum()).value()]
    });
    assert_eq!((plan.sweeps().count(), roots(&plan)), (2, 1));
}

#[test]
fn the_fields_of_a_step_share_a_stage_though_each_has_its_own_rule() {
    let plan = plan_on(Span::bounded(8), |u, v| {
        let step = |fields: [Field; 2]| {
            let [u, v] = fields.map(|field| field.extended(Boundary::Mirror));
            [u + v.shift(X, 1), v - u.shift(X, -1)]
        };
        step(step(step([u, v]))).map(Field::value).into()
    });
    assert_eq!(stages(&plan).len(), 3);
}

#[test]
fn a_sweep_too_deep_for_any_cache_is_divided_where_least_is_kept() {
    let stage = |u: Field| {
        let flux: Field =
            (1..60).map(|k| (u.shift(X, -4) + f64::from(k)).sqrt() / u.shift(X, 4)).sum();
        u + flux - flux.shift(X, 1)
    };
    let plan = plan(|u, _| vec![stage(stage(stage(u))).value()]);
    assert_eq!((plan.sweeps().count(), arrays_written(&plan), roots(&plan)), (3, 3, 3 * 59));
}

#[test]
fn no_stage_of_a_random_adjoint_loads_what_it_stores() {
    for seed in seeds(0, 150) {
        let (_, graph, _) = random_program(seed, Options { statements: 40, ..Options::default() });
        let is_real = |ty: Type| ty.elem.is_real();
        let wrt = Vec::from_iter((0..graph.inputs.len()).filter(|&i| is_real(graph.inputs[i].ty)));
        let of = (0..graph.outputs.len()).filter(|&o| is_real(graph[graph.outputs[o]].ty));
        let adjoint = graph.adjoint(&wrt, &Vec::from_iter(of), &[]);
        let choose = |Choose { knob, advice }| {
            let choices = [advice, if knob == Knob::StageLength { 6 } else { 1 }, 20];
            choices[Rng::with_seed(seed * 32 + knob as u64).usize(..3)]
        };
        for stage in stages(&handle(choose, || Plan::new(&adjoint))) {
            assert!(stage.loads.iter().all(|buffer| !stage.stores.contains(buffer)), "seed {seed}");
        }
    }
}

#[test]
fn the_last_stage_takes_the_extremes_of_its_results_but_not_their_sums() {
    let stages_for = |reduce: fn(Field) -> Scalar| {
        let plan =
            plan(|u, _| [u.laplacian(2)].map(|next| [next.value(), reduce(next).value()]).concat());
        stages(&carry_extremes(plan)).len()
    };
    assert_eq!([stages_for(Field::maximum), stages_for(Field::sum)], [1, 2]);
}

#[test]
fn long_sums_that_share_their_terms_are_cut_where_few_values_are_alive() {
    let plan = plan(|u, v| {
        let terms = || (2..600).map(|k| v / (u + f64::from(k)));
        vec![terms().sum::<Field>().value(), terms().map(|it| it * it).sum::<Field>().value()]
    });
    let stores = Vec::from_iter(stages(&plan).iter().map(|stage| stage.stores.len()));
    assert!(stores.len() > 2 && stores.iter().all(|&count| count < 10), "{stores:?}");
}

#[test]
fn rows_of_a_dense_kernel_are_computed_together() {
    let plan = plan(|u, _| {
        let cells = (0..81).map(|k| u.shift(X, k % 9).shift(Axis::Y, k / 9));
        vec![cells.sum::<Field>().value()]
    });
    assert_eq!(planes_at_once(&stages(&plan)[0].body, 2), 4);
}
