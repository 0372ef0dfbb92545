//! Uses the code generated from the schema beside it. `typed.rs` compiles and runs this.

#![warn(missing_docs)]

use irmod::{Operand, text};
use ops::{Access, Build, DIALECT, Decode, Flags, Node, Op, Option_};

irmod::include_ops!("ops");

fn main() -> irmod::Result<()> {
    assert!(Op::Self_.is_terminator() && Op::Self_.is_terminator_branch());
    assert!(Op::TerminatorExit.is_terminator() && !Op::TerminatorExit.is_terminator_branch());
    assert_eq!(Op::Self_.flags(), Flags { side_effects: true, type_: true });
    assert!(!Op::Unrecognized.is_terminator() && !Op::Unrecognized.flags().type_);
    let names = [Op::Plus, Op::Unrecognized_, Op::Unrecognized].map(Op::name);
    assert_eq!(names, [Some("+"), Some("Unrecognized"), None]);

    let mut builder = DIALECT.builder();
    let mut at = builder.at(None);
    let exit = at.terminator_exit();
    let push = at.push(i64::MIN, u64::MAX, -0.0, true, "é");
    let finish =
        at.finish(&[255], Operand::Null, Option_::Self_, Access::READ | Access::WRITE_BACK);
    let matches = [at.match_(exit, None, None, []), at.match_(exit, None, Some("x"), [-1, 2])];
    let (own, optional) = (at.unrecognized(), at.at(None, Some(exit)));
    let end = builder.label();
    let sized = builder.at(None).sized(255, -2, 0.5, 'é', end, Some(7));
    builder.bind_next(end);
    let mut at = builder.at(None);
    let lists = at.lists(&[1, 70_000][..], Some(&[0.5]), [&[-1, 2][..], &[]]);
    let ranged = at.lists(0..3, None, []);
    let module = builder.finish()?;
    DIALECT.validate(&module)?;

    let view = DIALECT.load(&module)?;
    let Node::Push { self_: i64::MIN, id: u64::MAX, fields, node: true, value: "é" } =
        view.get(push)?.decode()?
    else {
        panic!()
    };
    assert_eq!(fields.to_bits(), 1 << 63);
    assert_eq!((view.get(push)?.id_(), view.get(exit)?.id_()), (Some(u64::MAX), None));
    let finish = view.get(finish)?;
    assert_eq!((finish.value_bytes(), finish.mode()), (Some(&[255][..]), Some(Option_::Self_)));
    assert!(finish.access().unwrap().contains(Access::WRITE_BACK));
    let [bare, full] = matches.map(|id| view.get(id).unwrap());
    assert_eq!((bare.operands().len(), bare.label()), (1, None));
    assert_eq!((full.else_(), full.label()), (None, Some("x")));
    assert_eq!(full.value_int_list().unwrap().collect::<Vec<_>>(), [-1, 2]);
    assert_eq!(view.get(own)?.op(), Op::Unrecognized_);
    assert_eq!(view.get(optional)?.parent(), Some(exit));
    let Node::Sized { a: 255u8, b: -2i16, c: 0.5f32, d: 'é', to, value: Some(7u32) } =
        view.get(sized)?.decode()?
    else {
        panic!()
    };
    assert_eq!(to, lists);
    assert_eq!(
        format!("{:?}", view.get(lists)?.decode()?),
        "Lists { value: [1, 70000], weights: Some([0.5]), rows: [[-1, 2], []] }"
    );
    let ranged = view.get(ranged)?;
    assert_eq!((ranged.value_u32_list().unwrap().to_vec(), ranged.value_u32()), (vec![0, 1, 2], None));

    let parse = |line: &str| {
        text::parse(format!(".dialect awkward\n.op new\n%a = {line}"), DIALECT.schema())
    };
    let decode_first = |module: irmod::Module| {
        let view = DIALECT.load(&module)?;
        view.roots()?.next().unwrap().decode().map(|node| format!("{node:?}"))
    };
    // A text does not say which state of an unreleased table it is for, so it may be a later one.
    for line in ["+ %a, %a, %a", "finish \"\", 0, 1, 1", "finish \"\", 0, 0, 2"] {
        assert!(decode_first(parse(line)?)?.starts_with("Unrecognized"), "{line}");
    }
    assert!(decode_first(parse("+ %a, 1")?).is_err());
    // A builder records that it is for this one.
    let decode = |line: &str| {
        let mut builder = parse(line)?.edit(DIALECT.table())?;
        builder.header_mut().name = Some("rebuilt".into());
        decode_first(builder.finish()?)
    };
    assert!(decode("new 1")?.starts_with("Unrecognized(StoredOp { name: Some(\"new\")"));
    let misfits = [
        "+ %a",
        "+ %a, %a, %a",
        "+ %a, 1",
        "push 1, 1, 1.0, 2, \"\"",
        "push 1, 1, 1.0, 1, \"\\xff\"",
        "finish \"\", 0, 1, 1",
        "finish \"\", 0, 0, 2",
        "match %a, null, null, 1, %a",
        "sized 256, 0, 0.0f32, 0, %a",
        "lists (), null, (1), (128)",
    ];
    for line in misfits {
        assert!(
            decode(line).unwrap_err().message().ends_with("this release does not allow"),
            "{line}"
        );
    }
    Ok(())
}
