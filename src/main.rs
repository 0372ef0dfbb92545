//! The `irmod` command.

fn main() -> std::process::ExitCode {
    irmod::cli::main()
}
