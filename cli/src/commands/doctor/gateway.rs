//! The gateway: its key, its database, its address and its nodes.

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener, UdpSocket};

use hexis_contract::api::{CheckDatabase, ListNodes, ShowStatus};
use hexis_contract::{Node, Status};
use hexis_instance::task::{Cause, Task, TaskError};
use hexis_instance::{Running, Settings};
use hexis_link::discover;
use hexis_protocol::{Carrier, JoinUrl, VERSION};

use super::findings::{Findings, edit};
use super::host;
use crate::client::{Client, ClientError};
use crate::commands::instance;
use crate::home::Home;
use crate::login::Login;
use crate::table::{clip, list};
use crate::{Result, block_on, database, gateway_program};

/// Returns a client, if the gateway answers.
pub fn here(found: &mut Findings, home: &Home) -> Option<Client> {
    let (instance, restore) = (&home.instance, home.command("restore BACKUP"));
    found.pass("gateway.program", gateway_program::require(), "sudo apt install ./hexis_*.deb")?;
    let settings = database::settings(home, std::env::var(database::VARIABLE).ok())
        .and_then(|it| Ok(instance.check(&it).map(|()| it)?));
    let settings = match database::of_service(home) {
        Ok(_) => found.pass("gateway.flags", settings, &edit(&instance.settings_path())),
        // The check of the service has said so.
        Err(_) => None,
    };
    let key = instance.require_key().and_then(|()| instance.fingerprint());
    if let Some(Some(fingerprint)) = found.pass("gateway.key", key, &restore) {
        found.ok("gateway.key", fingerprint);
    }
    let Some(running) =
        found.pass("gateway.process", instance.gateway().holder(), &home.command("up"))?
    else {
        settings.inspect(|settings| stopped(found, home, settings));
        found.fail("gateway.process", "it is not running", &home.command("up"));
        return None;
    };
    let restart = format!("{}; {}", home.command("down"), home.command("up"));
    let client = found.pass("gateway.process", Client::connect(instance), &restart)?;
    if let Err(ClientError::NoToken) = client.call(ShowStatus()) {
        found.fail("gateway.process", "the CLI's token was changed", &restart);
        return None;
    }
    found.ok("gateway.process", format!("pid {}, with its API on {}", running.pid, running.api));
    host::version(found, "gateway.version", &running.version, &restart);
    database(
        found,
        home,
        &running.database,
        client.patient().call(CheckDatabase()).map_err(Into::into),
    );
    let nodes = nodes(found, &client, &running.version);
    reach(found, home, &running, &nodes);
    Some(client)
}

pub fn afar(found: &mut Findings, home: &Home, login: &Login) -> Option<Client> {
    let instance = &home.instance;
    let ask = || -> Result<(Status, Client)> {
        let client = Client::connect(instance)?;
        Ok((client.call(ShowStatus())?, client))
    };
    let (status, client) =
        found.pass("gateway.login", ask(), "hexis doctor    # on the gateway")?;
    found.ok(
        "gateway.login",
        format!("{} answers, over {}", login.address, Login::carrier(instance)),
    );
    host::peer_version(found, "gateway.version", "the gateway", &status.version, VERSION);
    database(
        found,
        home,
        &status.database,
        client.patient().call(CheckDatabase()).map_err(Into::into),
    );
    nodes(found, &client, &status.version);
    Some(client)
}

/// What would keep it from starting.
fn stopped(found: &mut Findings, home: &Home, settings: &Settings) {
    if let (true, Ok(named)) = (home.instance.has_gateway(), home.instance.database(settings)) {
        let checked = gateway_program::ask(&home.instance, &Task::Check(settings.clone()));
        database(found, home, &named.to_string(), checked);
    }
    let (listen, api) = (settings.listen(), settings.api());
    for (flag, address, bound) in [
        ("listen", listen, UdpSocket::bind(listen).map(drop)),
        ("api", api, TcpListener::bind(api).map(drop)),
    ] {
        let other = match &bound {
            Err(error) if error.kind() == ErrorKind::AddrNotAvailable => SocketAddr::new(
                if flag == "api" { [127, 0, 0, 1] } else { [0; 4] }.into(),
                address.port(),
            ),
            _ => SocketAddr::new(
                address.ip(),
                instance::free_address(home).map_or(0, |free| free.port()),
            ),
        };
        let result = bound
            .map(|()| format!("{address} is free"))
            .map_err(|error| format!("cannot listen on {address}: {error}"));
        found.judge(
            &format!("gateway.{flag}"),
            result,
            &home.command(&format!("up --{flag} {other}")),
        );
    }
}

fn database(found: &mut Findings, home: &Home, name: &str, checked: Result) {
    let failure = checked.as_ref().err().and_then(|why| why.downcast_ref::<TaskError>());
    let cause = failure.map(|failure| failure.cause);
    let fix = if name.starts_with("sqlite") || cause == Some(Cause::DatabaseLost) {
        home.command("restore BACKUP")
    } else if cause == Some(Cause::DatabaseMisnamed) {
        home.command("up --database URL")
    } else {
        format!("sudo systemctl start postgresql    # or: {}", home.command("up --database URL"))
    };
    found.judge("gateway.database", checked.map(|()| name), &fix);
}

/// Dials the join URL as a node would. Only a node can tell whether the way from it is open too.
fn reach(found: &mut Findings, home: &Home, running: &Running, nodes: &[Node]) {
    let (listen, port) = (running.listen, running.listen.port());
    let open = home.command(&format!("up --listen 0.0.0.0:{port} --advertise HOST"));
    let Ok(JoinUrl { address, .. }) = running.url.parse() else { return };
    match nodes.iter().find(|node| !node.address.ip().to_canonical().is_loopback()) {
        _ if !listen.ip().is_loopback() || !address.is_direct() => {
            found.ok("gateway.listen", listen)
        }
        Some(node) => found.fail(
            "gateway.listen",
            format!("{listen} is loopback, so {} cannot connect", node.name),
            &open,
        ),
        None => found.warn(
            "gateway.listen",
            format!("{listen} is loopback, so only this machine can join"),
            &open,
        ),
    }
    if let Some(why) = &running.no_tcp {
        let why = format!("nodes need UDP, since it cannot listen on {listen} (TCP): {why}");
        found.warn("gateway.tcp", why, &home.command(&format!("up --listen {}:PORT", listen.ip())));
    }
    let result = match block_on(async { Ok(discover(&address).await) }) {
        Ok(Ok((fingerprint, carrier))) if fingerprint == running.fingerprint => {
            if carrier == Carrier::Tcp && address.is_direct() {
                let fix = format!("sudo ufw allow {}/udp", address.port());
                found.warn("gateway.udp", format!("{address} does not answer over UDP"), &fix);
            }
            Ok(format!("{address} answers from here, over {carrier}"))
        }
        Ok(Ok(_)) => Err(format!("the join URL's {address} leads to another gateway")),
        Ok(Err(hexis_link::Failure::Unreachable(what))) => {
            Err(format!("the join URL does not answer from here: {what}"))
        }
        Ok(Err(why)) => Err(why.to_string()),
        Err(why) => Err(why.to_string()),
    };
    let fix =
        if address.is_direct() { "up --advertise HOST" } else { "up --advertise wss://HOST/PATH" };
    found.judge("gateway.udp", result, &home.command(fix));
    let on_tcp = nodes.iter().filter(|node| node.carrier == Some(Carrier::Tcp));
    let on_tcp: Vec<_> = on_tcp.map(|node| &node.name).collect();
    if !on_tcp.is_empty() {
        found.ok("gateway.tcp", format!("it carries {}", clip(list(on_tcp), 200)));
    }
}

fn nodes(found: &mut Findings, client: &Client, version: &str) -> Vec<Node> {
    const THERE: &str = "hexis doctor    # on that node";
    let nodes: Vec<Node> = found
        .pass("gateway.nodes", client.all(ListNodes::default()), "hexis logs gateway")
        .unwrap_or_default();
    let named = |is_so: &dyn Fn(&Node) -> bool| {
        let names: Vec<_> =
            nodes.iter().filter(|node| is_so(node)).map(|node| &node.name).collect();
        (!names.is_empty()).then(|| clip(list(names), 200))
    };
    match named(&|node| !node.online) {
        _ if nodes.is_empty() => found.warn("gateway.nodes", "it has none", "hexis node invite"),
        Some(names) => found.warn("gateway.nodes", format!("offline: {names}"), THERE),
        None => found.ok("gateway.nodes", format!("{} online", nodes.len())),
    }
    if let Some(names) = named(&|node| node.problem.is_some()) {
        found.fail("gateway.nodes", format!("a broken policy on: {names}"), THERE);
    }
    let others: std::collections::BTreeSet<_> = nodes
        .iter()
        .map(|node| node.version.as_str())
        .filter(|theirs| *theirs != version)
        .collect();
    for theirs in others {
        host::peer_version(
            found,
            "gateway.peers",
            &named(&|node| node.version == theirs).unwrap_or_default(),
            theirs,
            version,
        );
    }
    nodes
}
