//! The plugins, and their own routes.

use hexis_contract::api::{CreatePlugin, ListPlugins, ReloadPlugins};
use hexis_contract::{Page, Plugin, PluginFile};

use crate::{Access, Gateway, OperationError, Result, Setup, page};

pub use hexis_plugins::{MAX_BODY, Request, Response};
pub async fn list(gateway: Access, ListPlugins(asked): ListPlugins) -> Result<Page<Plugin>> {
    Ok(page::slice(
        gateway.brain.services.extensions.plugins().roster().await.reports.iter().cloned(),
        asked,
    ))
}

pub async fn reload(gateway: Access, ReloadPlugins(asked): ReloadPlugins) -> Result<Page<Plugin>> {
    let roster = gateway.brain.services.extensions.plugins().reload().await;
    gateway.brain.note_tools().await;
    Ok(page::slice(roster.reports.iter().cloned(), asked))
}

pub async fn create(setup: Access<Setup>, CreatePlugin(new): CreatePlugin) -> Result<PluginFile> {
    Ok(PluginFile {
        path: setup.files.plugins().create(&new.name).map_err(OperationError::invalid)?,
    })
}

impl Gateway {
    pub async fn has_plugin_route(&self, method: &str, path: &str) -> bool {
        self.brain.services.extensions.plugins().roster().await.route(method, path).is_some()
    }

    /// `path` is the request's, decoded.
    pub async fn serve_plugin_route(&self, path: &str, request: Request<'_>) -> Result<Response> {
        let roster = self.brain.services.extensions.plugins().roster().await;
        let route = roster.route(request.method, path);
        let route = route.ok_or_else(|| OperationError::not_found("its plugin has gone"))?;
        let patience = self.setup.files.load()?.settings.tools.timeout_s;
        route.serve(request, patience.duration()).await.map_err(OperationError::upstream)
    }
}
