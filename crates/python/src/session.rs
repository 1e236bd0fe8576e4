//! What Python code talks to while a problem is staged.
//!
//! Python only ever runs under handlers that answer at once, so never on a switched stack. Its
//! objects hold no [`Value`], which must stay on its thread and inside its handler. They hold a
//! [`Term`]: a number that only the session which issued it accepts.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use bingata::effects::{Effect, handle, try_perform};
use bingata::formula::Meter;
use bingata::simulation::Setup;
use bingata::{Array, Axis, Elem, Field, Grid, Mask, Scalar, ScalarMask, Value};
use pyo3::call::PyCallArgs;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::error::{choose, refused};
use crate::models::Model;

/// The staging of one problem.
pub struct Session<'p> {
    pub setup: &'p Setup,
    pub grid: Grid,
    pub id: u64,
    /// So that an array which a formula reads in every stage of a step is stored once.
    pub arrays: RefCell<Vec<(Array, Field)>>,
    pub laws: RefCell<Vec<Rc<dyn Model>>>,
    values: RefCell<Vec<Value>>,
    /// An exception on its way through Rust code that cannot return one.
    raised: RefCell<Option<PyErr>>,
    /// Python's formulas have the limits of a case file's.
    meter: Rc<Meter>,
}

/// A field or a scalar of a session.
#[pyclass(frozen, from_py_object)]
#[derive(Clone, Copy)]
pub struct Term {
    session: u64,
    index: usize,
    #[pyo3(get)]
    is_field: bool,
    #[pyo3(get)]
    is_mask: bool,
}

/// Asks for the address of the session.
struct Current;

impl Effect for Current {
    type Answer = *const ();
}

/// Runs `body` with a new session, which [`staged`] then finds on this thread.
pub fn open<R>(setup: &Setup, grid: Grid, body: impl FnOnce() -> R) -> R {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let (arrays, laws, values, raised, meter) = Default::default();
    let id = NEXT.fetch_add(1, Ordering::Relaxed);
    let session = Session { setup, grid, id, arrays, laws, values, raised, meter };
    session.meter.run(|_| handle(|Current| (&raw const session).cast(), body))
}

/// Runs `body` in this thread's session, if there is one.
pub fn with_current<R>(body: impl FnOnce(&Session) -> R) -> Option<R> {
    let address = try_perform(Current).ok()?;
    // SAFETY: only `open` handles `Current`, and its session outlives its handler, which is in scope.
    Some(body(unsafe { &*address.cast::<Session>() }))
}

/// Serves a call from Python, and raises what any Python code raised within it.
pub fn staged<R>(body: impl FnOnce(&Session) -> PyResult<R>) -> PyResult<R> {
    let serve = |session: &Session| {
        let outcome = body(session);
        session.raised.take().map_or(Ok(()), Err)?;
        session.meter.check().map_err(|error| refused(error.message()))?;
        outcome
    };
    with_current(serve).unwrap_or_else(|| {
        Err(refused(
            "formulas work only inside the functions that a Simulation calls while it is built, \
             and on that thread; read a field's values with `simulation[name]`",
        ))
    })
}

impl Session<'_> {
    /// Runs Python code for a Rust caller that cannot fail. After an exception no more of it runs,
    /// and the caller goes on with stand-ins until [`staged`] raises that exception.
    pub fn attempt<T>(&self, python: impl FnOnce() -> PyResult<T>) -> Option<T> {
        if self.raised.borrow().is_some() {
            return None;
        }
        python().map_err(|error| self.raised.replace(Some(error))).ok()
    }

    /// The field that a Python function gives.
    pub fn call_for_field<'py>(
        &self,
        function: &Bound<'py, PyAny>,
        arguments: impl PyCallArgs<'py>,
    ) -> Field {
        self.attempt(|| self.field(function.call1(arguments)?.extract()?))
            .unwrap_or_else(|| 0.0.into())
    }

    /// The scalar that a Python function gives.
    pub fn call_for_scalar(&self, function: &Bound<PyAny>) -> Scalar {
        self.attempt(|| self.scalar(function.call0()?.extract()?)).unwrap_or_else(|| 0.0.into())
    }

    /// The `count` fields that a Python function gives.
    pub fn call_for_fields<'py>(
        &self,
        count: usize,
        function: &Bound<'py, PyAny>,
        arguments: impl PyCallArgs<'py>,
    ) -> Vec<Field> {
        self.attempt(|| self.fields(count, function.call1(arguments)?.extract()?))
            .unwrap_or_else(|| vec![0.0.into(); count])
    }

    pub fn term(&self, value: Value) -> Term {
        let (mut values, ty) = (self.values.borrow_mut(), value.ty());
        values.push(value);
        let (is_field, is_mask) = (ty.is_field(), ty.elem == Elem::Bool);
        Term { session: self.id, index: values.len() - 1, is_field, is_mask }
    }

    pub fn terms(&self, fields: &impl bingata::Fields) -> Vec<Term> {
        fields.listed().into_iter().map(|field| self.term(field.value())).collect()
    }

    /// Refuses a handle that another session issued.
    pub fn check_owns(&self, session: u64) -> PyResult<()> {
        let stale = || refused("this value belongs to the formulas of another Simulation");
        (session == self.id).then_some(()).ok_or_else(stale)
    }

    pub fn value(&self, term: Term) -> PyResult<Value> {
        self.check_owns(term.session)?;
        Ok(self.values.borrow()[term.index])
    }

    /// The term as a real, in which true is 1.
    pub fn real(&self, term: Term) -> PyResult<Value> {
        let value = self.value(term)?;
        Ok(match (value.ty().elem, term.is_field) {
            (Elem::F32 | Elem::F64, _) => value,
            (_, true) => value.cast(bingata::space().precision.into()),
            (_, false) => value.cast(Elem::F64),
        })
    }

    /// The term as a truth value: whether it is not 0.
    pub fn truth(&self, term: Term) -> PyResult<Value> {
        Ok(match (term.is_mask, term.is_field) {
            (true, _) => self.value(term)?,
            (false, true) => self.field(term)?.ne(0.0).value(),
            (false, false) => self.scalar(term)?.ne(0.0).value(),
        })
    }

    /// Whether the term is true in every cell.
    pub fn all(&self, term: Term) -> PyResult<ScalarMask> {
        let truth = self.truth(term)?;
        Ok(if term.is_field { Mask::new(truth).all() } else { ScalarMask::new(truth) })
    }

    pub fn field(&self, term: Term) -> PyResult<Field> {
        Ok(Field::new(self.real(term)?.to_field()))
    }

    pub fn fields(&self, count: usize, terms: Vec<Term>) -> PyResult<Vec<Field>> {
        if terms.len() != count {
            return Err(refused(format!("expected {count} fields, not {}", terms.len())));
        }
        terms.into_iter().map(|term| self.field(term)).collect()
    }

    pub fn scalar(&self, term: Term) -> PyResult<Scalar> {
        if term.is_field {
            return Err(PyTypeError::new_err(
                "expected one number, not a field: reduce it with sum, mean, min, max or at",
            ));
        }
        Ok(Scalar::new(self.real(term)?.cast(Elem::F64)))
    }

    pub fn axis(&self, name: &str) -> PyResult<Axis> {
        choose("axis", name, self.grid.space().axes().map(|axis| (axis.name(), axis)))
    }
}
