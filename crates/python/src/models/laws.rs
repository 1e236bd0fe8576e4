//! The built-in conservation laws.

use bingata::schemes::euler::{Conduction, Euler, Gravity, Viscosity};
use bingata::schemes::mhd::{Mhd, Vector3};
use bingata::schemes::shallow_water::ShallowWater;
use bingata::schemes::{self, Process};
use bingata::{Field, Fields, Scalar, Vector, axes};
use pyo3::prelude::*;

use super::finite_volume::{Law, Physics};
use crate::session::{Term, staged, with_current};

/// `acceleration(w, t)` gives a field for each axis.
#[pyfunction]
pub fn euler(
    gamma: Term,
    tracers: usize,
    acceleration: Option<Py<PyAny>>,
    viscosity: Option<Term>,
    conductivity: Option<Term>,
) -> PyResult<Law> {
    staged(|s| {
        let mut processes: Vec<Box<dyn Process<Euler>>> = Vec::new();
        processes.extend(acceleration.map(|function| Box::new(gravity(function)) as _));
        if let Some(mu) = viscosity {
            processes.push(Box::new(Viscosity(s.scalar(mu)?)));
        }
        if let Some(kappa) = conductivity {
            processes.push(Box::new(Conduction(s.scalar(kappa)?)));
        }
        let any = Field::from(1.0);
        let (velocity, tracers) = (Vector::from_fn(|_| any), vec![any; tracers]);
        let like = schemes::euler::Primitive { density: any, velocity, pressure: any, tracers };
        let law = Euler { gamma: s.scalar(gamma)? };
        Ok(Physics { law, like, solvers: &Euler::SOLVERS, processes }.share(s))
    })
}

fn gravity(function: Py<PyAny>) -> impl Process<Euler> {
    Gravity(move |w: &schemes::euler::Primitive, t: Scalar| {
        let fields = with_current(|s| {
            let arguments = (s.terms(w), s.term(t.value()));
            Python::attach(|py| s.call_for_fields(axes().len(), function.bind(py), arguments))
        });
        w.velocity.refilled(fields.expect("a scheme is staged in a session"))
    })
}

#[pyfunction]
pub fn mhd(gamma: Term) -> PyResult<Law> {
    staged(|s| {
        let (law, any) = (Mhd::scheme(s.scalar(gamma)?).law, Field::from(1.0));
        let (velocity, magnetic) = (Vector3([any; 3]), Vector3([any; 3]));
        let like = schemes::mhd::Primitive {
            density: any,
            velocity,
            pressure: any,
            magnetic,
            cleaning: any,
        };
        Ok(Physics { law, like, solvers: &Mhd::SOLVERS, processes: Vec::new() }.share(s))
    })
}

#[pyfunction]
pub fn shallow_water(gravity: Term, bed: Option<Term>, dry: Term) -> PyResult<Law> {
    staged(|s| {
        let (bed, any) = (bed.map(|bed| s.field(bed)).transpose()?, Field::from(1.0));
        let law = ShallowWater::new(s.scalar(gravity)?, bed, s.scalar(dry)?);
        let like =
            schemes::shallow_water::Primitive { depth: any, velocity: Vector::from_fn(|_| any) };
        Ok(Physics { law, like, solvers: &ShallowWater::SOLVERS, processes: Vec::new() }.share(s))
    })
}
