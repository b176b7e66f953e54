use hexis_protocol::{Capability, JobId, NodeName, PairingCode};
use hexis_store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(
        "another gateway is running on this database with a different key. Gateways that share a \
         database share a key: copy gateway.key from that one's folder into this one's."
    )]
    OtherKey,
    #[error("cannot set up the link to other gateways: {0}")]
    Endpoint(#[from] std::io::Error),
}

/// Why a call was not taken. In all but the last three cases, nothing was run.
#[derive(Debug, thiserror::Error)]
pub enum MeshError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{0}")]
    OverLimit(String),
    #[error("{0} is offline, so nothing was run. Start it with `hexis node run` there.")]
    Offline(NodeName),
    #[error("{node} refused: {reason}")]
    Refused { node: NodeName, reason: String },
    #[error("{capability} on {node} waits for approval. Run: hexis node pairing approve {code}")]
    AwaitsApproval { node: NodeName, capability: Capability, code: PairingCode },
    #[error(
        "{capability} was denied for {node}. To have it asked for again, run on the node: \
         hexis node disable {capability}; hexis node enable {capability}"
    )]
    Denied { node: NodeName, capability: Capability },
    #[error("{node} does not offer {capability}. On the node, run: {}", .capability.enabling_command())]
    NotOffered { node: NodeName, capability: Capability },
    #[error(
        "{node} offered no alias {alias} when it was last heard from, so nothing was done. See: \
         hexis node status"
    )]
    AliasNotOffered { node: NodeName, alias: String },
    #[error(
        "that idempotency key or id belongs to job {0}, which has another node, command or \
         arguments. Use a new key, or see: hexis node jobs show {0}"
    )]
    KeyReused(JobId),
    #[error("the job has no input. Send it first, with PUT /api/jobs/{0}/input")]
    NoInput(JobId),
    #[error(
        "the caller has input, and that rule on {0} takes none, so nothing was run. Its owner can allow it again with --stdin."
    )]
    TakesNoStdin(NodeName),
    #[error("that rule on {0} takes input, and this caller has none to give, so nothing was run")]
    NeedsStdin(NodeName),
    #[error(
        "that rule on {0} runs only for as long as its caller stays, so it cannot be left to run"
    )]
    NeedsCaller(NodeName),
    #[error(
        "the job has {received} bytes of its input, so this part does not fit on. Go on from there."
    )]
    StdinOutOfPlace { received: u64 },
    #[error("the input broke off, and the job has not been told that it ended: {0}")]
    StdinBroken(std::io::Error),
    /// A listing or a copy was begun, and did not succeed.
    #[error("{0}")]
    Files(String),
}
