//! A `.stk` file is `STK\0`, and then for each instruction its opcode, its number of operands, and
//! those. Each is one byte.

use std::io::Write;

use irmod::dialects::{Bytes, Naming, NativeFormat};
use irmod::module::{Header, StoredOp};
use irmod::{Builder, Error, Loader, Module, Result, Schema};

const MAGIC: &[u8] = b"STK\0";

pub struct Stk;

impl NativeFormat for Stk {
    fn matches(&self, start: &[u8]) -> bool {
        start.starts_with(MAGIC)
    }

    fn import(&self, file: &Bytes, naming: Naming<'_>) -> Result<Module> {
        let table = naming.schema.latest();
        let mut builder = Builder::new(table);
        // The file does not say which release wrote it.
        *builder.header_mut() = Header::new(table.dialect());

        let mut rest = &file[MAGIC.len()..];
        while !rest.is_empty() {
            let offset = file.len() - rest.len();
            let truncated =
                || Error::malformed("the file ends inside an instruction").at_offset(offset);
            let (&[opcode, count], after) = rest.split_first_chunk().ok_or_else(truncated)?;
            let (operands, after) = after.split_at_checked(count.into()).ok_or_else(truncated)?;
            rest = after;

            // An opcode that the schema lacks is kept with no name, and reads as `Unrecognized`.
            let op =
                StoredOp::new(naming.schema.sole_meaning(opcode.into()), Some(opcode.into()), 0);
            builder.push_stored(None, op).operands(operands.iter().map(|&byte| u64::from(byte)));
        }
        builder.finish()
    }

    fn export(&self, module: &Module, schema: &Schema, out: &mut dyn Write) -> Result<()> {
        let mut file = MAGIC.to_vec();
        for inst in Loader::of_table(schema.latest()).load(module)?.instructions()? {
            let mut numbers = vec![inst.stored_op().id.map(u64::from)];
            numbers.push(Some(inst.operands().len() as u64));
            numbers.extend(inst.operands().map(|operand| operand.literal()));
            for number in numbers {
                let byte = number.and_then(|number| u8::try_from(number).ok());
                file.push(byte.ok_or_else(|| Error::invalid(format!("{inst:?} does not fit")))?);
            }
        }
        Ok(out.write_all(&file)?)
    }

    fn extensions(&self) -> &[&str] {
        &["stk"]
    }
}
