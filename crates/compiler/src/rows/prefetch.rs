//! A kernel's requests for cache lines: those in [`Call::ahead`], which later turns need, and its own.

use super::cells::Pointer;
use super::{Call, planes_at_once, segments};
use crate::Body;
use crate::c::{Expr, Stmt, Type, call, var};

/// The requests for a whole row, or several `copies` side by side. A short loop cannot spare the
/// instructions to make them one by one.
pub fn for_a_row(body: &Body, copies: usize, lanes: i64) -> Vec<Stmt> {
    let cells = (var("x_end") - var("first")).plus(lanes - 1);
    let vectors = cells.infix(">>", lanes.ilog2() as usize) * copies.into();
    let (from, body_of_loop) = (Some(var("from")), vec![request(var("ahead").at(var("line")))]);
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
    let requests = (0..lines).map(|line| request(var("ahead").at(next_line().plus(line as i64))));
    let advance = Stmt::Assign(var("asked"), var("asked") + var("pace"));
    if_paced(body, requests.chain([advance]).collect())
}

/// Whether a kernel can ask for its own rows just before it comes to them. Light 3-D kernels do, since
/// they go through more than the cache holds between one turn and the next.
pub fn looks_ahead(body: &Body, dims: usize) -> bool {
    dims == 3 && planes_at_once(body, dims) > 1 && segments::cut(body).is_none()
}

/// The requests for one vector of each plane that earlier passes over `copies` planes did not touch.
pub fn for_later_rows(pointers: &[Pointer], copies: usize) -> Stmt {
    let is_new = |Pointer { view, by: [row, plane], .. }: &Pointer| {
        let mut others = pointers.iter().filter(|other| other.view == *view).map(|other| other.by);
        others.all(|[r, p]| p < plane + copies as i32 && (p != *plane || r <= *row))
    };
    let requests =
        pointers.iter().enumerate().filter(|(_, it)| is_new(it)).map(|(position, it)| {
            let here = (var(format!("p{position}")) + var("x")).cast(Type::named("char").pointer());
            request(here + var("rows_ahead") * var(&it.view).member("pitch"))
        });
    Stmt::If(var("rows_ahead"), requests.collect())
}

fn if_paced(body: &Body, requests: Vec<Stmt>) -> Vec<Stmt> {
    let stores = body.views() > body.load_slots();
    Vec::from_iter(stores.then_some(Stmt::If(var("pace"), requests)))
}

fn next_line() -> Expr {
    var("asked").infix(">>", Call::PACE_BITS)
}

/// For reading, into the second-level cache.
fn request(address: Expr) -> Stmt {
    Stmt::Do(call("__builtin_prefetch", [address, 0.into(), 2.into()]))
}
