#[derive(Debug, clap::Args)]
pub struct LookOptions {}
