//! The gateway from its start to its stop.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hexis_backup::Anchor;
use hexis_brain::Brain;
use hexis_brain::config::{ConfigFiles, Sharing};
use hexis_instance::{Instance, Running, Settings};
use hexis_memory::{Memories, Model};
use hexis_mesh::{Folders, Mesh, OperatorStream};
use hexis_operations::{Gateway, Parts, Setup};
use hexis_protocol::{JoinUrl, Keypair, VERSION, quic};
use hexis_secrets::Seal;
use hexis_store::Store;
use jiff::Timestamp;
use quinn::Endpoint;
use tokio::net::TcpListener;

use crate::error::ServerError;
use crate::upkeep;

/// A database that has gone away must not keep the gateway from stopping.
const CLOSE_PATIENCE: Duration = Duration::from_secs(2);

/// Serves until `shutdown`.
pub(crate) async fn run(
    instance: &Instance,
    settings: &Settings,
    background: bool,
    shutdown: impl Future<Output = ()>,
) -> Result<(), ServerError> {
    instance.check(settings)?;
    let lock = instance.lock()?;
    let database = instance.database(settings)?;
    instance.require_key()?;
    hexis_backup::require_database(instance, &database).await?;
    let had_key = instance.has_gateway();
    let key = instance.key()?;
    let (endpoint, listen) = bind_nodes(instance, &key, settings.listen())?;
    let (listener, api) = bind_api(settings.api()).await?;
    let store = Store::open(&database, &key).await?;
    // What a crash has left, while nothing else waits to write.
    if let Err(error) = store.compact().await {
        tracing::warn!("Cannot yet clear what was deleted out of the database's file: {error}");
    }
    let mut anchor = Anchor::recall(instance, &database, &store)?;
    if !had_key && store.count_nodes().await? > 0 {
        tracing::warn!(
            "The paired nodes pinned an earlier key, and will refuse this one. Restore {} from a \
             backup, or run `hexis node leave` on each node and join again.",
            instance.key_path().display()
        );
    }
    let cli_token = instance.cli_token()?.map_or_else(|| instance.new_cli_token(), Ok)?;
    let folders = Folders { artifacts: instance.captures(), inputs: instance.inputs() };
    let mesh = Mesh::start(store.clone(), endpoint, &key, folders).await?;
    anchor.save().await;
    let memories = Arc::new(Memories::new(store.clone(), Model::new(instance.cache())));
    let hidden = instance.state_paths(&database);
    let (files, clock) = (ConfigFiles::new(instance.folder()), Arc::new(Timestamp::now));
    let sharing = Arc::new(Sharing::new(files.clone(), store.clone(), Seal::of(&key)));
    // A failure is logged when it lasts.
    let _ = sharing.exchange().await;
    let brain = Brain::start(Arc::clone(&mesh), Arc::clone(&memories), files, hidden, clock).await;

    let fingerprint = key.public().fingerprint();
    let url = JoinUrl {
        address: settings.advertised(listen)?,
        fingerprint: Some(fingerprint),
        invite: None,
    };
    let running = Running {
        pid: std::process::id(),
        version: VERSION.to_owned(),
        started_at: Timestamp::now(),
        background,
        listen,
        api,
        fingerprint,
        url: url.to_string(),
        database: database.to_string(),
    };
    lock.publish(&running)?;
    tracing::info!(
        "Hexis {VERSION} takes nodes on {listen} (UDP), serves its API on {api}, and stores in {database}"
    );
    tracing::info!("Join URL: {url}");

    let setup = Setup::new(instance.clone(), Some(settings.clone()));
    let parts = Parts {
        store: store.clone(),
        mesh: Arc::clone(&mesh),
        memories,
        brain: Arc::clone(&brain),
        sharing: Arc::clone(&sharing),
    };
    let (router, paths) =
        hexis_api::router(Arc::new(Gateway::new(setup, parts, running, url, &cli_token)));
    tokio::select! {
        never = hexis_api::serve(listener, router.clone()) => match never {},
        never = serve_operators(&mesh, router) => match never {},
        never = upkeep::prune(&mesh, &brain, instance) => match never {},
        never = upkeep::uphold(&mesh, instance) => match never {},
        never = sharing.keep() => match never {},
        never = anchor.keep() => match never {},
        never = brain.tend(paths) => match never {},
        never = brain.attend() => match never {},
        () = shutdown => {}
    }
    tokio::join!(mesh.stop(), hexis_mcp::end_all());
    anchor.save().await;
    let _ = tokio::time::timeout(CLOSE_PATIENCE, store.close()).await;
    tracing::info!("Stopped");
    Ok(())
}

async fn serve_operators(mesh: &Mesh, router: Router) -> Infallible {
    loop {
        let OperatorStream { operator, token, io } = mesh.next_operator_stream().await;
        tokio::spawn(hexis_api::serve_operator(io, operator, token, router.clone()));
    }
}

fn bind_nodes(
    instance: &Instance,
    key: &Keypair,
    address: SocketAddr,
) -> Result<(Endpoint, SocketAddr), ServerError> {
    let bind = |port| {
        let endpoint = quic::listen(key, SocketAddr::new(address.ip(), port))?;
        endpoint.local_addr().map(|bound| (endpoint, bound))
    };
    let any_port = address.port() == 0;
    if let Some(Ok(bound)) = instance.picked_port().filter(|_| any_port).map(bind) {
        return Ok(bound);
    }
    let failed = |source| ServerError::Bind { address, protocol: "UDP", flag: "--listen", source };
    let (endpoint, bound) = bind(address.port()).map_err(failed)?;
    if any_port {
        instance.note_picked_port(bound.port())?;
    }
    Ok((endpoint, bound))
}

async fn bind_api(address: SocketAddr) -> Result<(TcpListener, SocketAddr), ServerError> {
    let failed = |source| ServerError::Bind { address, protocol: "TCP", flag: "--api", source };
    let listener = TcpListener::bind(address).await.map_err(failed)?;
    let bound = listener.local_addr().map_err(failed)?;
    Ok((listener, bound))
}
