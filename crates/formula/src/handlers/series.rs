//! Measured series, read as `obs(t)` or `obs(t, r)`.

use bingata_machine::{
    Binary, Compare, Elem, Op, Operand, Require, Scalar, ScalarMask, Table, Unary, Value, operate,
};

use super::function;
use crate::nodes::Call;
use crate::{Context, Error, Expr, Handler, Quantity, Result};

/// How far past an end a read may lie, in sample intervals. Time is a sum of rounded steps.
const SLACK: f64 = 1e-6;

/// Columns of values at shared times, linear in between. Clones share the numbers.
#[derive(Clone, Debug)]
pub struct Series {
    times: Table,
    /// One over the time to the next sample, and 0 at the last.
    rates: Table,
    /// Column after column.
    values: Table,
}

impl Series {
    /// The series with a value in each of `columns` at each of `times`.
    pub fn new(times: &[f64], columns: &[Vec<f64>]) -> Result<Series> {
        if times.is_empty() || columns.is_empty() || columns.iter().any(|c| c.len() != times.len())
        {
            return Err(Error::new("a series needs a time, a column, and a value for each pair"));
        }
        if !times.is_sorted_by(|a, b| a < b) || !times.iter().all(|time| time.is_finite()) {
            return Err(Error::new("the times of a series must be finite, and increase"));
        }
        if i32::try_from(2 * times.len() * columns.len()).is_err() {
            return Err(Error::new("a series holds under 2^30 values"));
        }
        let rates: Vec<_> = times.windows(2).map(|t| 1.0 / (t[1] - t[0])).chain([0.0]).collect();
        let (rates, values) = (Table::new(rates), Table::new(columns.concat()));
        Ok(Series { times: Table::new(times), rates, values })
    }

    /// The handler that reads this series as `name(t)` or `name(t, r)`.
    pub fn called(&self, name: &str) -> impl Handler + use<> {
        let series = self.clone();
        function(name, move |call, cx| series.read(call, cx))
    }

    /// Each column's value at `time`, which the series must reach. `name` is for the message.
    pub fn at(&self, time: Scalar, name: &str) -> Vec<Scalar> {
        let (holds, problem) = self.covers(time.value());
        let (message, subject) = (format!("{problem}, in `{name}`"), Some(name.into()));
        Require { holds: ScalarMask::new(holds), message, subject }.ask();
        (0..self.columns())
            .map(|r| Scalar::new(self.interpolate(time.value(), r.value())))
            .collect()
    }

    fn columns(&self) -> i32 {
        self.values.entries().len() as i32 / self.samples()
    }

    fn read(&self, call: &Call, cx: &Context) -> Result<Quantity> {
        let columns = self.columns();
        let (time, column) = match call.between(1..=2)? {
            [time, column] => (time, self.column(column, columns, cx)?),
            [time] if columns == 1 => (time, 0.value()),
            _ => {
                let name = &call.name;
                return Err(Error::new(format!("`{name}` has {columns} columns"))
                    .with_help(format!("read column `r`, from 0, as `{name}(t, r)`")));
            }
        };
        let time = cx.evaluate(time)?.value().cast(Elem::F64);
        let (holds, problem) = self.covers(time);
        cx.require(holds, &problem, call.name_place.as_ref());
        Ok(self.interpolate(time, column).into())
    }

    fn interpolate(&self, time: Value, column: Value) -> Value {
        let row = self.row(time);
        let fraction = (time - look_up(&self.times, row)) * look_up(&self.rates, row);
        let start = column * self.samples().value();
        let [before, after] = [row, self.after(row, 1)].map(|r| look_up(&self.values, start + r));
        before + fraction * (after - before)
    }

    fn column(&self, expr: &Expr, columns: i32, cx: &Context) -> Result<Value> {
        let (column, last) = (cx.evaluate(expr)?, columns - 1);
        let problem = format!("a column of this series is a whole number from 0 to {last}");
        if let Some(number) = column.constant() {
            let column = column.whole().filter(|column| (0..columns).contains(column));
            let error = || Error::new(format!("{problem}, not {number}")).at(expr.place());
            return column.map(Operand::value).ok_or_else(error);
        }
        let column = column.value().cast(Elem::F64);
        let is_whole = column.compare(Compare::Eq, column.unary(Unary::Floor));
        let is_valid = is_whole & between(0.0, column, last.into());
        cx.require(is_valid, &problem, expr.place());
        Ok(is_valid.select(column, 0.0.value()).cast(Elem::I32))
    }

    /// Whether the series reaches `time`, and what to say if not.
    fn covers(&self, time: Value) -> (Value, String) {
        let times = self.times.entries();
        let (first, last) = (times[0], times[times.len() - 1]);
        let slack = SLACK * (last - first) / times.len() as f64;
        let problem = format!("a series is read outside its times, {first} to {last}");
        (between(first - slack, time, last + slack), problem)
    }

    /// The last sample at or before `time`, by bisection. All columns share it.
    fn row(&self, time: Value) -> Value {
        (0..=self.samples().ilog2()).rev().fold(0.value(), |row, bit| {
            let later = self.after(row, 1 << bit);
            look_up(&self.times, later).compare(Compare::Le, time).select(later, row)
        })
    }

    fn after(&self, row: Value, rows: i32) -> Value {
        (row + rows.value()).binary(Binary::Min, (self.samples() - 1).value())
    }

    fn samples(&self) -> i32 {
        self.times.entries().len() as i32
    }
}

/// Always in `f64`, since single precision cannot tell the times of a long series apart.
fn look_up(table: &Table, index: Value) -> Value {
    operate(Op::Lookup(table.clone(), Elem::F64, index))
}

fn between(low: f64, value: Value, high: f64) -> Value {
    low.value().compare(Compare::Le, value) & value.compare(Compare::Le, high.value())
}
