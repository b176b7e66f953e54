//! A stream that brings part of a job's stdin. Its end is not the input's, which only an empty
//! piece ends.

use hexis_protocol::frame::{self, FrameError};
use hexis_protocol::limits::MAX_REQUEST_FRAME;
use hexis_protocol::message::{JobControl, Reply};
use quinn::{RecvStream, SendStream};
use tokio::sync::Notify;

use crate::runner::Job;

pub(super) async fn take(
    job: &Job,
    mut send: SendStream,
    mut receive: RecvStream,
) -> Result<(), FrameError> {
    let (inlet, finished) = (job.stdin.inlet(), Notify::new());
    let _ = send.set_priority(1);
    let take = async {
        while let Some(order) = frame::read(&mut receive, MAX_REQUEST_FRAME).await? {
            if let JobControl::Input(piece) = order
                && !inlet.put(piece.into_vec())
            {
                break;
            }
        }
        finished.notify_one();
        std::future::pending().await
    };
    let tell = async {
        let mut credit = Some(inlet.credit());
        while let Some(told) = credit {
            frame::write(&mut send, &Reply::Credit(told)).await?;
            credit = tokio::select! {
                credit = inlet.next_credit(told) => credit,
                () = finished.notified() => return frame::write(&mut send, &Reply::Credit(inlet.credit())).await,
            };
        }
        Ok(())
    };
    tokio::select! {
        biased;
        told = tell => told,
        broken = take => broken,
    }
}
