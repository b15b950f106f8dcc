fn main() -> std::process::ExitCode {
    affectid::main()
}
