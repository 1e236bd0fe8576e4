//! A storing kernel's requests for the cache lines in [`Call::ahead`].

use super::Call;
use crate::Body;
use crate::c::{Expr, Stmt, Type, call, var};

/// The requests for a whole row, or several `copies` side by side. A short loop cannot spare the
/// instructions to make them one by one.
pub fn for_a_row(body: &Body, copies: usize, lanes: i64) -> Vec<Stmt> {
    let cells = (var("x_end") - var("first")).plus(lanes - 1);
    let vectors = cells.infix(">>", lanes.ilog2() as usize) * copies.into();
    let (from, body_of_loop) = (Some(var("from")), vec![request(var("line"))]);
    let requests = vec![
        Stmt::define(Type::index(), "from", next_line()),
        Stmt::Assign(var("asked"), var("asked") + var("pace") * vectors),
        Stmt::For { index: "line".into(), from, to: next_line(), step: 1, body: body_of_loop },
    ];
    if_paced(body, requests)
}

/// The requests for one vector: about as fast as memory can bring them, or as the pace allows.
pub fn for_a_vector(body: &Body) -> Vec<Stmt> {
    const COST_OF_A_LINE: usize = 50;
    let lines = (body.cost() as usize).div_ceil(COST_OF_A_LINE).min(Call::MOST_AHEAD);
    let requests = (0..lines).map(|line| request(next_line().plus(line as i64)));
    let advance = Stmt::Assign(var("asked"), var("asked") + var("pace"));
    if_paced(body, requests.chain([advance]).collect())
}

fn if_paced(body: &Body, requests: Vec<Stmt>) -> Vec<Stmt> {
    let stores = body.views() > body.load_slots();
    Vec::from_iter(stores.then_some(Stmt::If(var("pace"), requests)))
}

fn next_line() -> Expr {
    var("asked").infix(">>", Call::PACE_BITS)
}

/// For reading, into the second-level cache.
fn request(line: Expr) -> Stmt {
    Stmt::Do(call("__builtin_prefetch", [var("ahead").at(line), 0.into(), 2.into()]))
}
