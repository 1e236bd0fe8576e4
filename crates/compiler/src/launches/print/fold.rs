//! Finishes reductions, from the partial results that a sweep's kernel has written.
//!
//! A GPU adds each row's in runs of [`THREADS`], by halves. The totals then form one row, which is
//! folded in the same way. So ranks that cut rows only between runs can share the work.

use bingata_machine::{Elem, NodeId, Op, Reduction};

use super::super::Target;
use super::{Frame, Geometry, Printer, SHARED, barrier, count_up, double, least};
use crate::c::{Expr, Stmt, Type, scalar, var};

pub const THREADS: usize = 256;
/// The terms that one block takes in where their order does not matter.
const SHARE: usize = 64 * THREADS;

/// The partial results of a kernel's reductions of one kind, one reduction after the other.
pub struct Partials {
    pub kind: Reduction,
    nodes: Vec<NodeId>,
    array: usize,
    /// How many each reduction has: in a row, and rows.
    size: [usize; 2],
}

impl Partials {
    /// Where the partial result at `position` of the reduction `node` goes, and its kind.
    pub fn place(
        all: &[Partials],
        frame: &mut Frame,
        node: NodeId,
        position: Expr,
    ) -> (Expr, Reduction) {
        let found = all.iter().find_map(|it| Some((it, it.nodes.iter().position(|&n| n == node)?)));
        let (partials, number) = found.expect("each reduction has room");
        let first = frame.number("partials", Type::index(), count(partials.size)) * number.into();
        (frame.output(partials.array, Elem::F64).at(first + position), partials.kind)
    }
}

/// The reduction of no terms.
pub fn nothing(kind: Reduction) -> Expr {
    Expr::Number(kind.identity(), Elem::F64)
}

/// Takes `term` into `total`.
pub fn take_in(kind: Reduction, total: &Expr, term: &Expr) -> Stmt {
    let op = Op::Binary(kind.operation(), term, total);
    Stmt::Assign(total.clone(), scalar::expression(&op, Elem::F64, || unreachable!()))
}

impl Printer<'_> {
    /// Room for rows of partial results of each of these reductions.
    pub(super) fn partials(&mut self, nodes: &[NodeId], size: [usize; 2]) -> Vec<Partials> {
        let graph = self.places.graph;
        let of_kind = |kind| {
            let is_of_kind = |id: &NodeId| matches!(graph[*id].op, Op::Reduce(k, _) if k == kind);
            let nodes: Vec<_> = nodes.iter().copied().filter(is_of_kind).collect();
            let array = self.places.scratch(count(size), 8 * nodes.len());
            (!nodes.is_empty()).then_some(Partials { kind, nodes, array, size })
        };
        [Reduction::Sum, Reduction::Min, Reduction::Max].into_iter().filter_map(of_kind).collect()
    }

    pub(super) fn fold(&mut self, partials: Partials) {
        let Partials { kind, ref nodes, array, size } = partials;
        let (is_sum, mut frame) = (kind == Reduction::Sum, Frame::default());
        let ([length, rows], share) = match self.target {
            Target::Gpu(_) if is_sum => (size, THREADS),
            Target::Gpu(_) => ([count(size), 1], SHARE),
            Target::Loops => ([count(size), 1], usize::MAX),
        };
        let terms = frame.input(array, Elem::F64);
        let row_length = frame.number("length", Type::index(), length);
        let totals = count([length.div_ceil(share), rows]);
        let stays_open = is_sum && self.excerpt.is_some();
        if stays_open {
            nodes.iter().for_each(|&node| self.places.row_of_scalars(node, totals));
        }
        let next =
            (totals > 1 && !stays_open).then(|| self.places.scratch(totals, 8 * nodes.len()));
        let place = match next {
            Some(next) => frame.output(next, Elem::F64).at(var("item")),
            None => {
                let directory = frame.input(self.places.directory(nodes.clone()), Elem::F64);
                let each = frame.number("totals", Type::index(), totals);
                let first = directory.at(var("item") / each.clone()).cast(Type::index());
                frame.all_scalars().at(first + var("item").infix("%", each))
            }
        };
        // Which of 0 and -0 wins a tie depends on the order, and adding 0 erases that.
        let finish = Stmt::Assign(place, var("total") + Expr::Number(0.0, Elem::F64));
        let start = Stmt::variable(double(), "total", nothing(kind));
        let take = |row: Expr| {
            let term =
                Stmt::define(double(), "term", terms.at(row * row_length.clone() + var("i")));
            vec![term, take_in(kind, &var("total"), &var("term"))]
        };
        if self.target == Target::Loops {
            let body =
                vec![start, count_up("i", 0.into(), var("length"), take(var("item"))), finish];
            return self.launch_each("fold", frame, nodes.len(), body);
        }
        let parts = frame.number("shares", Type::index(), length.div_ceil(share));
        let first = var("item").infix("%", parts.clone()) * share.into();
        let mut body = vec![
            Stmt::define(Type::index(), "item", var("blockIdx").member("x")),
            Stmt::define(Type::index(), "first", first),
            start,
            Stmt::For {
                index: "i".into(),
                from: Some(var("first") + thread()),
                to: least(var("first") + share.into(), var("length")),
                step: THREADS as i64,
                body: take(var("item") / parts),
            },
        ];
        body.extend(merge_block(kind));
        body.push(Stmt::If(thread().infix("==", 0), vec![finish]));
        let blocks = totals.saturating_mul(nodes.len());
        self.launch(
            "fold",
            frame,
            body,
            Geometry { blocks, threads: THREADS, shared_bytes: 8 * THREADS, ..Geometry::default() },
        );
        if let Some(array) = next {
            self.fold(Partials { array, size: [totals, 1], ..partials });
        }
    }
}

fn count([length, rows]: [usize; 2]) -> usize {
    length.saturating_mul(rows)
}

fn thread() -> Expr {
    var("threadIdx").member("x")
}

/// Leaves the block's result in its first thread's `total`, halving the threads each time.
fn merge_block(kind: Reduction) -> Vec<Stmt> {
    let halve = |half: usize| {
        let gives = super::between(half.into(), thread(), (2 * half).into());
        let give = Stmt::Assign(var(SHARED).at(thread()), var("total"));
        let take = take_in(kind, &var("total"), &var(SHARED).at(thread() + half.into()));
        [Stmt::If(gives, vec![give]), barrier(), Stmt::If(thread().infix("<", half), vec![take])]
    };
    (0..THREADS.ilog2()).rev().flat_map(|power| halve(1 << power)).collect()
}
