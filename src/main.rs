fn main() -> std::process::ExitCode {
    affectid::cli::main()
}
