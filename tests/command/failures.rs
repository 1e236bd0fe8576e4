//! Runs that fail: with exit status 1, a cause, and the last good state.

use std::process::Command;

use crate::bench::{BACKENDS, Bench, HEAT, Outcome, project_file};

#[test]
fn a_blow_up_names_its_step_field_and_cell() {
    for backend in BACKENDS {
        let bench = Bench::with(HEAT);
        let changes = ["initial.u=ix == 4 and iy == 1", "update.u=1e30 * u", "time.steps=1000"];
        let outcome = bench.call(&format!("run case.toml --out out --backend {backend}"), &changes);
        outcome.fails(1, &["`u` is inf", "step 11", "ix = 4, iy = 1", "x = 0.75, y = 0.375"]);
        outcome.fails(1, &["unstable", "of step 10"]);
        assert!(bench.array("out/last-good/u")[10] > 9e299);
        assert_eq!(bench.history("step").last(), Some(&10.0));
        assert!(!bench.path("out/summary.json").exists() && !bench.path("out/final").exists());
    }
}

#[test]
fn so_does_a_model_whose_steps_are_too_long() {
    let bench = Bench::with(project_file("examples/kelvin-helmholtz.toml").replace("512", "16"));
    let outcome = bench.run(&["time.cfl=5"]);
    outcome.fails(1, &["`density` is NaN in cell (ix = ", "time.cfl=5", "take shorter steps"]);
    assert!(bench.array("out/last-good/pressure").iter().all(|&pressure| pressure > 0.0));
}

#[test]
fn a_bad_start_costs_no_earlier_results() {
    let bench = Bench::with(HEAT);
    bench.run(&[]).done();
    bench.run(&["initial.u=sqrt(ix - 1)"]).fails(1, &["`u` is NaN", "ix = 0", "initial"]);
    bench.run(&["record.rate=t / dt"]).fails(1, &["`rate` is NaN at step 0", "if(step > 0"]);
    let shown = ["define.root=sqrt(u - 1)", "output.fields=['root']"];
    bench.run(&shown).fails(1, &["`root` is NaN in cell (ix = 0, iy = 0) at step 0"]);
    bench.run(&["update.u=u / 0"]).fails(1, &["after step 1", "results in out are as they were"]);
    bench.run(&["time.dt=0 * t"]).fails(1, &["dt is 0 in step 1"]);
    assert_eq!(bench.summary()["steps"], 10);
}

#[test]
fn no_result_holds_a_nan() {
    for backend in BACKENDS {
        let bench = Bench::with(HEAT);
        let line = format!("run case.toml --out out --overwrite --backend {backend}");
        let outcome = bench.call(&line, &["record.root=sqrt(5 - step)"]);
        outcome.fails(1, &["record `root` is NaN at step 6", "sqrt(5 - step)", "of step 5"]);
        assert_eq!(bench.history("root").last(), Some(&0.0));
        let shown = ["define.root=sqrt(ix + 5 - step)", "output.fields=['root']"];
        bench.call(&line, &shown).fails(1, &["`root` is NaN in cell (ix = 0, iy = 0) at step 10"]);
        assert!(!bench.path("out/summary.json").exists());
        assert_eq!(bench.array("out/last-good/u").len(), 24);
        bench.call(&line, &["record.frequency=1 / t"]).done();
    }
}

#[test]
fn a_step_must_be_positive_and_an_objective_finite() {
    let bench = Bench::with(HEAT);
    bench.run(&["time.dt=3 - step"]).fails(1, &["dt is 0 in step 4", "3 - step"]);
    let term = bench.run(&["objective.each_step=sqrt(5 - step)"]);
    term.fails(1, &["term for step 6 is NaN", "sqrt(5 - step)", "of step 5"]);
    bench.run(&["objective.final=log(-mean(u))"]).fails(1, &["the objective is NaN"]);
    assert!(!bench.path("out/summary.json").exists());
}

#[test]
fn with_no_c_compiler_a_run_says_so_and_goes_on() {
    let bench = Bench::with(HEAT);
    let mut command = bench.command(&["run", "case.toml", "--out", "out"]);
    let outcome = command.env_remove("CC").env("PATH", bench.path("nothing")).output().unwrap();
    let notice = String::from_utf8(outcome.stderr).unwrap();
    assert!(notice.lines().count() == 1 && notice.contains("install gcc or clang"), "{notice}");
    assert_eq!(bench.summary()["backend"], "eval");
}

#[test]
fn frames_fit_in_the_memory_that_a_run_asks_for() {
    // A field takes 33 MB, so the cap allows the three that a run needs, but no copies for frames.
    let axes =
        ["x", "y", "z"].map(|it| format!("grid.{it} = {{ cells = 160, boundary = 'periodic' }}\n"));
    let rest = "initial.u = 'x'\nupdate.u = '(u + u[x-1]) / 2'\ntime.steps = 3\noutput.every = 1";
    let bench = Bench::with(axes.concat() + rest);
    let capped = "ulimit -d 170000 && exec \"$0\" run case.toml --out out --threads 1";
    let mut shell = Command::new("sh");
    shell.args(["-c", capped, env!("CARGO_BIN_EXE_bingata")]).current_dir(bench.path(""));
    Outcome::from(shell.env("BINGATA_CACHE", bench.path("kernels")).output().unwrap()).done();
    assert_eq!(bench.summary()["steps"], 3);
}
