use hexis_contract::{Decision, PairingState};
use hexis_protocol::{NodeName, PairingCode, TokenName};

#[derive(Debug, thiserror::Error)]
#[error("it belongs to another program")]
pub(crate) struct Foreign;

/// Why a database does not open.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OpenFault {
    /// It is sound, and not Hexis's.
    Foreign,
    /// Its server has no such database, or refuses the user or the password.
    Misnamed,
    Other,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database's disk is full, so nothing was changed. Free some space and try again.")]
    Full,
    #[error("the database failed: {0}. See: hexis logs")]
    Unavailable(sqlx::Error),
    #[error("cannot open the database {database}: {why}")]
    CannotOpen { database: String, cause: OpenFault, why: String },
    #[error(
        "the database {database} was written by a newer Hexis (schema {found}; this one knows \
         {known}), and was left untouched. Upgrade Hexis."
    )]
    Newer { database: String, found: i64, known: i64 },

    #[error("another gateway is using this database. Stop it first: run `hexis down` there.")]
    InUse,
    #[error("the backup does not fit the schema that it names: {0}")]
    Misfit(String),
    #[error("there is no node {0}. To see the nodes, run: hexis node status")]
    NoNode(String),
    #[error("the node {0} was revoked. To pair that machine again, run `hexis node reset` on it.")]
    Revoked(NodeName),
    #[error("{asked} is ambiguous: it matches {matches}. Type more of the id.")]
    Ambiguous { asked: String, matches: String },
    #[error(
        "another node is already called {0}. Choose another name, or free this one with \
         `hexis node rename` or `hexis node revoke`."
    )]
    NameTaken(NodeName),
    #[error("a node has at most {0} tags. Remove some with: hexis node untag")]
    TooManyTags(usize),
    #[error("there is no pairing request {0}. To see them, run: hexis node pairing list")]
    NoPairing(String),
    #[error("the request {code} {}. To see the waiting ones, run: hexis node pairing list", state.verdict())]
    Decided { code: PairingCode, state: PairingState },
    #[error("there is no job {0}. To see the jobs, run: hexis node jobs list")]
    NoJob(String),
    #[error("there is no memory {0}. To see them, run: hexis memory list")]
    NoMemory(String),
    #[error("the memory {0} was corrected already. Its newest version is {1}")]
    Superseded(String, String),
    #[error("there is no document {0}. To see them, run: hexis docs list")]
    NoDocument(String),
    #[error("there is no item {0} on the desk. To see them, run: hexis desk list")]
    NoDeskItem(String),
    #[error("there is no conversation {0}. To see them, run: hexis conversations list")]
    NoConversation(String),
    #[error("there is no approval {0}. To see the waiting ones, run: hexis approvals list")]
    NoCall(String),
    #[error("the call {id} {}. To see the waiting ones, run: hexis approvals list", decision.verdict())]
    CallDecided { id: String, decision: Decision },
    #[error("there is no {0}")]
    NoMindEntry(String),
    #[error("there is no goal {0}. To see them, run: hexis goals list")]
    NoGoal(String),
    #[error("there is no contact {0}. To see them, run: hexis contacts list")]
    NoContact(String),
    #[error("there is no item {0} on the to-do list. To see them, run: hexis backlog list")]
    NoTodo(String),
    #[error("there is no deliberation {0}")]
    NoDeliberation(String),
    #[error("there is no patch {0}")]
    NoPatch(String),
    #[error("that is a sub-agent's part of the conversation {0:.8}. Use that one instead")]
    Delegated(String),
    #[error("no schedule has the id {0}. To see them, run: hexis schedule list")]
    NoSchedule(String),
    #[error("there is no item {0} in the inbox. To see them, run: hexis inbox")]
    NoItem(String),
    #[error("that item was already answered or dismissed. To see the open ones, run: hexis inbox")]
    ItemClosed,
    #[error("somebody has changed the {0} meanwhile, so nothing was saved")]
    Changed(&'static str),
    #[error("it costs {cost} energy, and {left} is left. Each beat brings more.")]
    Exhausted { cost: u32, left: u32 },
    #[error("a beat is under way. To see it, run: hexis heartbeat log")]
    Beating,
    #[error("the beat was taken for lost, and has been closed")]
    BeatOver,
    #[error("entry {0} of the audit chain is damaged, or is not the one that was exported")]
    NoEntry(u64),
    #[error("there is no grant {0}. To see them, run: hexis approvals grants")]
    NoGrant(String),
    #[error(
        "no request has the code {0}. A code lasts an hour. To see them, run: hexis channels pairing list"
    )]
    NoSenderRequest(String),
    #[error("there is no such sender. To see them, run: hexis channels senders list")]
    NoSender,
    #[error("there is no token {0}. To see them, run: hexis tokens list")]
    NoToken(TokenName),
    #[error("a token is already called {0}. Pick another name, or run: hexis tokens revoke {0}")]
    TokenTaken(TokenName),
    #[error("there is no operator {0}. To see them, run: hexis operator list")]
    NoOperator(String),
    #[error(
        "an operator is already called {0}. Pick another name, or run: hexis operator revoke {0}"
    )]
    OperatorTaken(TokenName),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        // SQLITE_FULL, SQLITE_IOERR_SHMSIZE, and PostgreSQL's disk_full.
        match error.as_database_error().and_then(|error| error.code()).as_deref() {
            Some("13" | "4874" | "53100") => Self::Full,
            _ => Self::Unavailable(error),
        }
    }
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> Self {
        Self::Unavailable(error.into())
    }
}

/// Maps the breach of a unique index to `taken`.
pub(crate) fn or_taken(error: sqlx::Error, taken: impl FnOnce() -> StoreError) -> StoreError {
    match error.as_database_error() {
        Some(breach) if breach.is_unique_violation() => taken(),
        _ => error.into(),
    }
}
