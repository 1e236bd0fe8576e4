//! Cuts a body's long chains of operations into segments of about equal latency.
//!
//! A Riemann solver is a chain of divisions and roots, several times longer than the divider would
//! need to do them all. A processor looks too few operations ahead to overlap that many cells, so
//! the kernel does: see [`pipeline`](super::pipeline).

use bingata_machine::{Binary, Op, Unary};

use super::exponential::is_inline;
use crate::{Body, Inst, Knob, Temp, choose, cost};

/// More segments than this would need a longer ring of rows.
pub const MOST: usize = 8;

/// A body with more buffers than this gets their rows' addresses from a table, even in a single segment.
const MOST_POINTERS: usize = 40;

/// A longer body has enough work side by side already.
const LONGEST: usize = 300;

/// For each value, the segment that computes it, or `None` if a plain loop is best. A load or a
/// constant belongs to whichever segments read it, and is listed in the first.
pub fn cut(body: &Body) -> Option<Vec<usize>> {
    if body.reduces() {
        return None;
    }
    // The cycle in which each value can start, and that in which it is ready.
    let mut times: Vec<[u32; 2]> = Vec::new();
    for temp in &body.temps {
        let start = operands(temp).map(|operand| times[operand][1]).max().unwrap_or(0);
        times.push([start, start + cycles(temp).latency]);
    }
    let chain = times.iter().map(|&[_, ready]| ready).max()?;
    let divider: u32 = body.temps.iter().map(|temp| cycles(temp).divider).sum();
    let pass = divider.max(body.temps.len() as u32 / 3).clamp(30, 60);
    let advice = if chain > 100 && body.ops().count() < LONGEST { chain / pass } else { 1 };
    let calls = body.ops().any(|(op, elem)| cost::of(op, elem) >= cost::LIBRARY && !is_inline(op));
    let count = if calls { 1 } else { choose(Knob::Segments, advice as usize).clamp(1, MOST) };
    (count > 1 || body.views() > MOST_POINTERS).then(|| {
        let earliest =
            times.iter().map(|&[start, _]| (start * count as u32 / chain.max(1)) as usize);
        delay(body, earliest.map(|segment| segment.min(count - 1)).collect())
    })
}

/// Moves a value to the first segment that reads it, unless more would then be carried there.
fn delay(body: &Body, mut segments: Vec<usize>) -> Vec<usize> {
    let (mut first_use, mut last_use) = (vec![None; segments.len()], vec![0; segments.len()]);
    body.results.iter().for_each(|&(temp, _)| first_use[temp] = Some(segments[temp]));
    for (position, temp) in body.temps.iter().enumerate().rev() {
        let target = first_use[position].unwrap_or(0);
        let is_op = |&operand: &usize| matches!(body.temps[operand].inst, Inst::Op(_));
        let carried =
            operands(temp).filter(is_op).filter(|&operand| last_use[operand] < target).count();
        // A division's result is wanted a whole segment after it starts.
        if carried <= 1 && cycles(temp).divider == 0 && is_op(&position) {
            segments[position] = target;
        }
        for operand in operands(temp) {
            first_use[operand] =
                Some(first_use[operand].unwrap_or(usize::MAX).min(segments[position]));
            last_use[operand] = last_use[operand].max(segments[position]);
        }
    }
    segments
}

pub fn operands(temp: &Temp) -> impl Iterator<Item = usize> + use<> {
    if let Inst::Op(op) = &temp.inst { op.operands() } else { Default::default() }.into_iter()
}

/// Roughly as on recent x86 cores.
struct Cycles {
    latency: u32,
    divider: u32,
}

fn cycles(temp: &Temp) -> Cycles {
    let (latency, divider) = match temp.inst {
        Inst::Op(Op::Binary(Binary::Div, ..)) => (14, 4),
        Inst::Op(Op::Unary(Unary::Sqrt, _)) => (20, 8),
        Inst::Op(Op::Unary(Unary::Exp, _)) => (64, 0),
        Inst::Op(Op::Unary(Unary::Tanh, _)) => (80, 4),
        Inst::Op(Op::MulAdd(..) | Op::Compare(..) | Op::Cast(..)) => (4, 0),
        Inst::Op(_) => (3, 0),
        _ => (0, 0),
    };
    Cycles { latency, divider }
}
