//! Conservation laws with their types erased, so that Python can use them and supply their parts.

use std::rc::Rc;

use bingata::schemes::reconstruction::{self, Limited};
use bingata::schemes::{self, FiniteVolume, Process, Reconstruction, Riemann, Stepping, Waves};
use bingata::{Axis, Field, Fields, Scalar};
use pyo3::prelude::*;

use crate::error::choose;
use crate::session::{Session, Term, staged};

/// A law, with all that a scheme needs of it.
pub struct Physics<L: schemes::Law + 'static> {
    pub law: L,
    /// Any state, for its shape.
    pub like: L::Primitive,
    pub solvers: &'static [(&'static str, &'static dyn Riemann<L>)],
    pub processes: Vec<Box<dyn Process<L>>>,
}

/// A part of a scheme: a built-in one by name, or a Python function.
#[derive(FromPyObject)]
pub enum Part<'py> {
    Named(String),
    Function(Bound<'py, PyAny>),
}

/// What Python chooses of a scheme.
#[derive(FromPyObject)]
pub struct Scheme<'py> {
    /// Gives the primitive fields their rules at a time.
    boundary: Bound<'py, PyAny>,
    reconstruction: Part<'py>,
    riemann: Part<'py>,
    integrator: String,
    /// Without one, the problem has its own `dt`.
    cfl: Option<Term>,
}

/// [`Physics`] on lists of terms.
pub trait Model {
    /// The names of the primitive and of the conserved fields.
    fn names(&self) -> [Vec<String>; 2];
    fn conserved(&self, s: &Session, w: Vec<Term>) -> PyResult<Vec<Term>>;
    fn primitive(&self, s: &Session, u: Vec<Term>) -> PyResult<Vec<Term>>;
    fn flux(&self, s: &Session, axis: Axis, w: Vec<Term>) -> PyResult<Vec<Term>>;
    fn waves(&self, s: &Session, axis: Axis, w: Vec<Term>) -> PyResult<Waves>;
    fn riemann(
        &self,
        s: &Session,
        name: &str,
        axis: Axis,
        sides: [Vec<Term>; 2],
    ) -> PyResult<Vec<Term>>;
    /// Declares the state, which starts from the primitive fields, and its step. Returns the state.
    fn solve(&self, s: &Session, initial: Vec<Term>, scheme: Scheme) -> PyResult<Vec<Term>>;
}

impl<L: schemes::Law> Model for Physics<L> {
    fn names(&self) -> [Vec<String>; 2] {
        let parts = [self.like.parts(), self.law.conserved(&self.like).parts()];
        parts.map(|parts| parts.into_iter().map(|(part, _)| part.name).collect())
    }

    fn conserved(&self, s: &Session, w: Vec<Term>) -> PyResult<Vec<Term>> {
        Ok(s.terms(&self.law.conserved(&read(s, &self.like, w)?)))
    }

    fn primitive(&self, s: &Session, u: Vec<Term>) -> PyResult<Vec<Term>> {
        Ok(s.terms(&self.law.primitive(&read(s, &self.law.conserved(&self.like), u)?)))
    }

    fn flux(&self, s: &Session, axis: Axis, w: Vec<Term>) -> PyResult<Vec<Term>> {
        Ok(s.terms(&self.law.flux(axis, &read(s, &self.like, w)?)))
    }

    fn waves(&self, s: &Session, axis: Axis, w: Vec<Term>) -> PyResult<Waves> {
        Ok(self.law.waves(axis, &read(s, &self.like, w)?))
    }

    fn riemann(
        &self,
        s: &Session,
        name: &str,
        axis: Axis,
        sides: [Vec<Term>; 2],
    ) -> PyResult<Vec<Term>> {
        let [left, right] = sides.map(|w| read(s, &self.like, w));
        Ok(s.terms(&self.solver(name)?.flux(&self.law, axis, &left?, &right?)))
    }

    fn solve(&self, s: &Session, initial: Vec<Term>, chosen: Scheme) -> PyResult<Vec<Term>> {
        let reconstruction: &dyn Reconstruction = match &chosen.reconstruction {
            Part::Named(name) => choose("reconstruction", name, reconstruction::NAMED)?,
            Part::Function(limiter) => &Limited(|a: Field, b: Field| {
                s.call_for_field(limiter, (s.term(a.value()), s.term(b.value())))
            }),
        };
        let riemann: &dyn Riemann<L> = match &chosen.riemann {
            Part::Named(name) => self.solver(name)?,
            Part::Function(flux) => &|law: &L, axis: Axis, l: &L::Primitive, r: &L::Primitive| {
                let (like, solvers) = (self.like.clone(), self.solvers);
                let handle =
                    Physics { law: law.clone(), like, solvers, processes: vec![] }.share(s);
                call(s, &law.conserved(l), flux, (handle, axis.name(), s.terms(l), s.terms(r)))
            },
        };
        let scheme = FiniteVolume {
            law: self.law.clone(),
            processes: &Vec::from_iter(self.processes.iter().map(|process| &**process)),
            boundary: &|w: &L::Primitive, t: Scalar| {
                call(s, w, &chosen.boundary, (s.terms(w), s.term(t.value())))
            },
            reconstruction,
            riemann,
            stepping: choose("integrator", &chosen.integrator, Stepping::named())?,
        };
        let (p, initial) = (s.setup, read(s, &self.like, initial)?);
        scheme.check();
        let u = p.state_from("", || scheme.start(&initial));
        if let Some(cfl) = chosen.cfl.map(|cfl| s.scalar(cfl)).transpose()? {
            p.time_step(|| scheme.time_step(&u, p.time(), cfl));
        }
        scheme.evolve(p, &u);
        Ok(s.terms(&u))
    }
}

impl<L: schemes::Law> Physics<L> {
    pub fn share(self, session: &Session) -> Law {
        let mut laws = session.laws.borrow_mut();
        laws.push(Rc::new(self));
        Law { session: session.id, index: laws.len() - 1 }
    }

    fn solver(&self, name: &str) -> PyResult<&'static dyn Riemann<L>> {
        choose("Riemann solver", name, self.solvers.iter().copied())
    }
}

fn read<S: Fields>(session: &Session, like: &S, terms: Vec<Term>) -> PyResult<S> {
    Ok(like.refilled(session.fields(like.parts().len(), terms)?))
}

/// The collection like `like` that a Python function gives.
fn call<'py, S: Fields>(
    session: &Session,
    like: &S,
    function: &Bound<'py, PyAny>,
    arguments: impl pyo3::call::PyCallArgs<'py>,
) -> S {
    like.refilled(session.call_for_fields(like.parts().len(), function, arguments))
}

/// A [`Model`] of a session.
#[pyclass(frozen)]
pub struct Law {
    session: u64,
    index: usize,
}

impl Law {
    fn with<R>(&self, body: impl FnOnce(&Session, &dyn Model) -> PyResult<R>) -> PyResult<R> {
        staged(|session| {
            session.check_owns(self.session)?;
            let model = session.laws.borrow()[self.index].clone();
            body(session, &*model)
        })
    }
}

#[pymethods]
impl Law {
    fn names(&self) -> PyResult<[Vec<String>; 2]> {
        self.with(|_, model| Ok(model.names()))
    }

    fn conserved(&self, w: Vec<Term>) -> PyResult<Vec<Term>> {
        self.with(|s, model| model.conserved(s, w))
    }

    fn primitive(&self, u: Vec<Term>) -> PyResult<Vec<Term>> {
        self.with(|s, model| model.primitive(s, u))
    }

    fn flux(&self, axis: &str, w: Vec<Term>) -> PyResult<Vec<Term>> {
        self.with(|s, model| model.flux(s, s.axis(axis)?, w))
    }

    /// The least and the greatest signed speed.
    fn speeds(&self, axis: &str, w: Vec<Term>) -> PyResult<Vec<Term>> {
        self.with(|s, model| {
            let waves = model.waves(s, s.axis(axis)?, w)?;
            Ok(s.terms(&[waves.leftmost(), waves.rightmost()]))
        })
    }

    fn riemann(&self, name: &str, axis: &str, sides: [Vec<Term>; 2]) -> PyResult<Vec<Term>> {
        self.with(|s, model| model.riemann(s, name, s.axis(axis)?, sides))
    }

    fn solve(&self, initial: Vec<Term>, scheme: Scheme) -> PyResult<Vec<Term>> {
        self.with(|s, model| model.solve(s, initial, scheme))
    }
}
