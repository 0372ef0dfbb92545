//! Fields that stay in their module until they are used.

use irmod_core::{Encoding, ErrorKind, Ir, Lazy, Module, from_bytes, from_module, to_bytes};

use crate::{Holder, file_of, refusal, reread};

#[derive(Ir, Clone, Debug, PartialEq)]
enum Op {
    Push(u64),
    Text(String),
}

type Library = Holder<Vec<Lazy<Vec<Op>>>>;

/// Three blocks, with a string in the middle one that is found nowhere else.
fn function(number: u32) -> Vec<Op> {
    let mut ops = Vec::from_iter((0..6200).map(|index| Op::Push(u64::MAX / (index + 1))));
    ops[3100] = Op::Text(format!("in function {number}"));
    ops
}

fn library() -> Library {
    Holder { value: (0..3).map(function).map(Lazy::new).collect() }
}

fn damaged_in_function_1() -> Vec<u8> {
    let mut file = file_of(&library());
    let marker = b"in function 1";
    let at = file.windows(marker.len()).position(|bytes| bytes == marker).unwrap();
    file[at] ^= 1;
    file
}

#[test]
fn damage_is_met_only_by_the_field_that_has_it() {
    let file = damaged_in_function_1();
    assert!(from_bytes::<Holder<Vec<Vec<Op>>>>(&file).is_err());

    let read: Library = from_bytes(&file).unwrap();
    assert!(!read.value.iter().any(Lazy::is_loaded));
    assert_eq!(read.value[0].get().unwrap(), &function(0));
    assert_eq!(read.value[2].get().unwrap(), &function(2));
    for _ in 0..2 {
        let error = read.value[1].get().unwrap_err();
        assert!(error.to_string().contains("checksum"), "{error}");
    }
    assert!(to_bytes(&read).unwrap_err().to_string().contains("checksum"));
}

#[test]
fn an_opened_file_is_read_when_the_field_is() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("library.irm");
    std::fs::write(&path, file_of(&library())).unwrap();
    let read: Library = from_module(&Module::open(&path).unwrap()).unwrap();
    assert_eq!(read.value[0].get().unwrap(), &function(0));

    std::fs::write(&path, damaged_in_function_1()).unwrap();
    assert_eq!(read.value[1].get().unwrap_err().file(), path.to_str());
    assert_eq!(read.value[2].get().unwrap(), &function(2));
}

#[test]
fn a_file_may_be_saved_over_the_one_that_its_fields_are_in() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("library.irm");
    let save = |it: &Library| irmod_core::to_module(it)?.write(&path, Encoding::Plain);
    let load = || from_module::<Library>(&Module::open(&path)?);
    save(&library()).unwrap();

    let (mut edited, untouched) = (load().unwrap(), load().unwrap());
    edited.value[0].get_mut().unwrap().clear();
    save(&edited).unwrap();
    assert_eq!(untouched, library());
    let lengths = load().unwrap().value.into_iter().map(|it| it.into_inner().unwrap().len());
    assert_eq!(Vec::from_iter(lengths), [0, 6200, 6200]);
}

#[test]
fn threads_get_one_value_and_a_clone_gets_its_own() {
    let read: Library = from_bytes(&file_of(&library())).unwrap();
    let (shared, clone) = (&read.value[1], read.value[1].clone());
    let values = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| shared.get().unwrap())).map(|it| it.join().unwrap())
    });
    assert!(values.iter().all(|&value| std::ptr::eq(value, shared.get().unwrap())));
    assert!(!clone.is_loaded());
    drop(read);
    assert_eq!(std::thread::spawn(|| clone.into_inner()).join().unwrap().unwrap(), function(1));
}

#[test]
fn a_change_of_type_is_met_when_the_field_is_read() {
    #[derive(Ir)]
    enum Op {
        Pop,
    }

    let ops: Lazy<Vec<self::Op>> = reread([Op::Pop]).unwrap();
    let error = ops.get().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Incompatible);
    assert_eq!(
        error.message(),
        "in the field `value` of `Holder<[Op]>`: \
         the module's `Op.Pop` does not fit `Op`: there is no such variant"
    );
    assert!(refusal::<Lazy<String>>([Op::Pop]).ends_with("stored as `[Op]`, and is now `string`"));
}

#[test]
fn strings_and_numbers_are_left_in_the_module_too() {
    let (text, numbers): (Lazy<String>, Lazy<Vec<i64>>) = reread(("text", [-1i8, 1])).unwrap();
    assert!(!text.is_loaded() && !numbers.is_loaded());
    assert_eq!(format!("{text:?}"), "Lazy(..)");
    assert_eq!((&text.get().unwrap()[..], &numbers.get().unwrap()[..]), ("text", &[-1, 1][..]));
}

#[test]
fn an_error_in_a_lazy_list_names_its_field() {
    #[derive(Ir)]
    enum Table<T> {
        Empty,
        Full { first: u8, entries: T },
    }

    let tables = vec![Table::Empty, Table::Full { first: 0, entries: vec![1, 300u32] }];
    let tables: Vec<Table<Lazy<Vec<u8>>>> = crate::reread(tables).unwrap();
    let Table::Full { entries, .. } = &tables[1] else { panic!("it is full") };
    let expected = "in the field `entries` of `Table<[u32]>.Full`: 300 does not fit in a `u8`";
    assert_eq!(entries.get().unwrap_err().to_string(), expected);
}
