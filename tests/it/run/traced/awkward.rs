//! A seeded project in which each file asks for the next, and many folders have a file of that name.

use std::fmt;
use std::fs;
use std::path::Path;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::run::project::Project;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Shaderc,
    Glslang,
    Slang,
    C,
    Hlsl,
    /// A module, which includes nothing.
    Spirv,
}

/// The folders that have every file, so that nearly any name is found from `base/last`.
const FULL_FOLDERS: &[&str] = &["base", "base/last", "base/last/sub", "far", "far/deep", "."];
/// The folders that have some.
const OTHER_FOLDERS: &[&str] =
    &["src", "src/sub", "inc", "inc/sub", "my headers", "vendor", "vendor/shaders"];
const LINKS: &[(&str, &str)] = &[
    ("shaders", "vendor/shaders"),
    ("base/last/link", "../../far/deep"),
    ("src/link", "../inc/sub"),
    ("inc/link", "."),
    ("vendor/shaders/link", "nowhere"),
];

/// Ways to do one thing: those that must be cached, and those that need only be right.
struct Forms {
    ordinary: &'static [&'static str],
    awkward: &'static [&'static str],
}

const SOURCE_FOLDERS: Forms = Forms {
    ordinary: &["", "src/", "./src/", "ROOT/src/", "shaders/"],
    awkward: &["src//", "src///", "shaders/../", "src/link/../", "src/./", "src\\", "inc/link/"],
};
const SEARCH_FOLDERS: Forms = Forms {
    ordinary: &["inc", "inc/sub/", ".", "my headers", "ROOT/inc", "missing", "shaders"],
    awkward: &["inc\\sub", "inc//", "shaders/..", "src/link", "src\\link\\..", "missing/../inc"],
};
const SEARCH_OPTIONS_OF_C: Forms = Forms {
    ordinary: &["-I", "-I\t"],
    awkward: &["-isystem", "-iquote", "-idirafter\t", "--include-directory=", "-Wp,-I"],
};
const NAME_STARTS: Forms = Forms {
    ordinary: &["", "", "./", "sub/", "../"],
    awkward: &["link/", "link/../", "sub/../", "sub//../", "sub\\", "..\\", "/", "ROOT/far/"],
};
/// `NAME` stands for the name without its `.h`.
const INCLUDES: Forms = Forms {
    ordinary: &[
        "#include \"NAME.h\"",
        "#include \"NAME.h\" // \"why\"\r",
        "  #  include <NAME.h>",
        "// Needs an #include of its own.\n#if 1\n#include \"NAME.h\"\n#endif",
    ],
    awkward: &[
        "#include\"NAME.h\"",
        "#include /* \" */ \"NAME.h\"",
        "#include /**/ \"NAME\\x2eh\"",
        "#include\u{c}\"NAME\\056h\"",
        "/* \n */ # /**/ include \"NAME.h\"",
        "#inc\\\nlude \"NAME\\\r\n.h\"",
        "#inc\\ \nlude \"NAME.h\"",
        "// \\\n\r#include \"NAME.h\"",
        "\r#include \"NAME.h\"\r",
        "#include < NAME . h >",
        "#include \"NAME.h\0more\"",
        "#undef FILE\n#define FILE \"NAME.h\"\n#include FILE",
        "#undef QUOTE\n#define QUOTE(x) #x\n#include QUOTE(NAME.h)",
        "#undef HASH\n#define HASH #\nHASH include \"NAME.h\"",
        "#line 7 \"vendor/NAME.h\"\n#include \"NAME.h\"",
        "#line 7 \"inc/NAME\\x2eh\"",
        "#if 0\n'\n#include \"gone.h\"\n#else\n#include \"NAME.h\"\n#endif",
        "#include \"NAME.h\"\n#include \"sub/NAME.h\"",
    ],
};
const INCLUDES_OF_C: Forms = Forms {
    ordinary: &["#if __has_include(\"NAME.h\")\n#include \"NAME.h\"\n#endif"],
    awkward: &[
        "%:include \"NAME.h\"",
        "#import \"NAME.h\"",
        "#include_next <NAME.h>",
        "#include <stddef.h>",
        "#undef file\n#define file <NAME.h>\n# include file",
        "#undef FILE\n#define FILE \"NAME.h\"\n#if __has_include(FILE)\nyes\n#endif",
    ],
};
/// `NAME` stands for the name without its extension, and `DOTTED` for the same with dots.
const IMPORTS: Forms = Forms {
    ordinary: &["import DOTTED;", "import \"NAME\";", "__exported import \"NAME.slang\";"],
    awkward: &[
        "__import /**/ DOTTED\n;",
        "imp\\\nort \"NAME\";",
        "#define SAME(x) x\nSAME(import \"NAME\";)",
        "#define MODULE \"NAME\"\nimport MODULE;",
        "#define JOIN(a, b) a ## b\nJOIN(imp, ort) \"NAME\";",
        "#line 1 \"vendor/a.slang\"\nimport \"NAME\";",
        "#if 0\nR\"x()x\\\n\" /* )x\"\n#endif\nimport \"NAME\"; // */",
    ],
};
const HEADERS: u32 = 3;
const MODULES: u32 = 2;

pub struct Awkward {
    pub project: Project,
    pub random: TestRng,
    pub is_ordinary: bool,
    seed: u64,
    language: Language,
    options: Vec<&'static str>,
    words: Vec<String>,
}

impl Awkward {
    /// One source that asks for nothing, and no arguments for the output yet.
    pub fn bare(compiler: &str, language: Language) -> Self {
        let mut case = Self::empty(compiler, language, 0);
        case.add_main("", "", "");
        case
    }

    /// It has no arguments for the output yet.
    pub fn new(compiler: &str, language: Language, seed: u64) -> Self {
        if language == Language::Spirv {
            return Self::bare(compiler, language);
        }
        let mut case = Self::empty(compiler, language, seed);
        for folder in [FULL_FOLDERS, OTHER_FOLDERS].concat() {
            fs::create_dir_all(case.project.root.join(folder)).unwrap();
        }
        LINKS.iter().for_each(|(name, target)| case.project.link(name, target));
        case.add_headers();
        let folder = case.pick(&SOURCE_FOLDERS);
        let import = if language == Language::Slang { case.add_modules() } else { String::new() };
        let include = case.include(0);
        case.add_main(&folder, &import, &include);
        case.add_search_folders();
        case
    }

    fn empty(compiler: &str, language: Language, seed: u64) -> Self {
        let bytes = [seed.to_le_bytes(), [language as u8; 8]].concat().repeat(2);
        Self {
            project: Project::new(&[]),
            random: TestRng::from_seed(RngAlgorithm::ChaCha, &bytes),
            is_ordinary: seed.is_multiple_of(4),
            seed,
            language,
            options: Vec::new(),
            words: vec![compiler.to_owned()],
        }
    }

    pub fn is_declared(&self) -> bool {
        self.language == Language::C
    }

    /// Those of `irmod run`.
    pub fn options(&self) -> Vec<&str> {
        self.options.clone()
    }

    pub fn words(&self) -> Vec<&str> {
        self.words.iter().map(String::as_str).collect()
    }

    fn any_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(0..choices.len())]
    }

    fn is_awkward_now(&mut self) -> bool {
        // A Slang project makes twice as many choices, and too many awkward ones leave none cached.
        let odds = if self.language == Language::Slang { 7 } else { 4 };
        !self.is_ordinary && self.random.random_ratio(1, odds)
    }

    fn pick(&mut self, forms: &Forms) -> String {
        let choices = if self.is_awkward_now() { forms.awkward } else { forms.ordinary };
        self.any_of(choices).replace("ROOT", self.project.root.to_str().unwrap())
    }

    /// A line that includes the header with this number, if there is one.
    fn include(&mut self, number: u32) -> String {
        if number == HEADERS {
            return String::new();
        }
        let is_of_c =
            matches!(self.language, Language::C | Language::Hlsl) && self.random.random_ratio(1, 4);
        let name = format!("{}h{number}", self.pick(&NAME_STARTS));
        let line =
            self.pick(if is_of_c { &INCLUDES_OF_C } else { &INCLUDES }).replace("NAME", &name);
        // Old releases of glslang find nothing in angle brackets.
        let needs_quotes = self.language == Language::Glslang && !self.is_awkward_now();
        if needs_quotes { line.replace(['<', '>'], "\"") } else { line }
    }

    /// Writes a different file of this name to most folders. Some are links to the one in `far`.
    fn scatter(&mut self, name: &str, text: &str) {
        for (number, folder) in [FULL_FOLDERS, OTHER_FOLDERS].concat().into_iter().enumerate() {
            let path = format!("{folder}/{name}");
            if FULL_FOLDERS.contains(&folder) || self.random.random_ratio(1, 3) {
                self.project.write(path, text.replace("NUMBER", &number.to_string()));
            } else if !self.is_ordinary && self.random.random_ratio(1, 6) {
                let target = self.project.root.join("far").join(name);
                self.project.link(&path, target.to_str().unwrap());
            }
        }
    }

    fn add_headers(&mut self) {
        for number in 0..HEADERS {
            let text = format!("{}\nvalue[{number}] += NUMBER;\n", self.include(number + 1));
            self.scatter(&format!("h{number}.h"), &text);
        }
    }

    /// Gives the line that imports the first.
    fn add_modules(&mut self) -> String {
        let mut import = String::new();
        for number in (0..MODULES).rev() {
            let name = format!("m_{number}");
            let file = if self.is_awkward_now() { name.replace('_', "-") } else { name.clone() };
            let part = format!("{}p{number}", self.pick(&NAME_STARTS));
            let part = match self.is_awkward_now() {
                true => format!("__include \"{part}\";"),
                false => String::new(),
            };
            let text = format!(
                "module {name};\n{import}\n{part}\npublic int f{number}() {{ return NUMBER; }}\n"
            );
            self.scatter(&format!("{file}.slang"), &text);
            self.scatter(&format!("p{number}.slang"), &format!("implementing {name};\n"));
            if self.is_awkward_now() {
                self.precompile(&file);
            }
            let path = format!("{}{name}", self.pick(&NAME_STARTS));
            let dotted = path.trim_start_matches(['.', '/']).replace('/', ".");
            import = self.pick(&IMPORTS).replace("NAME", &path).replace("DOTTED", &dotted);
            if file != name {
                import = import.replace(".slang", "");
            }
        }
        import
    }

    /// If the compile fails, there is simply no compiled module.
    fn precompile(&mut self, name: &str) {
        let source = format!("{}/{name}.slang", self.any_of(FULL_FOLDERS));
        let module = format!("{}/{name}.slang-module", self.any_of(&["base/last", "src", "inc"]));
        let debug = self.any_of(&["-g0", "-g"]);
        self.project.direct(&[&self.words[0], &source, "-Ibase/last", debug, "-o", &module]);
    }

    fn add_main(&mut self, folder: &str, import: &str, include: &str) {
        let (name, start) = match self.language {
            Language::C => ("main.c", String::new()),
            Language::Slang => (
                "main.slang",
                format!(
                    "{import}\nRWStructuredBuffer<int> value;\n[shader(\"compute\")] [numthreads(1, 1, 1)]"
                ),
            ),
            Language::Hlsl => {
                ("main.hlsl", "RWStructuredBuffer<int> value;\n[numthreads(1, 1, 1)]".to_owned())
            }
            Language::Shaderc | Language::Glslang | Language::Spirv => (
                "main.comp",
                "#version 450\n#extension GL_GOOGLE_include_directive : require\n\
                 layout(binding = 0) buffer Out { int value[]; };"
                    .to_owned(),
            ),
        };
        let path = format!("{folder}{name}");
        let text = format!("{start}\nvoid main() {{\n{include}\n}}\n");
        self.project.write(Path::new(&path.replace('\\', "/")), text);
        if self.language == Language::Spirv {
            assert!(self.project.direct(&["glslc", &path, "-o", "main.spv"]).status.success());
            self.words.push("main.spv".to_owned());
        } else {
            self.words.push(path);
        }
    }

    fn add_search_folders(&mut self) {
        let mut folders: Vec<_> = (0..2).map(|_| self.pick(&SEARCH_FOLDERS)).collect();
        // Old releases of glslang start with the last.
        folders.insert(self.any_of(&[0, 2, 2]), "base/last".to_owned());
        for folder in folders {
            let option = match self.language {
                Language::C if folder != "base/last" => self.pick(&SEARCH_OPTIONS_OF_C),
                Language::Hlsl => self.any_of(&["-I", "-I\t", "/I", "/I\t", "-I "]).to_owned(),
                _ => "-I".to_owned(),
            };
            self.words.extend(format!("{option}{folder}").split('\t').map(str::to_owned));
        }
    }

    /// Adds one of the usual ways to ask for an output.
    pub fn with_any_output(mut self) -> Self {
        let forms = match self.language {
            Language::Shaderc => Forms {
                ordinary: &["-o out", "-g -MD -o out", "-S"],
                awkward: &[
                    "-E -o out",
                    "-M",
                    "-c -MD",
                    "-E -DA=1\n#include\"h2.h\"",
                    "-O -mfmt=c -o out",
                ],
            },
            Language::Glslang => Forms {
                ordinary: &["-V -o out", "-V -g --depfile out.d"],
                awkward: &["-E", "-E -P#include\"h2.h\"", "-V -gVS -o out", "-l", "-V -x -o out"],
            },
            Language::Slang => Forms {
                ordinary: &[
                    "-target hlsl -entry main -o out -depfile out.d",
                    "-target glsl -entry main -g -o out",
                    "-o out.slang-module",
                ],
                awkward: &[
                    "-target spirv -O0 -g -o out",
                    "-g -o out.slang-module",
                    "-obfuscate -g -o out.slang-module",
                    "-target metal -verbose-paths -o out -reflection-json out.json",
                    "-E",
                ],
            },
            Language::Hlsl => Forms {
                ordinary: &[
                    "-Tcs_6_0 -Fo out",
                    "/T cs_6_0 /Zi /Foout /Fd inc/ /Fre out.refl /Frs out.root",
                    "-Tcs_6_0 -spirv -Fo out",
                ],
                awkward: &[
                    "-Tcs_6_0 -spirv -fspv-debug=vulkan-with-source -Fo out",
                    "-Tcs_6_0 -spirv -Zi -Fo out",
                    "-Tcs_6_0 -Zs -Fd out.pdb -Fh out.h -Fe out.log",
                    "-Tcs_6_0 -MD -MF out.d -Fo out",
                    "-P -Fi out",
                ],
            },
            Language::Spirv => Forms { ordinary: &["-O -o out"], awkward: &[] },
            Language::C => Forms {
                ordinary: &["-P -o out", "-o out -MD -MF out.d"],
                awkward: &["-include h1.h -o out", "-imacrosh2.h -o out -MD -MF out.d"],
            },
        };
        let line = self.pick(&forms);
        if self.is_declared() {
            self.options = vec!["--output", "out"];
            self.options.extend(line.contains("-MF").then_some("--depfile=out.d"));
        }
        self.with_words(&line)
    }

    pub fn replace_source(&mut self, path: &str) {
        self.words[1] = path.to_owned();
    }

    /// Spells the source and the search folders as CMake would.
    pub fn with_absolute_paths(mut self) -> Self {
        let root = self.project.root.to_str().unwrap();
        for word in self.words.iter_mut().skip(1).filter(|word| !word.contains(root)) {
            let option = ["-I ", "-I", "/I"].into_iter().find(|option| word.starts_with(option));
            let start = option.map_or(0, str::len);
            if start < word.len() {
                word.insert_str(start, &format!("{root}/"));
            }
        }
        self
    }

    pub fn with_outputs_renamed(mut self) -> Self {
        for word in self.words.iter_mut().filter(|word| word.starts_with("out")) {
            word.insert_str(0, "my other ");
        }
        self
    }

    pub fn with_words(mut self, line: &str) -> Self {
        self.words.extend(line.split(' ').map(str::to_owned));
        self
    }
}

impl fmt::Display for Awkward {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "seed {}: {:?} -- {:?}", self.seed, self.options, self.words)?;
        for (path, bytes) in self.project.tree() {
            let is_main = path.file_stem().is_some_and(|stem| stem == "main");
            if is_main || path.parent() == Some("base".as_ref()) {
                writeln!(f, "{}: {:?}", path.display(), String::from_utf8_lossy(&bytes))?;
            }
        }
        Ok(())
    }
}
