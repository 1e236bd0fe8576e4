//! The parameters and starting values, which formulas may read in any order.

use std::cell::RefCell;
use std::collections::HashMap;

use bingata_effects::{Effect, handle, perform};
use bingata_formula::{self as formula, Expr, Interpreter, Names, Quantity, Sort};
use bingata_machine::{Field, Mask, Precision, Require, Scalar, require_of, with_precision};
use bingata_simulation::Setup;

use super::Moment;
use crate::document::Formula;
use crate::tables::{Given, Tables};
use crate::{Error, Result};

/// Gives up on the case. Schemes call back into formulas, and know nothing of their mistakes.
pub(super) struct Refuse(pub Error);

impl Effect for Refuse {
    type Answer = ();
}

pub(super) fn refuse<T>(error: Error) -> T {
    perform(Refuse(error));
    unreachable!("a refusal is never resumed")
}

/// A case while it is being posed.
pub(crate) struct Scope<'a> {
    pub tables: &'a Tables<'a>,
    pub setup: &'a Setup,
    /// The parameters and initial fields so far. One that is being evaluated is `None`.
    inputs: RefCell<HashMap<String, Option<Quantity>>>,
    evaluated: &'a RefCell<Vec<Expr>>,
}

impl<'a> Scope<'a> {
    /// A scope that lists each formula that it evaluates in `evaluated`.
    pub(super) fn new(
        tables: &'a Tables<'a>,
        setup: &'a Setup,
        evaluated: &'a RefCell<Vec<Expr>>,
    ) -> Scope<'a> {
        Scope { tables, setup, inputs: RefCell::default(), evaluated }
    }

    /// The moment `t`, at which the model's variables hold `fields` inside the box.
    pub fn at<'m>(&'m self, t: Scalar, fields: &'m [Field]) -> Moment<'m> {
        Moment::new(self, t, Some(fields))
    }

    /// One of a model's physical constants: a formula of number parameters.
    pub fn constant(&self, formula: &Formula) -> Scalar {
        self.or_refuse(self.of_parameters(formula, "a model's constant"))
    }

    /// A property of a model's medium: a formula of position and parameters.
    pub fn medium(&self, formula: &Formula) -> Field {
        self.or_refuse(self.of_parameters(formula, "a model's medium"))
    }

    /// Refuses to start unless `holds` in every cell: the field `name` must be as `wanted` says.
    pub fn require_at_start(&self, holds: Mask, name: &str, wanted: &str) {
        let _: Vec<Field> = self.setup.initial("", || {
            require_of(name, holds.all(), &format!("{wanted} in every cell"));
            Vec::new()
        });
    }

    pub(super) fn declare_parameters(&self) -> Result<()> {
        let declared = self.tables.parameters.keys().try_for_each(|n| self.parameter(n).map(drop));
        declared.map_err(|error| self.tables.document.locate(&error))
    }

    pub(super) fn declare_initial(&self) -> Result<Vec<Field>> {
        let fields = (0..self.tables.fields.len()).map(|at| self.initial(at));
        fields.collect::<formula::Result<_>>().map_err(|error| self.tables.document.locate(&error))
    }

    /// Finds the mistakes in boundary rules that no formula happens to need.
    pub(super) fn check_boundaries(&self, state: &[Field]) {
        handle(|Require { .. }| (), || self.at(self.setup.time(), state).variables());
    }

    /// The parameter called `name`, if there is one.
    pub(super) fn parameter(&self, name: &str) -> formula::Result<Option<Quantity>> {
        let declare = |given: &Given| {
            let value = with_precision(Precision::F64, || match given {
                Given::Array(array) => Ok(Field::load(array.clone()).into()),
                Given::Formula(formula) => self.of_parameters::<Quantity>(formula, "a parameter"),
            })?;
            Ok(match value {
                Quantity::Value(_) if value.is_field() => {
                    self.setup.array(name, || value.field()).into()
                }
                _ => self.setup.number(name, value.scalar()?).into(),
            })
        };
        self.tables.parameters.get(name).map(|given| self.once(name, || declare(given))).transpose()
    }

    /// The starting value of the variable at position `at`.
    pub(super) fn initial(&self, at: usize) -> formula::Result<Field> {
        let (name, field) = self.tables.fields.get_index(at).expect("a variable's position");
        let declare = || {
            let mut mistake = Ok(());
            let declared = self.setup.initial(name, || match &field.initial {
                Given::Array(array) => Field::load(array.clone()),
                Given::Formula(formula) => {
                    let value = Moment::new(self, 0.0.into(), None).evaluate(formula);
                    value.map_err(|error| mistake = Err(error)).unwrap_or_else(|()| 0.0.into())
                }
            });
            mistake.map(|()| declared.into())
        };
        Ok(Field::new(self.once(name, declare)?.value()))
    }

    /// Whether the input called `name` is waiting for the formula now being evaluated.
    pub(super) fn is_pending(&self, name: &str) -> bool {
        self.inputs.borrow().get(name).is_some_and(Option::is_none)
    }

    /// The value of `formula` under `interpreter`.
    pub(super) fn evaluate<T: Sort>(
        &self,
        interpreter: &Interpreter,
        formula: &Formula,
    ) -> formula::Result<T> {
        self.evaluated.borrow_mut().push(formula.expr.clone());
        interpreter.evaluate(&formula.expr.typed())
    }

    /// An interpreter in which `look_up` gives the case's names their meaning.
    pub(super) fn interpreter<'i>(
        &'i self,
        look_up: impl Fn(&str) -> formula::Result<Option<Quantity>> + 'i,
    ) -> Interpreter<'i> {
        self.tables.interpreter().with(Names::new([""; 0], look_up))
    }

    /// Whether `name` is a field, the model's own included.
    pub(super) fn is_field(&self, name: &str) -> bool {
        self.tables.fields.contains_key(name) || self.tables.model.derived().contains(&name)
    }

    pub(super) fn or_refuse<T>(&self, value: formula::Result<T>) -> T {
        value.unwrap_or_else(|error| refuse(self.tables.document.locate(&error)))
    }

    /// The value of a formula that is evaluated once, before the run. `what` names its role.
    fn of_parameters<T: Sort>(&self, formula: &Formula, what: &str) -> formula::Result<T> {
        let look_up = |name: &str| match self.is_field(name) || ["t", "dt", "step"].contains(&name)
        {
            true => Err(formula::Error::new(format!("{what} cannot read `{name}`"))
                .with_help("it is fixed for the whole run; a formula in `[define]` may change")),
            false => self.parameter(name),
        };
        self.evaluate(&self.interpreter(look_up), formula)
    }

    fn once(
        &self,
        name: &str,
        declare: impl FnOnce() -> formula::Result<Quantity>,
    ) -> formula::Result<Quantity> {
        if let Some(known) = self.inputs.borrow().get(name) {
            return known.ok_or_else(|| formula::Error::new(format!("`{name}` depends on itself")));
        }
        self.inputs.borrow_mut().insert(name.into(), None);
        let value = declare()?;
        self.inputs.borrow_mut().insert(name.into(), Some(value));
        Ok(value)
    }
}

impl Tables<'_> {
    /// The standard language, with this case's definitions and data.
    pub(super) fn interpreter(&self) -> Interpreter<'_> {
        let standard = Interpreter::standard(&self.definitions);
        self.data.iter().fold(standard, |language, (name, data)| language.with(data.called(name)))
    }
}
