//! The machines on which the agent's shell and code can run.

use std::time::Duration;

use hexis_contract::api::{AddBackend, ListBackends, RemoveBackend, TestBackend, UseBackend};
use hexis_contract::{BackendInfo, BackendTest, ErrorCode, LOCAL_BACKEND, NewBackend, Page};
use hexis_protocol::BackendName;
use hexis_tools::execution;

use crate::{Access, OperationError, Result, Setup, page};

pub async fn list(
    setup: Access<Setup>,
    ListBackends(asked): ListBackends,
) -> Result<Page<BackendInfo>> {
    Ok(page::slice(execution::backends(&setup.files.load()?.for_tools()), asked))
}

pub async fn add(setup: Access<Setup>, AddBackend(name, new): AddBackend) -> Result<BackendInfo> {
    let (name, NewBackend { profile, replace }) = (remote(&name)?, new);
    if let Some(why) = execution::fault(&profile, &setup.files.load()?.for_tools()) {
        return Err(OperationError::invalid(why));
    }
    setup.files.put_backend(&name, Some(&profile), |now| {
        if now.backends.contains_key(&name) && !replace {
            let why = format!("a backend is already called {name}. To change it, add --replace");
            return Err(OperationError::new(ErrorCode::NameTaken, why));
        }
        Ok(())
    })?;
    setup.share().await;
    Ok(execution::backend(&setup.files.load()?.for_tools(), name.as_str()))
}

pub async fn test(
    setup: Access<Setup>,
    TestBackend(name, asked): TestBackend,
) -> Result<BackendTest> {
    let (name, seconds) = (known(&setup, &name)?, asked.timeout_s.unwrap_or(20));
    if !(1..=120).contains(&seconds) {
        return Err(OperationError::invalid("the timeout must be from 1 to 120 seconds"));
    }
    let (config, state) = (setup.files.load()?, vec![setup.files.settings_path()]);
    let patience = Duration::from_secs(seconds.into());
    Ok(execution::test(&config.for_tools(), name.as_str(), state, patience).await)
}

pub async fn choose(setup: Access<Setup>, UseBackend(name): UseBackend) -> Result<BackendInfo> {
    let name = known(&setup, &name)?;
    let chosen = Some(name.as_str()).filter(|name| *name != LOCAL_BACKEND);
    setup.files.change(&[("shell.backend", chosen)])?;
    setup.share().await;
    Ok(execution::backend(&setup.files.load()?.for_tools(), name.as_str()))
}

pub async fn remove(setup: Access<Setup>, RemoveBackend(name): RemoveBackend) -> Result {
    let name = remote(known(&setup, &name)?.as_str())?;
    setup.files.put_backend(&name, None, |now| {
        if now.in_use() == name.as_str() {
            let why = format!("{name} is in use. First run: hexis execution use {LOCAL_BACKEND}");
            return Err(OperationError::invalid(why));
        }
        Ok(())
    })?;
    setup.share().await;
    Ok(())
}

fn known(setup: &Setup, name: &str) -> Result<BackendName> {
    let name: BackendName = name.parse().map_err(OperationError::invalid)?;
    setup.files.load()?.settings.shell.profile(name.as_str()).map_err(OperationError::not_found)?;
    Ok(name)
}

fn remote(name: &str) -> Result<BackendName> {
    let name: BackendName = name.parse().map_err(OperationError::invalid)?;
    if name.as_str() == LOCAL_BACKEND {
        return Err(OperationError::invalid("local is the gateway itself, and is always there"));
    }
    Ok(name)
}
