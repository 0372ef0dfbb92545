//! `spirv-opt`.

use super::glsl::check_lines;
use super::project::{HIT, Project};

fn compile(project: &Project, value: u32) {
    let shader = format!(
        "#version 450
         layout(constant_id = 1) const int factor = 1;
         layout(binding = 0) buffer Out {{ int value; }};
         void main() {{ int local = {value}; value = local * factor; }}"
    );
    project.write("s.comp", shader);
    assert!(project.direct(&["glslc", "s.comp", "-o", "in.spv"]).status.success());
}

fn project() -> Project {
    let project = Project::new(&[("passes", "# -o comment\n--strip-debug --loop-fission 4\n-O\n")]);
    compile(&project, 1);
    project
}

#[test]
#[ignore = "needs glslc and spirv-opt"]
fn its_module_and_its_configuration_are_inputs() {
    let project = project();
    let lines = [
        "spirv-opt -O --target-env=vulkan1.1 ROOT/in.spv -o ROOT/out.spv",
        "spirv-opt --set-spec-const-default-value 1:5 --scalar-replacement=8 in.spv -o out.spv",
        "spirv-opt -Oconfig=passes in.spv -o out.spv",
    ];
    check_lines(&project, &lines.map(|line| (true, line.to_owned())));
    project.write("passes", "-Os\n");
    project.miss_then_hit(lines[2], "passes changed");
    compile(&project, 2);
    project.miss_then_hit(lines[2], "in.spv changed");
}

#[test]
#[ignore = "needs glslc and spirv-opt"]
fn files_that_irmod_cannot_account_for_need_declaring() {
    let project = project();
    project.write("passes", "-O\n-o out.spv\n");
    project.uncached(
        "spirv-opt -Oconfig=passes in.spv",
        "passes: irmod does not understand the argument `-o`",
    );
    project.uncached("spirv-opt -O -o out.spv", "names no module");
    project.uncached("spirv-opt --unknown in.spv -o out.spv", "`--unknown`");

    project.write_script("spirv-opt", "exec cp in.spv out.spv");
    let verdict = || project.compare_words(&["--output", "out.spv"], &["./spirv-opt", "in.spv"]);
    assert!(verdict().starts_with("miss") && verdict() == HIT);

    let verdict = project.run(&[], &["spirv-opt", "-O", "in.spv", "-o", "in.spv"]).verdict;
    assert_eq!(verdict, "not cached: in.spv: the command reads it before it writes it");
}
