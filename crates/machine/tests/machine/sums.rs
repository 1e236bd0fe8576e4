use super::*;

fn exact(terms: &[f64]) -> f64 {
    let mut sum = Reducer::new(Reduction::Sum);
    sum.add(terms.iter().copied());
    sum.result()
}

#[test]
fn a_sum_is_rounded_once() {
    let half_ulp = f64::EPSILON / 2.0;
    assert_eq!(exact(&[1e300, 1.0, -1e300]), 1.0);
    assert_eq!(exact(&[1.0, half_ulp]), 1.0);
    assert_eq!(exact(&[-1.0, -half_ulp, -1e-300]), -1.0 - f64::EPSILON);
    assert_eq!(exact(&[f64::MAX, f64::MAX, -f64::MAX]), f64::MAX);
    assert_eq!(exact(&[5e-324, 5e-324]), 1e-323);
    assert_eq!(exact(&[]), 0.0);
}

#[test]
fn infinities_and_nans_show() {
    assert_eq!(exact(&[f64::MAX, f64::MAX]), f64::INFINITY);
    assert_eq!(exact(&[1.0, f64::NEG_INFINITY]), f64::NEG_INFINITY);
    assert!(exact(&[f64::INFINITY, f64::NEG_INFINITY]).is_nan());
}

#[test]
fn any_split_of_a_sum_agrees_with_integer_arithmetic() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let scale = 2f64.powi(rng.i32(-900..800));
        let mut term = || i128::from(rng.i64(-1 << 52..1 << 52)) << rng.u32(..60);
        let terms: Vec<_> = (0..40).map(|_| term()).collect();
        let mut halves = [Reducer::new(Reduction::Sum), Reducer::new(Reduction::Sum)];
        terms.iter().for_each(|&term| halves[rng.usize(..2)].add([term as f64 * scale]));
        let [mut total, rest] = halves;
        total.merge(&rest);
        assert_eq!(total.result(), terms.iter().sum::<i128>() as f64 * scale);
    }
}
