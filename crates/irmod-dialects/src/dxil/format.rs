//! `DXBC` containers with DXIL as a [`NativeFormat`].

use std::io::{self, Read, Write};

use bytes::Bytes;
use irmod_core::Result;
use irmod_core::module::Module;
use irmod_core::native::{Naming, NativeFormat};
use irmod_core::requirements;
use irmod_core::schema::{Schema, Table};

use super::requirements::DxilRequirements;
use super::{container, import};

pub(super) struct Format;

impl NativeFormat for Format {
    fn matches(&self, start: &[u8]) -> bool {
        container::matches(start)
    }

    fn import(&self, file: &Bytes, naming: Naming<'_>) -> Result<Module> {
        import::import(file, naming)?.into_module()
    }

    fn export(&self, module: &Module, schema: &Schema, out: &mut dyn Write) -> Result<()> {
        import::export(module, schema, out)
    }

    fn extensions(&self) -> &[&str] {
        &["dxil"]
    }

    fn lookalike(&self, start: &[u8], rest: &mut dyn Read) -> io::Result<Option<&'static str>> {
        let is_other = container::is_other_container(start, rest)?;
        Ok(is_other.then_some("DXBC with no DXIL, as for shader model 5"))
    }

    fn near_miss(&self, start: &[u8]) -> Option<&'static str> {
        let text = String::from_utf8_lossy(start);
        if start.starts_with(b"BC\xc0\xde") {
            Some("bare LLVM bitcode; irmod reads DXIL only in its container")
        } else if text.contains("0x44, 0x58, 0x42, 0x43") {
            Some("C source with DXIL as an array; have the compiler write a binary file")
        } else if text.contains("; Input signature:") || text.contains("target triple = \"dxil") {
            Some("a listing of DXIL; irmod reads the container that dxc writes")
        } else if text.contains("[numthreads(") || text.contains(": SV_") {
            Some("a shader's source; compile it first")
        } else {
            None
        }
    }

    fn refusals(&self, module: &Module, schema: &Schema, release: &Table) -> Result<Vec<String>> {
        let mut problems = requirements::refusals(&DxilRequirements, module, schema, release)?;
        if !problems.is_empty() {
            problems.push(format!(
                "a DXIL container is signed, so irmod cannot rewrite it: recompile with {}",
                release.release()
            ));
        }
        Ok(problems)
    }

    fn check_ir_stands_alone(&self, _module: &Module) -> Result<()> {
        Ok(())
    }
}
