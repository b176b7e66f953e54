//! The gateway from its start to its stop.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hexis_backup::Anchor;
use hexis_brain::Brain;
use hexis_brain::config::{ConfigFiles, Sharing};
use hexis_channels::Channels;
use hexis_contract::Channel;
use hexis_instance::{Instance, Running, Settings};
use hexis_memory::{Memories, Search};
use hexis_mesh::{Folders, Mesh, OperatorStream};
use hexis_operations::{Gateway, Parts, Setup};
use hexis_protocol::{JoinUrl, VERSION};
use hexis_secrets::Seal;
use hexis_store::Store;
use jiff::Timestamp;

use crate::error::ServerError;
use crate::ports::{self, Ports};
use crate::{model, upkeep};

/// A database that has gone away must not keep the gateway from stopping.
const CLOSE_PATIENCE: Duration = Duration::from_secs(2);

/// Serves until `shutdown`. If any `channels` are named, it runs no others.
pub(crate) async fn run(
    instance: &Instance,
    settings: &Settings,
    channels: Vec<Channel>,
    background: bool,
    shutdown: impl Future<Output = ()>,
) -> Result<(), ServerError> {
    instance.check(settings)?;
    // Spawned tasks hold the ports and the database past this function's end, and `down` waits for the lock.
    let lock = instance.lock()?.until_exit();
    let database = instance.database(settings)?;
    instance.require_key()?;
    hexis_backup::require_database(instance, &database).await?;
    let had_key = instance.has_gateway();
    let key = instance.key()?;
    let Ports { nodes, api: listener, is_shared, tcp } =
        Ports::bind(instance, &key, settings).await?;
    let (listen, address, api) = (nodes.bound, nodes.advertised.clone(), listener.local_addr()?);
    let no_tcp = tcp.as_ref().err().cloned();
    let store = Store::open(&database, &key).await?;
    // What a crash has left, while nothing else waits to write.
    if let Err(error) = store.compact().await {
        tracing::warn!("Cannot yet clear what was deleted out of the database's file: {error}");
    }
    hexis_files::ScratchFolder::sweep();
    let mut anchor = Anchor::recall(instance, &database, &store)?;
    if !had_key && store.count_nodes().await? > 0 {
        tracing::warn!(
            "The paired nodes pinned an earlier key, and will refuse this one. Restore {} from a \
             backup, or run `hexis node leave` on each node and join again.",
            instance.key_path().display()
        );
    }
    let cli_token = instance.cli_token()?.map_or_else(|| instance.new_cli_token(), Ok)?;
    let folders = Folders {
        artifacts: instance.captures(),
        analyses: instance.analyses(),
        inputs: instance.inputs(),
    };
    let mesh = Mesh::start(store.clone(), nodes, &key, folders).await?;
    anchor.save().await;
    let search = Search::new(store.clone(), instance.cache(), model::choice(instance));
    let memories = Arc::new(Memories::new(search));
    let hidden = instance.state_paths(&database);
    let (files, clock) = (ConfigFiles::new(instance.folder()), Arc::new(Timestamp::now));
    let sharing = Sharing::new(files.clone(), store.clone(), Seal::of(&key));
    // A failure is logged when it lasts.
    let _ = sharing.exchange().await;
    let brain = Brain::start(Arc::clone(&mesh), Arc::clone(&memories), files, hidden, clock).await;
    let channels = Channels::new(Arc::clone(&brain), Arc::clone(&mesh), channels);

    let fingerprint = key.public().fingerprint();
    let url = JoinUrl { address, fingerprint: Some(fingerprint), invite: None };
    let running = Running {
        pid: std::process::id(),
        version: VERSION.to_owned(),
        started_at: Timestamp::now(),
        background,
        listen,
        no_tcp,
        api,
        fingerprint,
        url: url.to_string(),
        database: database.to_string(),
    };
    lock.publish(&running)?;
    tracing::info!(
        "Hexis {VERSION} takes nodes on {listen}, serves its API on {api}, and stores in {database}"
    );
    if let Some(why) = &running.no_tcp {
        tracing::warn!("Nodes need UDP, since it cannot listen on {listen} (TCP): {why}");
    }
    tracing::info!("Join URL: {url}");

    let setup = Setup::new(instance.clone(), Some(settings.clone()));
    let parts = Parts {
        store: store.clone(),
        mesh: Arc::clone(&mesh),
        memories,
        brain: Arc::clone(&brain),
        channels: Arc::clone(&channels),
        sharing: Arc::clone(&sharing),
    };
    let (router, paths) =
        hexis_api::router(Arc::new(Gateway::new(setup, parts, running, url, &cli_token)));
    let taker = Arc::clone(&mesh);
    let links = is_shared
        .then(|| Arc::new(move |stream| taker.take_connection(stream)) as hexis_api::Links);
    tokio::select! {
        never = hexis_api::serve(listener, router.clone(), links) => match never {},
        never = ports::serve_nodes(tcp.ok().flatten(), &mesh) => match never {},
        never = serve_operators(&mesh, router) => match never {},
        never = upkeep::prune(&mesh, &brain, instance) => match never {},
        never = upkeep::uphold(&mesh, instance) => match never {},
        never = upkeep::settle() => match never {},
        never = sharing.keep() => match never {},
        never = anchor.keep() => match never {},
        never = brain.tend(paths) => match never {},
        never = brain.attend() => match never {},
        never = channels.run() => match never {},
        () = shutdown => {}
    }
    channels.stop();
    let _ = tokio::time::timeout(CLOSE_PATIENCE, brain.turns.stop()).await;
    brain.services.close();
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
