//! A child's folder and environment: a fixed list of the daemon's variables, and the rule's own. Nothing in
//! it comes from the gateway but the job's id.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use hexis_policy::Permit;

pub use super::system::environment::complete;
use super::system::environment::passed_on;

pub type Environment = BTreeMap<OsString, OsString>;

pub(super) const JOB_ID: &str = "HEXIS_JOB_ID";

pub(super) async fn build(permit: &Permit) -> Environment {
    let mut environment = complete(inherited()).await;
    environment.extend(permit.env().iter().map(|(name, value)| (name.into(), value.into())));
    environment
}

/// The variables of this process that a job would get.
pub fn inherited() -> Environment {
    let inherit = |name: &str| Some((OsString::from(name), std::env::var_os(name)?));
    passed_on().filter_map(inherit).collect()
}

pub(super) fn working_folder(permit: &Permit) -> PathBuf {
    let home = || std::env::home_dir().filter(|home| home.is_dir()).unwrap_or_else(|| "/".into());
    permit.cwd().map_or_else(home, Into::into)
}
