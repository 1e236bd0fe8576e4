//! The built-in models, as case files reach them.

use crate::bench::{Bench, assert_close};

const LAKE: &str = r#"
grid.x = { cells = 16, boundary = "wall" }
grid.y = { cells = 12, boundary = ["outflow", "wall"] }
model = { name = "shallow-water", bed = "ground" }
parameters.ground = "0.3 * x + 0.2 * y + exp(-30 * ((x - 0.5)^2 + (y - 0.5)^2))"
initial.depth = "max(0, 0.8 - ground)"
time.steps = 20
record.stirring = "maximum(abs(velocity_x) + abs(velocity_y))"
record.level = "maximum(if(depth > 1e-9, surface, 0))"
"#;

const SHOT: &str = r#"
grid.x = { cells = 30, boundary = "outflow" }
grid.y = { cells = 24, boundary = ["outflow", { value = 0 }] }
parameters.c = 1
time = { end = 0.6, dt = 0.007 }

[model]
name = "acoustic"
speed = "c * (1.5 - 0.5 * y)"
order = 4
layer = 5
sources = [[0.4, 0.7]]
wavelet = "exp(-((t - 0.2) / 0.06)^2)"
receivers = { from = [0.3, 0.9], to = [0.7, 0.9], count = 3 }
"#;

const PLASMA: &str = r#"
grid.x = { cells = 12, boundary = "wall" }
grid.y = { cells = 10, boundary = "periodic" }
model.name = "mhd"
initial = { density = 1, pressure = "1 + x", velocity_x = "sin(2 * pi * y)", magnetic_y = "1 + x" }
time.steps = 20
record = { total = "sum(energy)", error = "maximum(abs(divergence))" }
"#;

#[test]
fn a_lake_with_an_island_stays_at_rest() {
    let bench = Bench::with(LAKE);
    for reconstruction in ["constant", "van-leer", "weno5"] {
        bench.run(&[&format!("model.reconstruction={reconstruction}")]).done();
        assert!(bench.history("stirring")[20] < 1e-12, "{reconstruction}");
        assert_close(bench.history("level")[20], 0.8, 1e-13);
    }
    bench.run(&["initial.depth=0.8 - ground"]).fails(2, &["`depth` must be 0 or more"]);
    bench.run(&["model.bed=t"]).fails(2, &["cannot read `t`"]);
    bench.run(&["model.riemann=hllc"]).fails(2, &["hll"]);
}

#[test]
fn a_plasma_between_walls_keeps_its_energy() {
    let bench = Bench::with(PLASMA);
    for reconstruction in ["van-leer", "weno5"] {
        bench.run(&[&format!("model.reconstruction={reconstruction}")]).done();
        assert_close(bench.history("total")[20], bench.history("total")[0], 1e-13);
        assert_eq!(bench.history("error")[0], 0.0);
    }
}

#[test]
fn viscosity_damps_a_shear_wave() {
    let bench = Bench::with(
        r#"
        grid.x = { cells = 32, boundary = "periodic" }
        grid.y = { cells = 1, boundary = "periodic" }
        model = { name = "euler", viscosity = 0.02, conductivity = 0.01 }
        initial = { density = 2, pressure = 1, velocity_x = 0, velocity_y = "1e-4 * sin(2 * pi * x)" }
        time.end = 1
        record.peak = "maximum(velocity_y)"
        "#,
    );
    bench.run(&[]).done();
    let peaks = bench.history("peak");
    let exact = (-0.01 * std::f64::consts::TAU.powi(2)).exp();
    assert_close(peaks[peaks.len() - 1] / peaks[0], exact, 2e-3);
    bench.run(&["model.viscosity=-1"]).fails(2, &["`viscosity` must be 0 or more", "viscosity=-1"]);
}

#[test]
fn receivers_may_be_a_line_a_list_or_a_file() {
    let bench = Bench::with(SHOT);
    bench.write("line.csv", "name;y;x\r\nwest;0,9;0,3\r\nmiddle;0,9;0,5\r\n");
    bench.write_array("line.npy", &[2, 2], vec![0.3, 0.9, 0.5, 0.9]);
    bench.run(&[]).done();
    let heard = bench.history("receiver_1");
    assert!(heard.iter().any(|p| p.abs() > 0.01));
    for form in ["[[0.3, 0.9], [0.5, 0.9]]", "{ file = \"line.csv\" }", "{ file = \"line.npy\" }"] {
        bench.run(&[&format!("model.receivers={form}")]).done();
        assert_eq!(bench.history("receiver_1"), heard, "{form}");
    }
}

#[test]
fn the_misfit_against_a_runs_own_history_leads_back_to_its_speed() {
    let bench = Bench::with(SHOT);
    bench.run(&[]).done();
    bench.write("observed.csv", bench.bytes("out/history.csv"));
    let traces = "model.traces={ file = \"observed.csv\", time = \"t\" }";
    let misfit = |c: f64| {
        bench.run(&[traces, &format!("parameters.c={c}")]).done();
        bench.summary()["objective"].as_f64().unwrap()
    };
    assert_eq!(misfit(1.0), 0.0);
    let slope = (misfit(1.1001) - misfit(1.0999)) / 2e-4;
    bench
        .call("grad case.toml --wrt c --out slope --backend eval", &[traces, "parameters.c=1.1"])
        .done();
    assert!(slope > 0.0);
    assert_close(bench.array("slope/gradient/c")[0], slope, 1e-5);
    bench.run(&[traces, "model.receivers.count=4"]).fails(2, &["3 traces for 4 receivers"]);
}

#[test]
fn mistakes_in_a_shot_are_named() {
    let bench = Bench::with(SHOT);
    for (change, phrase) in [
        ("model.order=5", "must be even"),
        ("model.layer=15", "would take 30 of the 30 cells"),
        ("model.speed=x - 0.5", "`speed` must be more than 0"),
        ("model.sources=[[0.5, 1.5]]", "outside the box"),
        ("model.sources=[0.5, 0.5]", "a point, written [x, y]"),
        ("model.wavelet=", "needs `wavelet`"),
        ("grid.x.boundary={ value = 1 }", "a free surface"),
        ("time.integrator=rk4", "leapfrog"),
    ] {
        bench.run(&[change]).fails(2, &[phrase]);
    }
}
