//! The acoustic model.

use bingata::axes;
use bingata::schemes::acoustic::{Acoustic, Face};
use pyo3::prelude::*;

use crate::error::{choose, refused};
use crate::operations::even_order;
use crate::session::{Term, staged};

const FACES: [(&str, Face); 3] =
    [("absorbing", Face::Absorbing), ("rigid", Face::Rigid), ("free", Face::Free)];

/// What Python chooses of an [`Acoustic`] scheme.
#[derive(FromPyObject)]
pub struct Medium {
    speed: Term,
    order: i64,
    layer: u16,
    /// The lower and upper face of each axis.
    faces: Vec<[String; 2]>,
    /// Without one, the problem has its own `dt`.
    cfl: Option<Term>,
}

/// Declares the state and its step, with `source(pressure)` as the source. Returns the pressure.
#[pyfunction]
pub fn acoustic(chosen: Medium, pressure: Term, source: &Bound<PyAny>) -> PyResult<Term> {
    staged(|s| {
        let mut medium = Acoustic::new(s.field(chosen.speed)?);
        (medium.order, medium.layer) = (even_order(chosen.order)?, chosen.layer.into());
        for (axis, [lower, upper]) in axes().zip(&chosen.faces) {
            medium.faces[axis] = [choose("face", lower, FACES)?, choose("face", upper, FACES)?];
        }
        medium.check(&s.grid).map_err(refused)?;
        let (p, pressure) = (s.setup, s.field(pressure)?);
        let wave = p.state_from("", || medium.start(pressure, 0.0.into()));
        if let Some(cfl) = chosen.cfl.map(|cfl| s.scalar(cfl)).transpose()? {
            p.time_step(|| medium.time_step(cfl));
        }
        let pressure = s.term(wave.pressure.value());
        let source = || s.call_for_field(source, (pressure,));
        p.update(&wave, || medium.step(&wave, source(), p.last_dt(), p.dt()));
        Ok(pressure)
    })
}
