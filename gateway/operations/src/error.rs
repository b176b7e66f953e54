//! Why an operation failed, in the API's codes. Each surface adds its own next step.

use hexis_accounts::AccountError;
use hexis_brain::BrainError;
use hexis_brain::config::ConfigError;
use hexis_channels::SetupError;
use hexis_contract::{ErrorCode, ErrorDetail};
use hexis_files::FileError;
use hexis_instance::InstanceError;
use hexis_mesh::MeshError;
use hexis_mind::MindError;
use hexis_secrets::SecretError;
use hexis_store::StoreError;
use hexis_tools::ToolError;

#[derive(Debug)]
pub struct OperationError {
    pub detail: ErrorDetail,
    /// The HTTP status that says most about it.
    pub status: u16,
}

pub type Result<T = (), E = OperationError> = std::result::Result<T, E>;

impl OperationError {
    pub fn new(code: ErrorCode, message: impl ToString) -> Self {
        Self { detail: ErrorDetail { code, message: message.to_string() }, status: code.status() }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(ErrorCode::Invalid, message)
    }

    pub fn too_large(message: impl ToString) -> Self {
        Self { status: 413, ..Self::invalid(message) }
    }

    pub fn not_found(message: impl ToString) -> Self {
        Self::new(ErrorCode::NotFound, message)
    }

    pub fn unavailable(message: impl ToString) -> Self {
        Self::new(ErrorCode::Unavailable, message)
    }

    pub fn upstream(message: impl ToString) -> Self {
        Self::new(ErrorCode::Upstream, message)
    }
}

impl From<StoreError> for OperationError {
    fn from(error: StoreError) -> Self {
        use StoreError::*;
        match error {
            Full => Self::new(ErrorCode::DiskFull, error),
            Unavailable(_) | CannotOpen { .. } | Newer { .. } | InUse | Misfit(_) => {
                Self::unavailable(error)
            }
            NoNode(_) | NoPairing(_) | NoJob(_) | NoMemory(_) | NoToken(_) | NoConversation(_)
            | NoCall(_) | NoGrant(_) | NoGoal(_) | NoSchedule(_) | NoItem(_) | NoOperator(_)
            | NoSenderRequest(_) | NoSender | NoDocument(_) | NoDeskItem(_) | NoMindEntry(_)
            | NoContact(_) | NoTodo(_) | NoDeliberation(_) | NoPatch(_) => Self::not_found(error),
            Delegated(_) => Self::invalid(error),
            Beating | BeatOver | Exhausted { .. } => Self::new(ErrorCode::Busy, error),
            Changed(_) | Superseded(..) => Self::new(ErrorCode::Changed, error),
            TooManyTags(_) => Self::invalid(error),
            NoEntry(_) => Self::new(ErrorCode::Damaged, error),
            Revoked(_) => Self::new(ErrorCode::Revoked, error),
            Ambiguous { .. } => Self::new(ErrorCode::Ambiguous, error),
            NameTaken(_) | TokenTaken(_) | OperatorTaken(_) => {
                Self::new(ErrorCode::NameTaken, error)
            }
            Decided { .. } | CallDecided { .. } | ItemClosed => {
                Self::new(ErrorCode::Decided, error)
            }
        }
    }
}

impl From<MeshError> for OperationError {
    fn from(error: MeshError) -> Self {
        use MeshError::*;
        match error {
            Store(error) => error.into(),
            OverLimit(_)
            | NoInput(_)
            | NeedsStdin(_)
            | NeedsCaller(_)
            | StdinOutOfPlace { .. }
            | StdinBroken(_) => Self::invalid(error),
            TakesNoStdin(_) => Self::new(ErrorCode::TakesNoStdin, error),
            Files(_) => Self::new(ErrorCode::CopyFailed, error),
            Offline(_) => Self::new(ErrorCode::Offline, error),
            Refused { .. } | NotOffered { .. } | AliasNotOffered { .. } => {
                Self::new(ErrorCode::Refused, error)
            }
            AwaitsApproval { .. } | Denied { .. } => Self::new(ErrorCode::NotApproved, error),
            KeyReused(_) => Self::new(ErrorCode::KeyReused, error),
        }
    }
}

impl From<BrainError> for OperationError {
    fn from(error: BrainError) -> Self {
        use BrainError::*;
        match error {
            Store(error) => error.into(),
            Mesh(error) => error.into(),
            Config(error) => error.into(),
            Mind(error) => error.into(),
            File(error) => error.into(),
            Invalid(_) | Private => Self::invalid(error),
            Tool(error) => error.into(),
            Busy | Crowded => Self::new(ErrorCode::Busy, error),
            NoTurn => Self::not_found(error),
        }
    }
}

impl From<MindError> for OperationError {
    fn from(error: MindError) -> Self {
        use MindError::*;
        match error {
            Store(error) => error.into(),
            Invalid(_) => Self::invalid(error),
            Dangling(_) => Self::new(ErrorCode::Dangling, error),
            Refused(_) => Self::new(ErrorCode::Refused, error),
            Decided(_) => Self::new(ErrorCode::Decided, error),
            Model(_) => Self::upstream(error),
            Io(_) => Self::unavailable(error),
        }
    }
}

impl From<ToolError> for OperationError {
    fn from(error: ToolError) -> Self {
        use ToolError::*;
        match error {
            Store(error) => error.into(),
            Mesh(error) => error.into(),
            Invalid(_) | Forbidden(_) | NotRun(_) | Cancelled => Self::invalid(error),
            NotFound(_) => Self::not_found(error),
            NotSetUp(_) => Self::new(ErrorCode::NotSetUp, error),
            Server(_) | Failed(_) => Self::upstream(error),
        }
    }
}

impl From<ConfigError> for OperationError {
    fn from(error: ConfigError) -> Self {
        use ConfigError::*;
        match error {
            NoSetting { .. } | NoServer(_) | NoChannel(_) => Self::not_found(error),
            BadValue { .. }
            | Secret(SecretError::BadKey(_))
            | NoSecret { .. }
            | Server(_)
            | Channel(_) => Self::invalid(error),
            ServerExists(_) => Self::new(ErrorCode::NameTaken, error),
            _ => Self::new(ErrorCode::NotSetUp, error),
        }
    }
}

impl From<AccountError> for OperationError {
    fn from(error: AccountError) -> Self {
        use AccountError::*;
        match error {
            Invalid(_) | Rejected(_) => Self::invalid(error),
            NotFound(_) => Self::not_found(error),
            Changed(_) => Self::new(ErrorCode::Changed, error),
            Failed(_) | InDoubt(_) => Self::upstream(error),
        }
    }
}

impl From<SetupError> for OperationError {
    fn from(error: SetupError) -> Self {
        match error {
            SetupError::Config(error) => error.into(),
            SetupError::Refused(_) => Self::invalid(error),
            SetupError::Unavailable(_) => Self::upstream(error),
        }
    }
}

impl From<FileError> for OperationError {
    fn from(error: FileError) -> Self {
        Self::unavailable(error)
    }
}

impl From<InstanceError> for OperationError {
    fn from(error: InstanceError) -> Self {
        Self::unavailable(error)
    }
}
