use std::sync::Arc;

use bingata_compiler::rows::InstructionSet;
use bingata_runtime::{Backend, Cache, Cpu, Ranks, Toolchain};

use super::*;

#[test]
fn a_blow_up_names_its_step_field_and_cell() {
    let grid = Grid::new([Span::periodic(4), Span::periodic(3)]);
    for (depth, claimed_bytes) in [(1, None), (8, None), (1, Some(32 << 20)), (8, Some(32 << 20))] {
        let mut probe = Probe::new(grid, depth);
        probe.claimed_bytes = claimed_bytes;
        let mut simulation = probe.simulate(|p| {
            let hot = || (index(X).eq(2) & index(Y).eq(1)).select(1.0, 0.0);
            let (calm, u) = (p.state("calm", sine), p.state("u", hot));
            p.update(&[calm, u], || [calm + 0.0 * u, 8.0 * u]);
            p.record("peak", || u.maximum());
            p.stop_after(1000);
        });
        // 8^342 = 2^1026 is the first power to overflow.
        let message = simulation.run().unwrap_err().to_string();
        assert!(
            message.starts_with("`u` is inf in cell (ix = 2, iy = 1) after step 342"),
            "{message}"
        );
        assert_eq!(simulation.field("u").unwrap().to_f64()[6], 2f64.powi(1023));
        assert_eq!((simulation.steps(), simulation.history().rows().len()), (341, 342));
    }
}

#[test]
fn so_does_that_of_a_large_state_on_the_cpu() {
    let problem = Problem::new(Grid::new([Span::periodic(1500); 2]), |p| {
        let u = p.state("u", || (index(X).eq(2) & index(Y).eq(1400)).select(1.0, 0.0));
        p.update(&u, || 1e15 * u);
        p.stop_after(100);
    });
    let message = Simulation::new(problem.unwrap()).unwrap().run().unwrap_err().to_string();
    assert!(
        message.starts_with("`u` is inf in cell (ix = 2, iy = 1400) after step 21"),
        "{message}"
    );
}

/// Back ends with and without an alarm, for a small state and for a large one.
fn watchers(grid: Grid) -> [Arc<dyn Backend>; 3] {
    let mut large = Probe::new(grid, 8);
    large.claimed_bytes = Some(32 << 20);
    [Arc::new(Probe::new(grid, 8)), Arc::new(large), backend("cpu", grid, Some(2)).unwrap()]
}

/// Checks that `spoil(p, u)`, which joins `hide(u)` in one cell in step 3, ends the run there.
#[track_caller]
fn check_found(hide: fn(Field) -> Field, spoil: fn(&Setup, Field) -> Field, value: &str) {
    let grid = Grid::new([Span::bounded(40), Span::periodic(30)]);
    let problem = Problem::new(grid, |p| {
        let u = p.state("u", || Field::from(1.0));
        let is_due = index(X).eq(0) & index(Y).eq(20) & p.step().eq(2.0);
        let spoilt = spoil(p, is_due.select(0.0, 1.0));
        p.update(&u, || hide(u) + is_due.select(spoilt, 0.0));
        p.stop_after(50);
    });
    for backend in watchers(grid) {
        let mut simulation = Simulation::on(problem.as_ref().unwrap().clone(), backend).unwrap();
        let message = simulation.run().unwrap_err().to_string();
        let wanted = format!("`u` is {value} in cell (ix = 0, iy = 20) after step 3");
        assert!(message.starts_with(&wanted), "{message}");
        assert_eq!(simulation.steps(), 2);
    }
}

fn blurred(u: Field) -> Field {
    u + 0.1 * curvature(u.extended(Boundary::Outflow))
}

fn clipped(u: Field) -> Field {
    blurred(u).gt(0.0).select(blurred(u), 0.0)
}

#[test]
fn a_nan_is_found_even_if_the_next_step_would_hide_it() {
    let ways: [fn(Field) -> Field; 5] = [
        clipped,
        |u| u.lt(2.0).select(u + 0.0 * sine(), 1.0),
        |_| 1.0.into(),
        |u| u.extended(Boundary::Outflow).shift(X, 1),
        |u| u.extended(Boundary::Outflow).shift(X, 2) + u.extended(Boundary::Outflow).shift(X, 1),
    ];
    ways.into_iter().for_each(|hide| check_found(hide, |_, zero| (zero + zero) / zero, "NaN"));
}

#[test]
fn so_is_an_infinity() {
    let ways: [fn(Field) -> Field; 4] = [|u| 1.0 / u, |u| u.max(0.5), Field::exp, Field::tanh];
    ways.into_iter().for_each(|hide| check_found(hide, |_, zero| -1.0 / zero, "-inf"));
}

#[test]
fn so_is_one_that_no_arithmetic_on_fields_has_made() {
    check_found(clipped, |_, _| f64::NAN.into(), "NaN");
    check_found(clipped, |p, _| (1.0 - p.step()).sqrt().into(), "NaN");
    check_found(clipped, |p, _| p.array("holes", || (coordinate(X) - 0.5).sqrt()), "NaN");
    check_found(clipped, |_, zero| (zero - 0.5).ln(), "NaN");
}

/// The CPU back end with this C compiler, if that is installed.
fn built_by(compiler: &str, grid: Grid) -> Option<Arc<dyn Backend>> {
    let toolchain = Toolchain::new(compiler, Cache::open().unwrap());
    let toolchain = toolchain.inspect_err(|_| eprintln!("NOT RUN: there is no {compiler}")).ok()?;
    Some(Arc::new(Cpu::with(grid, None, toolchain, InstructionSet::Avx512)))
}

#[test]
fn so_is_one_that_a_c_compiler_could_work_out_beforehand() {
    let grid = Grid::new([Span::periodic(64)]);
    let problem = Problem::new(grid, |p| {
        let u = p.state("u", || index(X).eq(3).select(1.0, 0.0));
        p.update(&u, || u.min(9.0) + 1.0 / u.eq(6.0).select(0.0, 1.0));
        p.stop_after(50);
    });
    for backend in ["gcc", "clang"].into_iter().filter_map(|compiler| built_by(compiler, grid)) {
        let mut simulation = Simulation::on(problem.as_ref().unwrap().clone(), backend).unwrap();
        let message = simulation.run().unwrap_err().to_string();
        assert!(message.starts_with("`u` is inf in cell (ix = 3) after step 6"), "{message}");
    }
}

#[test]
fn so_is_one_in_a_field_that_is_the_same_everywhere() {
    let grid = Grid::new([Span::periodic(64); 2]);
    let problem = Problem::new(grid, |p| {
        let (u, v) = (p.state("u", sine), p.state("v", || Field::from(1.0)));
        p.update(&[u, v], || [blurred(u) + 1.0 / v, (1.0 / (p.step() - 2.0)).into()]);
        p.stop_after(64);
    });
    for backend in watchers(grid) {
        let mut simulation = Simulation::on(problem.as_ref().unwrap().clone(), backend).unwrap();
        let message = simulation.run().unwrap_err().to_string();
        assert!(message.starts_with("`v` is inf in cell (ix = 0, iy = 0) after step 3"));
    }
}

#[test]
fn all_ranks_hear_an_alarm_that_sounds_on_one() {
    let grid = Grid::new([Span::bounded(40), Span::periodic(30)]);
    let messages = Ranks::on_threads(3, |ranks| {
        let problem = Problem::new(grid, |p| {
            let u = p.state("u", || Field::from(1.0));
            let is_due = index(X).eq(0) & index(Y).eq(25) & p.step().eq(2.0);
            p.update(&u, || clipped(u) - u / is_due.select(0.0, 9.0));
            p.stop_after(50);
        });
        let backend = Arc::new(Cpu::among(grid, Some(1), ranks).unwrap());
        Simulation::on(problem.unwrap(), backend).unwrap().run().unwrap_err().to_string()
    });
    let wanted = "`u` is -inf in cell (ix = 0, iy = 25) after step 3";
    assert!(messages.iter().all(|message| message.starts_with(wanted)), "{messages:?}");
}

#[test]
fn a_false_alarm_changes_nothing() {
    let grid = Grid::new([Span::bounded(40), Span::periodic(30)]);
    let problem = Problem::new(grid, |p| {
        let u = p.state("u", || coordinate(X) - 0.5);
        // From step 11 on, the branch that is not taken is NaN.
        let push = p.step().lt(10.0).select((u * u - p.step() + 9.0).sqrt(), 0.0);
        p.update(&u, || -clipped(-u - 0.01 * push));
        p.stop_after(50);
    });
    let fields = watchers(grid).map(|backend| {
        let mut simulation = Simulation::on(problem.as_ref().unwrap().clone(), backend).unwrap();
        simulation.run().unwrap();
        Vec::from_iter(simulation.field("u").unwrap().to_f64().iter().map(|it| it.to_bits()))
    });
    assert!(fields.iter().all(|field| *field == fields[0]));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_cpu_adds_no_work_to_a_step_that_could_hide_a_nan() {
    let grid = Grid::new([Span::bounded(41), Span::periodic(30)]);
    let Some(backend) = built_by("gcc", grid) else { return };
    let problem = Problem::new(grid, |p| {
        let u = p.state("u", sine);
        p.update(&u, || clipped(u));
        p.record("peak", || u.maximum());
        p.stop_after(51);
    });
    let mut simulation = Simulation::on(problem.unwrap(), backend).unwrap();
    simulation.run().unwrap();
    assert!(!is_pinned(&simulation));
}

fn is_pinned(simulation: &Simulation) -> bool {
    simulation.graph().nodes.iter().any(|node| matches!(node.op, Op::Unary(Unary::Abs, _)))
}

#[test]
fn steps_that_hand_a_nan_on_are_left_as_they_are() {
    type Step = fn(Field, Field) -> [Field; 2];
    let steps: [Step; 5] = [
        |u, v| [u + 0.1 * curvature(u).max(0.0), v],
        |u, v| [coordinate(X).lt(0.3).select(0.0, u + 0.1 * curvature(u)), v],
        |u, before| [2.0 * u - before + 0.1 * curvature(u), u],
        |u, v| [(u.shift(X, -1) + u.shift(X, 1)) / 2.0, v],
        |u, v| [(u + v).gt(0.0).select(1.0, 0.0), v],
    ];
    for step in steps {
        let probe = Probe::new(Grid::new([Span::bounded(4), Span::bounded(3)]), 1);
        let simulation = probe.simulate(|p| {
            let state = p.state("", || [sine(); 2]);
            p.update(&state, || step(state[0].extended(Boundary::Outflow), state[1]));
        });
        assert!(!is_pinned(&simulation));
    }
}

/// The message that building or running a problem on 4 cells ends with.
fn failure(describe: impl FnOnce(&Setup)) -> String {
    let grid = Grid::new([Span::bounded(4)]);
    let run = || {
        let problem = Problem::new(grid, |p| (p.stop_after(20), describe(p)).1)?;
        let mut simulation = Simulation::on(problem, Arc::new(Probe::new(grid, 4)))?;
        simulation.run()?;
        simulation.objective()
    };
    run().unwrap_err().to_string()
}

#[track_caller]
fn check(wanted: &str, describe: impl FnOnce(&Setup)) {
    let message = failure(describe);
    assert!(message.contains(wanted), "{message}");
}

#[test]
fn a_failed_run_says_when() {
    check("dt is 0 in step 7", |p| p.time_step(|| 6.0 - p.step()));
    check("dt is NaN in step 1", |p| p.time_step(|| p.number("a", -1.0).sqrt()));
    check("(ix = 0) at step 0", |p| _ = p.state("u", || (coordinate(X) - 0.5).sqrt()));
    check("the record `r` is NaN at step 0", |p| p.record("r", || p.time() / p.dt()));
    check("the record `r` is NaN at step 6", |p| p.record("r", || (5.0 - p.step()).sqrt()));
    check("term for step 6 is NaN", |p| p.objective(When::EachStep, || (5.0 - p.step()).sqrt()));
    check("the objective is NaN", |p| p.objective(When::Final, || (-p.time()).sqrt()));
}

#[test]
fn a_condition_is_checked_with_its_formula() {
    let until = |p: &Setup, end: f64| {
        require(p.time().le(end), "past the data");
        p.time()
    };
    check("past the data (at step 6)", |p| p.record("r", || until(p, 5.0)));
    check("past the data (at step 0)", |p| p.record("r", || until(p, -1.0)));
    check("past the data (at step 1)", |p| p.objective(When::EachStep, || until(p, -1.0)));
    check("past the data (at step 20)", |p| p.objective(When::Final, || until(p, 5.0)));
    check("past the data (at step 0)", |p| _ = p.state("u", || Field::from(until(p, -1.0))));
    check("past the data (at step 7)", |p| {
        let u = p.state("u", sine);
        p.update(&u, || u + until(p, 5.0));
    });
    check("too big (at step 0)", |p| require(p.number("a", 2.0).lt(1.0), "too big"));
}

#[test]
fn a_mistake_in_a_problem_is_named() {
    check("`a` is declared twice", |p| _ = (p.number("a", 1.0), p.number("a", 2.0)));
    check("a parameter cannot read `t`", |p| _ = p.number("a", p.time()));
    check("cannot end at -1", |p| p.stop_at(-1.0));
    check("only the fields that `state` returned", |p| _ = p.update(&sine(), sine));
    check("[3, 1, 1] cells along x, y and z, but the grid has [4, 1, 1]", |p| {
        p.array("c", || Field::load(Array::collect([3, 1, 1], Elem::F64, [0.0; 3])));
    });
    check("`u` is read outside the box along x", |p| {
        let u = p.state("u", sine);
        p.update(&u, || curvature(u));
    });
    check("2000 cells away, and the limit is 1024", |p| {
        p.state("u", || sine().shift(X, 2000));
    });
    check("cannot read dt, because dt reads `u`", |p| {
        let u = p.state("u", || sine() * p.dt());
        p.time_step(|| u.maximum());
    });
}

#[test]
fn a_wrong_name_or_value_changes_nothing() {
    let mut simulation = simulate(line(4), burgers);
    let message = simulation.set("mu", 1.0).unwrap_err().to_string();
    assert_eq!(message, "there is no input `mu`; choose from `nu`, `force`, `initial.u`");
    let short = Array::collect([3, 1, 1], Elem::F64, [0.0; 3]);
    assert!(simulation.set("nu", short.clone()).unwrap_err().is_bad_input());
    assert!(simulation.set("force", short).unwrap_err().is_bad_input());
    assert_eq!(simulation.get("nu").unwrap(), Datum::Scalar(0.02));
}

#[test]
fn a_grid_that_cannot_fit_is_refused_before_allocating() {
    let grid = Grid::new([Span::periodic(1 << 16); 3]);
    let probe = Probe::new(grid, 1);
    let problem = Problem::new(grid, |p| _ = p.state("u", sine)).unwrap();
    let message = Simulation::on(problem, Arc::new(probe.clone())).err().unwrap().to_string();
    assert!(message.starts_with("this grid needs 6 PiB of memory"), "{message}");
    assert_eq!((probe.compiles(), probe.most_alive()), (0, 0));
}
