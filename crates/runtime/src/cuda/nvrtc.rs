//! NVIDIA's run-time compiler. It needs no GPU, so tests use it too.

use std::ffi::CString;
use std::fs;
use std::path::Path;

use cudarc::nvrtc::{result, sys};

use crate::parallel::side_by_side;
use crate::{Cache, Error};

/// Contraction is off since fusing is decided on the graph. The next three are NVRTC's defaults,
/// which results depend on. The last has it report registers and spills.
const FLAGS: [&str; 5] =
    ["--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true", "--ptxas-options=-v"];

/// The first with more than 4 KiB of kernel arguments.
const OLDEST_VERSION: [i32; 2] = [12, 1];

/// NVRTC for one architecture, and the cache of what it has built.
pub struct Nvrtc {
    flags: Vec<String>,
    version: [i32; 2],
    cache: Cache,
}

/// Machine code for a GPU.
pub struct Binary {
    /// A cubin.
    pub image: Vec<u8>,
    /// What its one kernel takes.
    pub usage: Usage,
}

/// What each thread of a kernel takes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// Registers of 4 bytes.
    pub registers: usize,
    /// The bytes that it stores to memory for want of more.
    pub spilled_bytes: usize,
}

impl Nvrtc {
    /// Loads NVRTC from where the system finds libraries, or else from the folder `$BINGATA_NVRTC`.
    /// `architecture` is 90 for compute capability 9.0.
    pub fn open(architecture: u32) -> Result<Nvrtc, Error> {
        if let Some(folder) = std::env::var_os("BINGATA_NVRTC").filter(|name| !name.is_empty()) {
            preload(Path::new(&folder))?;
        }
        // SAFETY: this loads NVIDIA's library by its name.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::NoNvrtc("the system has no libnvrtc.so".into()));
        }
        let [mut major, mut minor] = [0; 2];
        // SAFETY: it writes two ints.
        unsafe { sys::nvrtcVersion(&mut major, &mut minor) }.result().map_err(failed)?;
        let version = [major, minor];
        if version < OLDEST_VERSION {
            let [has, needs] = [version, OLDEST_VERSION].map(|[a, b]| format!("{a}.{b}"));
            let why = format!("the one at hand is {has}, and it must be {needs} or later");
            return Err(Error::NoNvrtc(why));
        }
        let target = format!("--gpu-architecture=sm_{architecture}");
        let flags = FLAGS.map(String::from).into_iter().chain([target]).collect();
        Ok(Nvrtc { flags, version, cache: Cache::open()? })
    }

    /// The major version of CUDA that it belongs to.
    pub(crate) fn major_version(&self) -> i32 {
        self.version[0]
    }

    /// A binary for each source. Those not in the cache are built side by side.
    pub fn build(&self, sources: &[String]) -> Result<Vec<Binary>, Error> {
        let identity = format!("nvrtc {:?} {:?}", self.version, self.flags);
        let binary = |source: &String| {
            let build = |path: &Path| {
                let entry = self.compile(source)?;
                fs::write(path, entry)
                    .map_err(|why| Error::Build(format!("{}: {why}", path.display())))
            };
            let mut log =
                self.cache.get_or_build(&[identity.as_bytes(), source.as_bytes()], build)?.bytes;
            let image =
                log.split_off(log.iter().position(|&byte| byte == 0).map_or(0, |end| end + 1));
            Ok(Binary { image, usage: Usage::in_log(&String::from_utf8_lossy(&log)) })
        };
        side_by_side(sources, binary).into_iter().collect()
    }

    /// The log, a zero byte, and the cubin.
    fn compile(&self, source: &str) -> Result<Vec<u8>, Error> {
        let source = CString::new(source).expect("generated source holds no zero");
        let program = Program(result::create_program(&source, None).map_err(failed)?);
        // SAFETY: the program lives until the end, and the image has the size that NVRTC names.
        unsafe {
            let outcome = result::compile_program(program.0, &self.flags);
            let log = result::get_program_log(program.0).map_err(failed)?;
            let log: Vec<u8> = log.into_iter().map(|c| c as u8).take_while(|&c| c != 0).collect();
            if let Err(why) = outcome {
                let log = String::from_utf8_lossy(&log);
                let first: Vec<_> = log.lines().take(20).collect();
                return Err(Error::Build(format!("NVRTC gave {:?}\n{}", why.0, first.join("\n"))));
            }
            let mut size = 0;
            sys::nvrtcGetCUBINSize(program.0, &mut size).result().map_err(failed)?;
            let mut image = vec![0u8; size];
            sys::nvrtcGetCUBIN(program.0, image.as_mut_ptr().cast()).result().map_err(failed)?;
            Ok([log, vec![0], image].concat())
        }
    }
}

/// Loads the libraries in `folder` for good, so that a search by name finds them loaded. NVRTC
/// looks for its built-in functions that way too.
fn preload(folder: &Path) -> Result<(), Error> {
    let refuse =
        |why: String| Error::NoNvrtc(format!("$BINGATA_NVRTC is {}: {why}", folder.display()));
    let listing = fs::read_dir(folder).map_err(|why| refuse(why.to_string()))?;
    let names: Vec<_> = listing.flatten().map(|file| file.file_name()).collect();
    for stem in ["libnvrtc-builtins.so", "libnvrtc.so"] {
        let name = names.iter().filter(|name| name.to_string_lossy().starts_with(stem)).max();
        let path = folder.join(name.ok_or_else(|| refuse(format!("it holds no {stem}")))?);
        // SAFETY: the user has named this as NVIDIA's library.
        let library = unsafe { libloading::Library::new(path) };
        std::mem::forget(library.map_err(|why| refuse(why.to_string()))?);
    }
    Ok(())
}

fn failed(why: result::NvrtcError) -> Error {
    Error::Build(format!("NVRTC gave {:?}", why.0))
}

struct Program(sys::nvrtcProgram);

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: it is not used again.
        let _ = unsafe { sys::nvrtcDestroyProgram(&mut self.0) };
    }
}

impl Usage {
    /// Reads lines such as `Used 40 registers` and `0 bytes spill stores`.
    fn in_log(log: &str) -> Usage {
        let most = |unit: &str| {
            let before = |(at, _)| log[..at].rsplit(' ').next()?.parse().ok();
            log.match_indices(unit).filter_map(before).max().unwrap_or(0)
        };
        Usage { registers: most(" registers"), spilled_bytes: most(" bytes spill stores") }
    }
}
