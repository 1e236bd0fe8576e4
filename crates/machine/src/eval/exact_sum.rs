//! The exact sum of any `f64`s, as a long fixed-point number, rounded once at the end.
//!
//! This is the small superaccumulator of Neal, "Fast exact summation using small and large
//! superaccumulators" (2015). Each digit counts 32 bits, and its spare bits put off carries.

#[derive(Clone, Debug)]
pub struct ExactSum {
    /// In units of the least subnormal, least significant first.
    digits: [i64; DIGITS],
    /// How many terms a digit may have taken since the last carry.
    load: u32,
    /// The sum of the infinities and NaNs.
    special: f64,
}

const DIGITS: usize = 68;
const MAX_LOAD: u32 = 1 << 29;

impl Default for ExactSum {
    fn default() -> ExactSum {
        ExactSum { digits: [0; DIGITS], load: 0, special: 0.0 }
    }
}

impl ExactSum {
    /// Adds a term.
    #[inline]
    pub fn add(&mut self, term: f64) {
        if term == 0.0 || !term.is_finite() {
            self.special += term;
            return;
        }
        let bits = term.to_bits();
        let exponent = (bits >> 52 & 0x7ff) as usize;
        let mantissa = (bits & ((1 << 52) - 1) | u64::from(exponent > 0) << 52) as i64;
        let position = exponent.saturating_sub(1);
        let wide = i128::from(if term < 0.0 { -mantissa } else { mantissa }) << (position % 32);
        let digits = &mut self.digits[position / 32..][..3];
        digits[0] += i64::from(wide as u32);
        digits[1] += i64::from((wide >> 32) as u32);
        digits[2] += (wide >> 64) as i64;
        self.bear(1);
    }

    /// Adds another sum.
    pub fn merge(&mut self, other: &ExactSum) {
        self.digits.iter_mut().zip(&other.digits).for_each(|(a, b)| *a += b);
        self.special += other.special;
        self.bear(other.load);
    }

    pub fn write_words(&self, words: &mut Vec<u64>) {
        words.extend([self.load.into(), self.special.to_bits()]);
        words.extend(self.digits.map(i64::cast_unsigned));
    }

    /// The sum that wrote the words which `next` gives.
    pub fn read_words(mut next: impl FnMut() -> u64) -> ExactSum {
        let (load, special) = (next() as u32, f64::from_bits(next()));
        ExactSum { digits: std::array::from_fn(|_| next().cast_signed()), load, special }
    }

    /// The nearest `f64` to the sum.
    pub fn result(&self) -> f64 {
        if self.special != 0.0 {
            return self.special;
        }
        let mut digits = self.digits;
        carry(&mut digits);
        let negative = digits[DIGITS - 1] < 0;
        if negative {
            digits = digits.map(|digit| -digit);
            carry(&mut digits);
        }
        let top = digits.iter().rposition(|&digit| digit != 0).unwrap_or(0).max(2);
        let (rest, leading) = digits[..=top].split_at(top - 2);
        let wide = leading.iter().rev().fold(0u128, |wide, &digit| wide << 32 | digit as u128);
        // Over 64 leading bits leave the last one free to say that more follow.
        let rounded = (wide | u128::from(rest.iter().any(|&digit| digit != 0))) as f64;
        let scale = 32 * rest.len() as i32 - 1074;
        let magnitude = rounded * 2f64.powi(scale / 2) * 2f64.powi(scale - scale / 2);
        if negative { -magnitude } else { magnitude }
    }

    #[inline]
    fn bear(&mut self, load: u32) {
        self.load += load;
        if self.load >= MAX_LOAD {
            carry(&mut self.digits);
            self.load = 1;
        }
    }
}

fn carry(digits: &mut [i64; DIGITS]) {
    for i in 0..DIGITS - 1 {
        digits[i + 1] += digits[i] >> 32;
        digits[i] &= 0xffff_ffff;
    }
}
