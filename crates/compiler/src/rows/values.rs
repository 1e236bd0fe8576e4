//! Straight-line vector code, a named value at a time.

use bingata_machine::{Elem, Op};

use super::vector::{Vector, Vectors};
use super::{cells, exponential};
use crate::c::{Expr, Item, Stmt, scalar, var};
use crate::{Inst, Temp};

pub struct Values<'i> {
    pub vectors: Vectors,
    pub statements: Vec<Stmt>,
    /// The file's items, for the prototypes that operations need.
    items: &'i mut Vec<Item>,
    names: usize,
    tables: usize,
}

impl<'i> Values<'i> {
    pub fn new(vectors: Vectors, items: &'i mut Vec<Item>) -> Values<'i> {
        Values { vectors, statements: vec![], items, names: 0, tables: 0 }
    }

    /// A constant or a scalar, in every lane.
    pub fn uniform(&self, &Temp { ref inst, elem }: &Temp) -> Vector {
        match *inst {
            Inst::Const(bits) => self.number(f64::from_bits(bits), elem),
            Inst::Scalar(slot) => {
                Vector { value: var(cells::scalar(slot)), elem, is_number: false }
            }
            _ => unreachable!("{inst:?} varies"),
        }
    }

    pub fn number(&self, number: f64, elem: Elem) -> Vector {
        let value = self.vectors.constant(number, elem);
        Vector { value, elem, is_number: !number.is_nan() }
    }

    pub fn define(&mut self, value: Expr, elem: Elem) -> Vector {
        let name = self.name();
        self.statements.push(Stmt::define(self.vectors.ty(elem), &name, value));
        Vector { value: var(name), elem, is_number: false }
    }

    /// Lookups must come in the order of [`Body::tables`](crate::Body::tables).
    pub fn apply(&mut self, op: &Op<&Vector>, elem: Elem) -> Vector {
        if let Some(result) = exponential::expand(self, op, elem) {
            return result;
        }
        if let Some(value) = self.vectors.expression(op, elem, self.items) {
            return self.define(value, elem);
        }
        let lanes: Vec<_> = op.operands().iter().map(|a| a.value.clone().at(var("lane"))).collect();
        let mut lanes = lanes.iter();
        let lane =
            scalar::expression(&op.map(|_| lanes.next().expect("one for each")), elem, || {
                self.tables += 1;
                var("tables").at(self.tables - 1)
            });
        let (name, to) = (self.name(), self.vectors.lanes().into());
        let body = vec![Stmt::Assign(var(&name).at(var("lane")), lane)];
        self.statements.push(Stmt::Declare(self.vectors.ty(elem), name.clone(), None));
        self.statements.push(Stmt::For {
            index: "lane".into(),
            from: Some(0.into()),
            to,
            step: 1,
            body,
        });
        Vector { value: var(name), elem, is_number: false }
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }
}
