//! What keeps a retry from paying twice. A job is noted before its service hears of it.

use hexis_local::web::service::{Request, ServiceError};
use hexis_store::{PaidJob, Store};
use serde_json::Value;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::files::Workspaces;
use crate::{Clock, ToolError};

pub(super) const AGAIN: &str = "To pay for another, call with again set to true.";

#[derive(Clone)]
pub(crate) struct PaidJobs {
    pub store: Store,
    pub workspaces: Workspaces,
    pub clock: Clock,
}

impl PaidJobs {
    /// The earlier job that `order` would repeat. Without one, the job `id` may begin.
    pub(super) async fn claim(
        &self,
        id: Uuid,
        order: &Value,
        again: bool,
    ) -> Result<Option<PaidJob>, ToolError> {
        let digest = format!("{:02x?}", &Sha256::digest(order.to_string())[..]);
        match self.store.claim_paid_job(id, &digest, again, (self.clock)()).await? {
            Some(PaidJob { task: None, file: None, .. }) => Err(ToolError::Failed(format!(
                "the same was asked for before. It is under way, or was lost and may have been charged for, so it is not asked for again. {AGAIN}"
            ))),
            earlier => Ok(earlier),
        }
    }

    /// Sends the job's one request. `key` is the name of the secret that it goes with.
    pub(super) async fn begin(
        &self,
        id: Uuid,
        request: Request,
        key: &str,
    ) -> Result<Value, ToolError> {
        let advice = match request.json().await {
            Ok(answer) => return Ok(answer),
            Err(ServiceError::InDoubt(why)) => {
                return Err(ToolError::Failed(format!(
                    "{why}. It may have been charged for. {AGAIN}"
                )));
            }
            Err(why @ ServiceError::Refused { status: 401, .. }) => {
                format!("{why}. Set a valid key: hexis tools set-api-key {key} KEY")
            }
            Err(why) => format!("{why}. Nothing was made."),
        };
        self.store.release_paid_job(id).await?;
        Err(ToolError::Failed(advice))
    }
}
