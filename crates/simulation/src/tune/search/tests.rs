//! The search on a made-up machine, whose best schedule is known and whose clock is noisy.

use bingata_compiler::Knob::{self, *};

use super::*;

const ADVICE: [(Knob, usize); 4] = [(TileWidth, 64), (FusedSteps, 8), (Prefetch, 0), (Stride, 4)];

const LONGEST_STRIDE: usize = 8;

type Answers = [usize; 4];

struct Toy {
    seconds: fn(Answers) -> f64,
    is_wrong: fn(Answers) -> bool,
    /// How slow the whole machine is just now.
    drift: f64,
    random: Rng,
}

impl Track for Toy {
    type Entrant = Answers;

    fn enter(&mut self, schedule: &Schedule) -> Result<Answers> {
        let answers = schedule.around(|| ADVICE.map(|(knob, advice)| choose(knob, advice)));
        match answers {
            [.., stride] if stride > LONGEST_STRIDE => {
                Err(bingata_runtime::Error::OutOfMemory { bytes: 1 }.into())
            }
            _ => Ok(answers),
        }
    }

    fn agree(&mut self, [a, b]: [&mut Answers; 2]) -> Result<bool> {
        Ok((self.is_wrong)(*a) == (self.is_wrong)(*b))
    }

    fn time(&mut self, answers: &mut Answers) -> Result<f64> {
        if self.random.f64() < 0.1 {
            self.drift = 1.0 + 0.5 * self.random.f64();
        }
        Ok((self.seconds)(*answers) * self.drift * (1.0 + 0.03 * self.random.f64()))
    }
}

fn search(seed: u64, seconds: fn(Answers) -> f64, is_wrong: fn(Answers) -> bool) -> Tuning {
    let mut toy = Toy { seconds, is_wrong, drift: 1.0, random: Rng::with_seed(seed) };
    let listener = |_: &Tuning| ControlFlow::Continue(());
    let (first, random) = (Schedule::default(), Rng::with_seed(!seed));
    Search::run(&mut toy, first, f64::INFINITY, random, listener).unwrap().0
}

fn bowl([width, steps, prefetch, _]: Answers) -> f64 {
    let off = |count: usize, best: f64| (count as f64 / best).log2().abs();
    1.0 + 0.2 * (off(width, 512.0) + off(steps, 2.0)) + 0.3 * (1 - prefetch) as f64
}

#[test]
fn it_finds_the_best_and_drops_what_does_not_matter() {
    for seed in 0..10 {
        let found = search(seed, bowl, |_| false);
        assert_eq!(found.schedule.to_string(), "FusedSteps ÷ 4, TileWidth × 8, Prefetch on");
        assert!((found.gain / 2.3 - 1.0).abs() < 0.05, "{found:?}");
    }
}

#[test]
fn noise_alone_wins_nothing() {
    for seed in 0..20 {
        let found = search(seed, |_| 1.0, |_| false);
        assert!(found.tried > 100 && found.schedule.is_advice(), "{found:?}");
    }
}

#[test]
fn a_schedule_that_cannot_be_built_is_reported_with_the_reason() {
    let Tuning { failed, .. } = search(1, |[.., stride]| 1.0 / stride as f64, |_| false);
    let is_told = |(it, why): &(Schedule, String)| it.notch(Stride) > 1 && why.contains("memory");
    assert!(!failed.is_empty() && failed.iter().all(is_told), "{failed:?}");
}

#[test]
fn a_schedule_with_other_bits_is_reported_and_never_wins() {
    let found = search(1, bowl, |[.., prefetch, _]| prefetch == 1);
    assert_eq!(found.schedule.to_string(), "FusedSteps ÷ 4, TileWidth × 8");
    assert!(!found.wrong.is_empty() && found.wrong.iter().all(|it| it.notch(Prefetch) == 1));
}
