//! Flushing denormal numbers to zero. Gradients fade through that range as they go back in time,
//! and many processors compute with it a hundred times more slowly.

use std::marker::PhantomData;

/// Sets this thread's floating-point mode, and restores it when dropped.
#[must_use]
pub(crate) struct FloatMode {
    before: register::Bits,
    on_this_thread: PhantomData<*const ()>,
}

impl FloatMode {
    pub fn flushing() -> Self {
        Self::with(register::FLUSH)
    }

    pub fn standard() -> Self {
        Self::with(0)
    }

    fn with(flush: register::Bits) -> Self {
        Self { before: replace(flush), on_this_thread: PhantomData }
    }
}

impl Drop for FloatMode {
    fn drop(&mut self) {
        replace(self.before);
    }
}

/// Changes only the bits that govern flushing, and returns what they were.
fn replace(flush: register::Bits) -> register::Bits {
    let bits = register::read();
    if bits & register::FLUSH != flush {
        register::write(bits & !register::FLUSH | flush);
    }
    bits & register::FLUSH
}

#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub type Bits = u32;
    /// MXCSR's flush-to-zero and denormals-are-zero.
    pub const FLUSH: Bits = 1 << 15 | 1 << 6;

    pub fn read() -> Bits {
        let mut bits = 0;
        // SAFETY: stores four bytes in a local of that size.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack)) };
        bits
    }

    pub fn write(bits: Bits) {
        // SAFETY: no reserved bit or trap is changed. The compiler assumes the standard mode, so
        // it may fold a denormal differently than the processor would; no index, length or
        // pointer in this crate is computed from such a value.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub type Bits = u64;
    /// FPCR's flush-to-zero.
    pub const FLUSH: Bits = 1 << 24;

    pub fn read() -> Bits {
        let bits;
        // SAFETY: reads a register that user code may read.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack)) };
        bits
    }

    pub fn write(bits: Bits) {
        // SAFETY: as on x86-64.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack)) };
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub type Bits = u32;
    pub const FLUSH: Bits = 1;

    pub fn read() -> Bits {
        0
    }

    pub fn write(_bits: Bits) {}
}
