//! The base of the interpreter, which knows no construct of the language.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::rc::Rc;

use bingata_effects::{Effect, handle, perform};
use bingata_machine::{Field, Scalar, Value};

use crate::checks::{Check, Checks, Complaint};
use crate::words::unknown;
use crate::{Error, Expr, Meter, Place, Quantity, Result, Sort, Word};

/// The one effect that the base performs: "evaluate this node".
pub struct Evaluate(pub Expr);

impl Effect for Evaluate {
    type Answer = Result<Quantity>;
}

/// One part of a language. [`handlers::node`](crate::handlers::node) and
/// [`handlers::function`](crate::handlers::function) make the usual kinds from closures.
pub trait Handler {
    /// The value of `expr` if it is this handler's business, and else [`Context::pass`]`(expr)`.
    fn clause(&self, expr: &Expr, cx: &Context) -> Result<Quantity>;

    /// The names and functions that it answers to, for checks and suggestions.
    fn words(&self) -> Vec<Word> {
        Vec::new()
    }
}

/// A set of handlers. Any set, in any order, is an interpreter; where two answer for the same node,
/// the later one wins.
///
/// It remembers the values of definitions, so make a new one whenever a name changes its meaning:
/// for each stage of an integrator, say, or each face of the box.
#[derive(Default)]
pub struct Interpreter<'a> {
    handlers: Vec<Box<dyn Handler + 'a>>,
    meter: Rc<Meter>,
}

impl<'a> Interpreter<'a> {
    /// The same with one more handler, inside the others.
    pub fn with(mut self, handler: impl Handler + 'a) -> Self {
        self.handlers.push(Box::new(handler));
        self
    }

    /// The value of `expr`, under the machine's handlers now in scope.
    pub fn evaluate<T: Sort>(&self, expr: &Expr<T>) -> Result<T> {
        self.run(|cx| cx.evaluate(expr))
    }

    /// The value of `expr` in every cell.
    pub fn field(&self, expr: &Expr) -> Result<Field> {
        self.run(|cx| cx.field(expr))
    }

    /// The value of `expr`, which must not vary from cell to cell.
    pub fn scalar(&self, expr: &Expr) -> Result<Scalar> {
        self.run(|cx| cx.scalar(expr))
    }

    /// Checks that some handler knows each name written in `expr`, even in a branch never taken.
    pub fn check(&self, expr: &Expr) -> Result<()> {
        self.check_all([expr])
    }

    /// [`Self::check`] for many formulas, at the cost of one list of the known names.
    pub fn check_all<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<()> {
        let known: HashSet<_> = self.words().collect();
        let mut reads = exprs.into_iter().flat_map(Expr::reads);
        reads
            .find(|read| !known.contains(&read.word()))
            .map_or(Ok(()), |r| Err(unknown(&r, self.words())))
    }

    fn run<T>(&self, body: impl FnOnce(&Context) -> Result<T>) -> Result<T> {
        let (value, checks) =
            Checks::gather(|| self.meter.run(|meter| body(&Context { interpreter: self, meter })));
        value.inspect(|_| checks.require())
    }

    fn words(&self) -> impl Iterator<Item = Word> {
        self.handlers.iter().rev().flat_map(|handler| handler.words())
    }

    fn unhandled(&self, expr: &Expr) -> Error {
        match expr.read() {
            Some(read) => unknown(&read, self.words()),
            None => Error::new(format!("this interpreter has no handler for {}", expr.kind())),
        }
    }
}

/// What a handler's clause may ask of the interpreter around it.
pub struct Context<'a> {
    interpreter: &'a Interpreter<'a>,
    meter: &'a Meter,
}

impl Context<'_> {
    /// The value of a subterm.
    ///
    /// A clause runs outside its own handler and those within it, so this installs the whole
    /// interpreter again. That is why no handler needs to know of another, or of their order.
    pub fn evaluate<T: Sort>(&self, expr: &Expr<T>) -> Result<T> {
        self.evaluate_as(&expr.untyped())
    }

    /// The value of a subterm in every cell.
    pub fn field(&self, expr: &Expr) -> Result<Field> {
        self.evaluate_as(expr)
    }

    /// The value of a subterm that must not vary from cell to cell.
    pub fn scalar(&self, expr: &Expr) -> Result<Scalar> {
        self.evaluate_as(expr)
    }

    /// The value of a subterm that must be a constant whole number. `what` is its role, for errors.
    pub fn whole(&self, expr: &Expr, what: &str, range: RangeInclusive<i32>) -> Result<i32> {
        let value = self.evaluate(expr)?;
        let error = || match value.constant() {
            Some(number) => Error::new(format!(
                "{what} must be a whole number from {} to {}, not {number}",
                range.start(),
                range.end()
            )),
            None => Error::new(format!("{what} must be a constant")).with_help(
                "a constant is made of written numbers and definitions, not of parameters or sizes",
            ),
        };
        value
            .whole()
            .filter(|number| range.contains(number))
            .ok_or_else(|| error().at(expr.place()))
    }

    /// Leaves `expr` to the handlers further out.
    pub fn pass(&self, expr: &Expr) -> Result<Quantity> {
        perform(Evaluate(expr.clone()))
    }

    /// Stops the run with `problem` unless the mask `holds` wherever this subterm's value is used.
    pub fn require(&self, holds: Value, problem: &str, place: Option<&Place>) {
        let message = place.map_or(problem.into(), |place| format!("{problem}, at {place}"));
        let subject = place.map(|place| place.source.name.to_string());
        perform(Check(holds, Complaint { message, subject }.into()));
    }

    fn evaluate_as<T: Sort>(&self, expr: &Expr) -> Result<T> {
        let refuse = |Evaluate(expr)| Err(self.interpreter.unhandled(&expr));
        let value =
            self.meter.node(|| handle(refuse, || self.under(&self.interpreter.handlers, expr)));
        value.and_then(T::from_quantity).map_err(|error| error.at(expr.place()))
    }

    fn under(&self, handlers: &[Box<dyn Handler + '_>], expr: &Expr) -> Result<Quantity> {
        match handlers.split_first() {
            Some((outer, inner)) => {
                handle(|Evaluate(expr)| outer.clause(&expr, self), || self.under(inner, expr))
            }
            None => perform(Evaluate(expr.clone())),
        }
    }
}
