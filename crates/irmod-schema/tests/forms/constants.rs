//! The constant that holds a version.

use irmod_core::{ErrorKind, Result};
use irmod_schema::upstream::Constant;

use super::source;

fn read(file: &str, text: &str, name: &str) -> Result<Constant> {
    Constant::read(source(file, text).path(), name, &[])
}

#[test]
fn a_version_is_found_in_each_language() {
    for (file, text, name) in [
        ("vm.c", "#define BASE 3\n#define V (BASE | 4)\nint f(void) { return V; }", "V"),
        ("vm.h", "namespace a {\nconst static uint32_t V = 7; }", "V"),
        ("vm.h", "struct A {\nstatic constexpr int V{7}; };", "A::V"),
        ("vm.h", "enum class A { V = 1 };\nenum class B { U = 6, V };", "B::V"),
        (
            "vm.rs",
            "const NAME: &str = \"V = 1\";\npub(crate) const V: u32 = OLD + 1; const OLD: u32 = 6;",
            "V",
        ),
        ("vm.py", "# V = 1\nV: int = 7", "V"),
        ("vm.py", "\nV = (7).to_bytes(2, 'little') + b'\\r\\n'", "V"),
        ("vm.td", "\ndefvar V = 7;", "V"),
    ] {
        let found = read(file, text, name).unwrap();
        assert_eq!((found.value, found.at.line()), (7, 2), "{text}");
    }
}

#[test]
fn a_version_is_never_a_guess() {
    assert_eq!(read("vm.c", "#define OTHER 1", "V").unwrap_err().kind(), ErrorKind::NotFound);
    for text in ["enum class A { V }; enum class B { V };", "#define V (BASE + 1)", "#define V -1"]
    {
        assert_eq!(read("vm.c", text, "V").unwrap_err().kind(), ErrorKind::Malformed);
    }
    let found = read("vm.c", "#ifdef BIG\n#define V 2\n#else\n#define V 1\n#endif", "V").unwrap();
    assert!(found.value == 1 && found.assumed[0].starts_with("`BIG` is not defined"));
    let found =
        read("vm.rs", "#[cfg(big)] const V: u8 = 2; #[cfg(not(big))] const V: u8 = 1;", "V")
            .unwrap();
    assert!(found.value == 1 && found.assumed[0].starts_with("`big` is not set"));
}
