//! Lets other gateways use the links that are here.

use std::io;
use std::sync::Arc;

use hexis_protocol::cluster::{LinkName, LinkNews, OnlineLink, PeerRequest};
use hexis_protocol::frame::{self, Frame, FrameError};
use hexis_protocol::limits::{MAX_FRAME, OUTPUT_CHUNK};
use hexis_protocol::quic;
use quinn::{Connection, Incoming, RecvStream, SendStream};

use super::Cluster;
use crate::Mesh;
use crate::route::Link;

impl Cluster {
    pub(super) async fn lend(self: Arc<Self>) {
        while let Some(incoming) = self.endpoint.accept().await {
            self.mesh.spawn(Arc::clone(&self).serve(incoming));
        }
    }

    async fn serve(self: Arc<Self>, incoming: Incoming) {
        let Ok(connection) = incoming.await else { return };
        if quic::peer_key(&connection) != Some(self.key) {
            return;
        }
        self.called.notify_one();
        self.mesh.answer_gateway(&connection).await;
    }
}

impl Mesh {
    pub(super) async fn answer_gateway(self: &Arc<Self>, connection: &Connection) {
        while let Ok((send, receive)) = connection.accept_bi().await {
            let mesh = Arc::clone(self);
            self.spawn(async move { drop(mesh.answer_peer(send, receive).await) });
        }
    }

    /// An unknown request ends its stream.
    async fn answer_peer(
        &self,
        send: SendStream,
        mut receive: RecvStream,
    ) -> Result<(), FrameError> {
        let Some(frame) = Frame::read(&mut receive, MAX_FRAME).await? else { return Ok(()) };
        let find = |name: LinkName| {
            let online = self.presence.direct_link(name.node).filter(|(link, _)| link.name == name);
            online.map(|(link, _)| link).ok_or(io::Error::from(io::ErrorKind::NotConnected))
        };
        match frame.decode()? {
            Some(PeerRequest::Links(())) => self.tell_links(send).await?,
            Some(PeerRequest::Tunnel(name)) => tunnel(&*find(name)?, send, receive).await?,
            Some(PeerRequest::Forget((name, job))) => find(name)?.forget(job).await,
            None => {}
        }
        Ok(())
    }

    async fn tell_links(&self, mut send: SendStream) -> Result<(), FrameError> {
        let _ = send.set_priority(1);
        let mut changes = self.presence.watch();
        let news = |node| match self.presence.direct_link(node) {
            None => LinkNews::Left(node),
            Some((link, serving)) => {
                let age_ms = link.opened.elapsed().as_millis() as u64;
                LinkNews::Online(OnlineLink {
                    link: link.name,
                    journal: link.journal,
                    serving,
                    age_ms,
                })
            }
        };
        while let Ok(node) = changes.try_recv() {
            frame::write(&mut send, &news(node)).await?;
        }
        frame::write(&mut send, &LinkNews::Complete(())).await?;
        frame::write(&mut send, &LinkNews::Addresses(self.own_addresses().await)).await?;
        loop {
            tokio::select! {
                Some(node) = changes.recv() => frame::write(&mut send, &news(node)).await?,
                _ = send.stopped() => return Ok(()),
            }
        }
    }
}

/// Lasts until the node has said all, or either side breaks.
async fn tunnel(link: &Link, to_peer: SendStream, from_peer: RecvStream) -> Result<(), FrameError> {
    let (to_node, from_node) = link.open().await?;
    let ask = async {
        pass(from_peer, to_node).await?;
        std::future::pending().await
    };
    tokio::select! {
        broken = ask => broken,
        answered = pass(from_node, to_peer) => Ok(answered?),
    }
}

async fn pass(from: RecvStream, mut to: SendStream) -> io::Result<()> {
    let mut from = tokio::io::BufReader::with_capacity(OUTPUT_CHUNK, from);
    tokio::io::copy_buf(&mut from, &mut to).await.map(drop)
}
