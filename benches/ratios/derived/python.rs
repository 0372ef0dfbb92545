//! CPython 3.11's bytecode, as a VM in Rust would hold it.

use std::process::Command;

use super::{Function, stored};

macro_rules! instructions {
    ($($bare:ident)*; $($with_argument:ident)*) => {
        stored! {
            enum Instruction { $($bare,)* $($with_argument(u32),)* }
        }
    };
}

instructions! {
    PopTop PushNull Nop UnaryPositive UnaryNegative UnaryNot UnaryInvert BinarySubscr GetLen
    MatchMapping MatchSequence MatchKeys PushExcInfo CheckExcMatch CheckEgMatch WithExceptStart
    GetAiter GetAnext BeforeAsyncWith BeforeWith EndAsyncFor StoreSubscr DeleteSubscr GetIter
    GetYieldFromIter PrintExpr LoadBuildClass LoadAssertionError ReturnGenerator ListToTuple
    ReturnValue ImportStar SetupAnnotations YieldValue AsyncGenWrap PrepReraiseStar PopExcept;
    StoreName DeleteName UnpackSequence ForIter UnpackEx StoreAttr DeleteAttr StoreGlobal
    DeleteGlobal Swap LoadConst LoadName BuildTuple BuildList BuildSet BuildMap LoadAttr
    CompareOp ImportName ImportFrom JumpForward JumpIfFalseOrPop JumpIfTrueOrPop
    PopJumpForwardIfFalse PopJumpForwardIfTrue LoadGlobal IsOp ContainsOp Reraise Copy BinaryOp
    Send LoadFast StoreFast DeleteFast PopJumpForwardIfNotNone PopJumpForwardIfNone RaiseVarargs
    GetAwaitable MakeFunction BuildSlice JumpBackwardNoInterrupt MakeCell LoadClosure LoadDeref
    StoreDeref DeleteDeref JumpBackward CallFunctionEx ExtendedArg ListAppend SetAdd MapAdd
    LoadClassderef CopyFreeVars Resume MatchClass FormatValue BuildConstKeyMap BuildString
    LoadMethod ListExtend SetUpdate DictMerge DictUpdate Precall Call KwNames
    PopJumpBackwardIfNotNone PopJumpBackwardIfNone PopJumpBackwardIfFalse PopJumpBackwardIfTrue
}

stored! {
    struct Location {
        line: u32,
        column: u16,
    }

    enum Scalar {
        None,
        Bool(bool),
        Int(i64),
        Float(f64),
        Str(String),
        Bytes(Vec<u8>),
    }

    // bitcode takes no recursive type, so code is an index, and tuples do not nest.
    enum Constant {
        None,
        Bool(bool),
        Int(i64),
        Float(f64),
        Str(String),
        Bytes(Vec<u8>),
        Tuple(Vec<Scalar>),
        Code(u32),
    }

    struct Code {
        name: String,
        arguments: u32,
        flags: u32,
        instructions: Vec<Instruction>,
        locations: Vec<Location>,
        constants: Vec<Constant>,
        names: Vec<String>,
        variables: Vec<String>,
    }
}

impl Function for Code {
    fn len(&self) -> usize {
        self.instructions.len()
    }

    fn archived_len(archived: &ArchivedCode) -> usize {
        archived.instructions.len()
    }
}

/// The code objects of each module, up to this many instructions. None without Python 3.11.
pub fn standard_library(instructions: usize) -> Option<Vec<Vec<Code>>> {
    let script = include_str!("stdlib.py");
    let output = Command::new("python3").args(["-c", script, &instructions.to_string()]).output();
    serde_json::from_slice(&output.ok()?.stdout).ok()
}
