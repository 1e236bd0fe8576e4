//! The sizes of this processor's caches, for the cost model.

use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use crate::parallel::cores;

/// A virtual machine is shown its host's whole last cache, but shares that with other guests.
const MOST_A_CORE: f64 = 16e6;

/// The bytes at each level that one core can count on while all are busy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Caches {
    pub first: f64,
    pub second: f64,
    pub last: f64,
}

impl Caches {
    /// Those of this machine where Linux lists them, and else common ones.
    pub fn here() -> Caches {
        static HERE: OnceLock<Caches> = OnceLock::new();
        *HERE.get_or_init(|| {
            Caches::listed(Path::new("/sys/devices/system/cpu/cpu0/cache"), cores())
        })
    }

    /// The last level of all cores together.
    pub fn total() -> f64 {
        Caches::here().last * cores() as f64
    }

    fn listed(folder: &Path, cores: usize) -> Caches {
        let share = |level: &str| {
            (0..8).find_map(|index| {
                let read =
                    |name| fs::read_to_string(folder.join(format!("index{index}/{name}"))).ok();
                if read("level")?.trim() != level || read("type")?.trim() == "Instruction" {
                    return None;
                }
                let kibibytes: f64 = read("size")?.trim().strip_suffix('K')?.parse().ok()?;
                let sharers = read("shared_cpu_map")?;
                let sharers = sharers.chars().filter_map(|digit| digit.to_digit(16));
                let sharers = sharers.map(u32::count_ones).sum::<u32>() as usize;
                Some(kibibytes * 1024.0 / sharers.clamp(1, cores) as f64)
            })
        };
        let second = share("2").unwrap_or(1e6);
        let last = share("3").unwrap_or(4e6).min(MOST_A_CORE).max(second);
        Caches { first: share("1").unwrap_or(48e3), second, last }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_cache_is_divided_among_the_cores_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let entries = [
            ["1", "Instruction", "64K", "00000000,00000001"],
            ["1", "Data", "32K", "00000000,00000001"],
            ["2", "Unified", "512K", "00000000,00000001"],
            ["3", "Unified", "16384K", "0000000f,0000000f"],
        ];
        for (index, texts) in entries.into_iter().enumerate() {
            let entry = folder.path().join(format!("index{index}"));
            fs::create_dir(&entry).unwrap();
            for (name, text) in ["level", "type", "size", "shared_cpu_map"].into_iter().zip(texts) {
                fs::write(entry.join(name), format!("{text}\n")).unwrap();
            }
        }
        let [first, second, last] = [32.0, 512.0, 2048.0].map(|kibibytes| kibibytes * 1024.0);
        assert_eq!(Caches::listed(folder.path(), 64), Caches { first, second, last });
        assert_eq!(Caches::listed(folder.path(), 2).last, 4.0 * last);
    }
}
