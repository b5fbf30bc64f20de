//! Where kernels run: the instruction set chosen at run time, and the host's cores.

use std::sync::{LazyLock, Mutex, OnceLock};

use super::float_mode::FloatMode;
use crate::{Error, Host};

const VARIABLE: &str = "LABSWEEP_SIMD";
const NAMES: [&str; 4] = ["avx512", "avx2", "neon", "scalar"];

/// Each variant holds the proof that this processor has it.
#[derive(Debug, Clone, Copy)]
pub(crate) enum InstructionSet {
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
    Scalar,
}

/// Compiles `$body` once for each instruction set, and runs the one for `$set`. What it calls must
/// be `#[inline(always)]` to be compiled for that set too.
macro_rules! dispatch {
    ($set:expr, |$simd:ident| $body:expr) => {
        match $set {
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::InstructionSet::Avx512($simd) => dispatch!(@on $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::InstructionSet::Avx2($simd) => dispatch!(@on $simd, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::kernels::InstructionSet::Neon($simd) => dispatch!(@on $simd, $body),
            $crate::kernels::InstructionSet::Scalar => {
                let $simd = pulp::Scalar::new();
                $body
            }
        }
    };
    (@on $simd:ident, $body:expr) => {
        $simd.vectorize($crate::kernels::machine::once(
            #[inline(always)]
            || $body,
        ))
    };
}
pub(super) use dispatch;

/// Makes a closure `FnOnce` only. Any other would be called through a shim that is not inlined.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
pub(super) fn once<R, F: FnOnce() -> R>(closure: F) -> F {
    closure
}

impl InstructionSet {
    /// Those that this processor has, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let sets = [
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V4::try_new().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new().map(Self::Neon),
            Some(Self::Scalar),
        ];
        sets.into_iter().flatten()
    }

    /// The fastest that is no higher than the one named.
    pub(super) fn at_most(name: &str) -> Result<Self, Error> {
        let rank = NAMES.iter().position(|known| known.eq_ignore_ascii_case(name));
        let rank = rank.or(name.is_empty().then_some(0)).ok_or_else(|| Error::Setting {
            name: VARIABLE,
            value: name.into(),
            allowed: format!("one of {}", NAMES.join(", ")),
        })?;
        Ok(Self::available()
            .find(|set| NAMES[rank..].contains(&set.name()))
            .unwrap_or(Self::Scalar))
    }

    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
            Self::Scalar => "scalar",
        }
    }

    /// The number of floats in a vector.
    pub fn lanes(self) -> usize {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => 16,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => 8,
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => 4,
            Self::Scalar => 1,
        }
    }
}

static CHOSEN: LazyLock<Result<InstructionSet, Error>> =
    LazyLock::new(|| InstructionSet::at_most(std::env::var(VARIABLE).unwrap_or_default().trim()));

static PAIRS: LazyLock<bool> = LazyLock::new(|| {
    has_spare_adders() && std::env::var_os("LABSWEEP_PAIRING").is_none_or(|value| value != "0")
});

/// AMD's cores from Zen (family 0x17) on add in other units than those that multiply.
fn has_spare_adders() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        let cpu = raw_cpuid::CpuId::new();
        cpu.get_vendor_info().is_some_and(|vendor| vendor.as_str() == "AuthenticAMD")
            && cpu.get_feature_info().is_some_and(|features| features.family_id() >= 0x17)
    }
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// The instruction set in use: `avx512`, `avx2`, `neon` or `scalar`. `LABSWEEP_SIMD` can name a
/// lower one than the processor has. If it names none, this is `unknown` and training is refused.
pub fn instruction_set() -> &'static str {
    CHOSEN.as_ref().map_or("unknown", |set| set.name())
}

#[derive(Clone, Copy)]
pub(crate) struct Machine<'a> {
    pub set: InstructionSet,
    /// Whether large products trade multiplications for additions. See `pairing`.
    pub pairs: bool,
    pub host: &'a dyn Host,
}

impl<'a> Machine<'a> {
    pub fn new(host: &'a dyn Host) -> Result<Self, Error> {
        let set = CHOSEN.clone()?;
        Ok(Self { set, pairs: *PAIRS && set.lanes() > 1, host })
    }

    /// One on which the number of rows in a product decides nothing.
    pub fn unpaired(self) -> Self {
        Self { pairs: false, ..self }
    }

    /// Readies this thread for the kernels, while the result lives.
    pub fn enter(self) -> FloatMode {
        FloatMode::flushing()
    }

    pub fn check_cancelled(self) -> Result<(), Error> {
        if self.host.cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub fn for_each(self, count: usize, work: impl Fn(usize) + Sync) {
        if count == 1 {
            return work(0);
        }
        // While it waits, the host may run unrelated work on this thread.
        let _mode = FloatMode::standard();
        self.host.for_each(count, &|piece| {
            let _mode = self.enter();
            work(piece);
        });
    }

    /// Runs `work` on each item: on idle cores too if the items are `worth_sharing`.
    pub fn each<T: Send>(
        self,
        worth_sharing: bool,
        items: impl Iterator<Item = T>,
        work: impl Fn(T) + Sync,
    ) {
        if !worth_sharing {
            return items.for_each(work);
        }
        let items: Vec<_> = items.map(|item| Mutex::new(Some(item))).collect();
        self.for_each(items.len(), |piece| {
            let item = items[piece].lock().ok().and_then(|mut item| item.take());
            work(item.expect("the host runs each piece once"));
        });
    }

    /// The same for work that can fail.
    pub fn try_each<T: Send>(
        self,
        worth_sharing: bool,
        items: impl Iterator<Item = T>,
        work: impl Fn(T) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let failure = OnceLock::new();
        self.each(worth_sharing, items, |item| {
            if let Err(error) = work(item) {
                failure.get_or_init(|| error);
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }
}
