//! `opcodes.txt` has the line `# stack opcodes`, and then one such as `1 push value:uint` for each op.

use irmod::dialects::upstream::{TableBuilder, TableImporter, UpstreamFile};
use irmod::{Result, Table};

pub struct OpcodeList;

impl TableImporter for OpcodeList {
    fn project(&self) -> &str {
        "the stack VM"
    }

    fn formats(&self) -> &str {
        "the stack VM's opcodes.txt"
    }

    fn checkout_paths(&self) -> &[&str] {
        &["vm/opcodes.txt"]
    }

    fn import(&self, file: &UpstreamFile<'_>) -> Result<Option<Table>> {
        if !file.text().starts_with("# stack opcodes") {
            return Ok(None);
        }
        let mut table = TableBuilder::new("stack");
        for (line, at) in file.lines().skip(1) {
            let words: Vec<_> = line.split_whitespace().collect();
            let [id, name, operands @ ..] = &words[..] else {
                return Err(at.error("expected an opcode and a name"));
            };
            let op = table.op(name, &at);
            op.id(id.parse().map_err(|error| at.error(error))?);
            for operand in operands {
                op.operand(operand.parse().map_err(|error| at.error(error))?);
            }
        }
        table.finish().map(Some)
    }
}
