//! Until `push` got the flag `wide`, the VM took only numbers up to 127.

use irmod::dialects::requirements::{Need, Needs, Reader, Requirements, Subject};
use irmod::{Module, Result, Table};

pub struct WideNumbers;

impl Requirements for WideNumbers {
    fn needs(&self, module: &Module, reader: Reader<'_>) -> Result<Needs> {
        let mut needs = Needs::of(module, reader)?;
        for inst in module.load(reader.table)?.instructions()? {
            let number = inst.operand(0).and_then(|operand| operand.literal());
            if inst.stored_op().name == Some("push") && number > Some(127) {
                needs.add(WidePush);
            }
        }
        Ok(needs)
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct WidePush;

impl Need for WidePush {
    fn is_met(&self, table: &Table) -> bool {
        table.op("push").is_ok_and(|op| op.flags().iter().any(|flag| flag == "wide"))
    }

    fn subject(&self, _: Reader<'_>) -> Subject {
        Subject::new("a number above 127")
    }
}
