//! An operator's connection from another machine. Each of its streams leads to the HTTP API.

use std::sync::Arc;
use std::time::Duration;

use hexis_protocol::Fingerprint;
use hexis_protocol::frame::{self, Frame};
use hexis_protocol::limits::MAX_UNPAIRED_FRAME;
use hexis_protocol::message::{Answer, GatewayEvent, Hello, OperatorRequest, Welcome};
use hexis_protocol::quic::{self, Close};
use hexis_store::NoOperator;
use jiff::Timestamp;
use quinn::{Connection, RecvStream, SendStream};
use tokio::io::{Join, join};

use crate::Mesh;
use crate::link::End;
use crate::lobby::Ticket;

/// How soon a revocation ends what is under way. A new request is checked by itself.
const RECHECK: Duration = Duration::from_secs(1);

pub struct OperatorStream {
    pub operator: Fingerprint,
    /// The digest of the token that each request on it must bear.
    pub token: String,
    pub io: Join<RecvStream, SendStream>,
}

impl Mesh {
    pub async fn next_operator_stream(&self) -> OperatorStream {
        match self.operator_streams.1.lock().await.recv().await {
            Some(stream) => stream,
            None => std::future::pending().await,
        }
    }

    pub(crate) async fn serve_operator(
        self: &Arc<Self>,
        connection: &Connection,
        ticket: Ticket,
        hello: Hello,
        control: &mut SendStream,
    ) -> Result<End, End> {
        let id = quic::peer_key(connection)
            .ok_or_else(|| End::violation("no key was presented"))?
            .fingerprint();
        let operator =
            self.store.admit_operator(id, hello.invite.as_ref(), Timestamp::now()).await??;
        drop(ticket);
        quic::widen_for_operator(connection);
        let name = operator.name.as_str().parse().map_err(End::violation)?;
        let (approved, pending, denied) = Default::default();
        frame::write(control, &GatewayEvent::Welcome(Welcome { name, approved, pending, denied }))
            .await?;

        let take_streams = async {
            loop {
                match connection.accept_bi().await {
                    Ok((send, receive)) => {
                        self.spawn(Arc::clone(self).pass_to_api(id, send, receive))
                    }
                    Err(closed) => break End::violation(closed),
                }
            }
        };
        let revoked = async {
            while !self
                .store
                .operator(id)
                .await
                .is_ok_and(|found| found.is_none_or(|it| it.revoked))
            {
                tokio::time::sleep(RECHECK).await;
            }
        };
        Ok(tokio::select! {
            end = take_streams => end,
            () = revoked => NoOperator::Revoked.into(),
        })
    }

    async fn pass_to_api(
        self: Arc<Self>,
        operator: Fingerprint,
        mut send: SendStream,
        mut receive: RecvStream,
    ) {
        let Ok(Some(first)) = Frame::read(&mut receive, MAX_UNPAIRED_FRAME).await else { return };
        if let Ok(Some(OperatorRequest::Http(token))) = first.decode() {
            let stream = OperatorStream { operator, token, io: join(receive, send) };
            let _ = self.operator_streams.0.send(stream).await;
        } else {
            let _ = frame::write(&mut send, &Answer::Unsupported(first.kind)).await;
        }
    }
}

impl From<NoOperator> for End {
    fn from(why: NoOperator) -> Self {
        let code = if why == NoOperator::Revoked { Close::Revoked } else { Close::Rejected };
        Self { code, reason: why.to_string() }
    }
}
