//! A compiled problem. All work on it is done without the GIL.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

use bingata::simulation::{self, Progress, Saved, Until, backend};
use bingata::{Datum, Grid};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::arrays::{Numbers, to_python};
use crate::error::{RunError, from_simulation, refused};
use crate::problem::{Problem, Source};

type Named<T> = Vec<(String, T)>;

#[pyclass(frozen)]
pub struct Simulation {
    inner: Mutex<simulation::Simulation>,
    source: Arc<Source>,
    watch: Arc<Mutex<Watch>>,
}

/// What Python wants to hear of the work in hand, and what it has answered.
#[derive(Default)]
struct Watch {
    report: Option<Arc<Py<PyAny>>>,
    raised: Option<PyErr>,
}

fn lock(watch: &Mutex<Watch>) -> MutexGuard<'_, Watch> {
    watch.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets Python handle signals such as Ctrl-C, and tells it how far the work has got.
fn listen(watch: &Mutex<Watch>, Progress { steps, time, fraction }: Progress) -> ControlFlow<()> {
    let report = lock(watch).report.clone();
    let heard = Python::attach(|py| {
        py.check_signals()?;
        report.map_or(Ok(()), |report| report.call1(py, (fraction, steps, time)).map(drop))
    });
    let Err(error) = heard else { return ControlFlow::Continue(()) };
    lock(watch).raised = Some(error);
    ControlFlow::Break(())
}

impl Simulation {
    fn grid(&self) -> &Grid {
        self.source.problem().grid()
    }

    /// Waiting instead would hang a signal handler, a progress function or the child of a fork.
    fn borrow(&self) -> PyResult<MutexGuard<'_, simulation::Simulation>> {
        self.inner.try_lock().map_err(|failure| match failure {
            TryLockError::WouldBlock => RunError::new_err(
                "this Simulation is busy with another call: give each thread its own `copy()`",
            ),
            TryLockError::Poisoned(_) => RunError::new_err("a bug has broken this Simulation"),
        })
    }

    fn work<R: Send>(
        &self,
        py: Python,
        report: Option<Py<PyAny>>,
        work: impl FnOnce(&mut simulation::Simulation) -> simulation::Result<R> + Send,
    ) -> PyResult<R> {
        let simulation = &mut *self.borrow()?;
        lock(&self.watch).report = report.map(Arc::new);
        let outcome = py.detach(|| work(simulation));
        let Watch { raised, .. } = std::mem::take(&mut *lock(&self.watch));
        outcome.map_err(|error| raised.unwrap_or_else(|| explain(py, error, &self.source)))
    }

    fn read<'a>(&self, values: &'a Named<Numbers>) -> PyResult<Vec<(&'a str, Datum)>> {
        values.iter().map(|(name, value)| Ok((&**name, value.to_datum(self.grid())?))).collect()
    }

    fn give(&self, py: Python, values: Vec<impl Into<Datum>>) -> PyResult<Vec<Py<PyAny>>> {
        values.into_iter().map(|value| to_python(py, self.grid(), value)).collect()
    }
}

/// Ctrl-C also stops the C compiler, and is then the cause to report.
fn explain(py: Python, error: simulation::Error, source: &Source) -> PyErr {
    py.check_signals().err().unwrap_or_else(|| from_simulation(error, source.case()))
}

#[pymethods]
impl Simulation {
    #[new]
    fn new(py: Python, problem: &Problem, on: &str, threads: Option<usize>) -> PyResult<Self> {
        let (source, watch) = (problem.0.clone(), Arc::<Mutex<Watch>>::default());
        let compiled = py.detach(|| {
            let backend = backend(on, *source.problem().grid(), threads)?;
            simulation::Simulation::on(source.problem().clone(), backend)
        });
        let (mut inner, heard) = (compiled.map_err(|it| explain(py, it, &source))?, watch.clone());
        inner.on_progress(move |progress| listen(&heard, progress));
        Ok(Simulation { inner: inner.into(), source, watch })
    }

    /// The steps completed, the time, the last `dt`, and whether the run is done.
    fn clock(&self) -> PyResult<(u64, f64, f64, bool)> {
        self.borrow().map(|it| (it.steps(), it.time(), it.dt(), it.is_done()))
    }

    fn fraction(&self) -> PyResult<f64> {
        self.borrow().map(|it| it.progress().fraction)
    }

    /// The names of the inputs, with whether each is an array, and those of the fields.
    fn names(&self) -> PyResult<(Named<bool>, Vec<String>)> {
        let it = self.borrow()?;
        let inputs = it.input_names().into_iter().map(|name| (name.into(), it.is_array(name)));
        Ok((inputs.collect(), it.field_names().into_iter().map(Into::into).collect()))
    }

    fn step(&self, py: Python) -> PyResult<()> {
        self.work(py, None, |it| match it.is_done() {
            true => Err(simulation::Error::Invalid(
                "the run is done: move its end with `stop_at`, or `reset` it".into(),
            )),
            false => it.step(),
        })
    }

    fn advance(
        &self,
        py: Python,
        steps: Option<u64>,
        time: Option<f64>,
        report: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        self.work(py, report, |it| it.advance(Until { steps, time, wall: None }))
    }

    fn advance_to_frame(&self, py: Python, every: f64, report: Option<Py<PyAny>>) -> PyResult<()> {
        self.work(py, report, |it| it.advance_to_frame(every, None).map(drop))
    }

    fn reset(&self) -> PyResult<()> {
        self.borrow().map(|mut it| it.reset())
    }

    fn stop(&self) -> PyResult<(Option<u64>, Option<f64>)> {
        self.borrow().map(|it| it.stop())
    }

    fn set_stop(&self, py: Python, steps: Option<u64>, end: Option<f64>) -> PyResult<()> {
        self.work(py, None, |it| it.set_stop(steps, end))
    }

    fn set_memory(&self, size: &str) -> PyResult<()> {
        let not_a_size =
            |_| refused(format!("`{size}` is not an amount of memory, such as `2GiB`"));
        let bytes = parse_size::parse_size(size).map_err(not_a_size)?;
        self.borrow().map(|mut it| it.set_memory(bytes.try_into().unwrap_or(usize::MAX)))
    }

    fn get(&self, py: Python, name: &str) -> PyResult<Py<PyAny>> {
        to_python(py, self.grid(), self.work(py, None, |it| it.get(name))?)
    }

    fn set(&self, py: Python, name: &str, value: Numbers) -> PyResult<()> {
        let value = value.to_datum(self.grid())?;
        self.work(py, None, |it| it.set(name, value))
    }

    fn fields(&self, py: Python, names: Vec<String>) -> PyResult<Vec<Py<PyAny>>> {
        self.give(py, self.work(py, None, |it| it.fields(&names))?)
    }

    fn set_field(&self, py: Python, name: &str, value: Numbers) -> PyResult<()> {
        let value = value.to_datum(self.grid())?;
        self.work(py, None, |it| it.set_field(name, value))
    }

    fn has_objective(&self) -> PyResult<bool> {
        self.borrow().map(|it| it.has_objective())
    }

    fn objective(&self, py: Python) -> PyResult<f64> {
        self.work(py, None, |it| it.objective())
    }

    /// The names of the records, and the step, time and records of each row.
    fn history<'py>(&self, py: Python<'py>) -> PyResult<(Vec<String>, Bound<'py, PyArray1<f64>>)> {
        let (names, numbers) = self.work(py, None, |it| {
            it.start()?;
            let mut numbers = Vec::new();
            for row in it.history().rows() {
                numbers.extend([row.step as f64, row.time].iter().chain(row.records));
            }
            Ok((it.history().names().to_vec(), numbers))
        })?;
        Ok((names, numbers.into_pyarray(py)))
    }

    /// The state's arrays, and the numbers besides the step and time that go with them.
    fn save(&self, py: Python) -> PyResult<(Named<Py<PyAny>>, Named<f64>)> {
        let Saved { fields, scalars, .. } = self.work(py, None, |it| it.save())?;
        let (names, arrays): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        Ok((names.into_iter().zip(self.give(py, arrays)?).collect(), scalars))
    }

    fn restore(
        &self,
        py: Python,
        clock: (u64, f64),
        fields: Named<Numbers>,
        scalars: Named<f64>,
    ) -> PyResult<()> {
        let read = |(name, cells): (String, Numbers)| Ok((name, cells.to_array(self.grid())?));
        let fields = fields.into_iter().map(read).collect::<PyResult<_>>()?;
        let (step, time) = clock;
        self.work(py, None, |it| it.restore(&Saved { step, time, fields, scalars }))
    }

    fn explain(&self) -> PyResult<String> {
        self.borrow().map(|it| it.explain())
    }

    fn source(&self) -> PyResult<String> {
        self.borrow().map(|it| it.source())
    }

    fn compile_time(&self) -> PyResult<f64> {
        self.borrow().map(|it| it.compile_time().as_secs_f64())
    }

    /// The objective, its gradient, and why any part of that is bound to be 0.
    fn value_and_grad(
        &self,
        py: Python,
        wrt: Vec<String>,
        is_forward: bool,
        report: Option<Py<PyAny>>,
    ) -> PyResult<(f64, Vec<Py<PyAny>>, Vec<String>)> {
        let gradient = self.work(py, report, |it| match is_forward {
            true => it.value_and_grad_forward(&wrt),
            false => it.value_and_grad(&wrt),
        })?;
        let slopes = gradient.inputs.into_iter().map(|(_, slope)| slope).collect();
        Ok((gradient.value, self.give(py, slopes)?, gradient.notes))
    }

    fn jvp(
        &self,
        py: Python,
        direction: Named<Numbers>,
        fields: Vec<String>,
        report: Option<Py<PyAny>>,
    ) -> PyResult<(f64, Vec<Py<PyAny>>)> {
        let (direction, fields) = (self.read(&direction)?, fields.iter().map(String::as_str));
        let tangent = self.work(py, report, |it| it.jvp(&direction, &Vec::from_iter(fields)))?;
        Ok((tangent.objective, self.give(py, tangent.fields)?))
    }

    fn vjp(
        &self,
        py: Python,
        wrt: Vec<String>,
        weights: Named<Numbers>,
        report: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Py<PyAny>>> {
        let weights = weights.iter().map(|(name, it)| Ok((&**name, it.to_array(self.grid())?)));
        let weights = weights.collect::<PyResult<Vec<_>>>()?;
        self.give(py, self.work(py, report, |it| it.vjp(&wrt, &weights))?)
    }

    fn hvp(
        &self,
        py: Python,
        direction: Named<Numbers>,
        report: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Py<PyAny>>> {
        let direction = self.read(&direction)?;
        self.give(py, self.work(py, report, |it| it.hvp(&direction))?)
    }
}
