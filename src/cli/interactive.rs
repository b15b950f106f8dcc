use super::*;
pub fn workbench(_: &arguments::Workbench, _: &Console) -> Result<()> {
    Ok(())
}
pub fn rate(_: &arguments::Rate) -> Result<()> {
    Ok(())
}
