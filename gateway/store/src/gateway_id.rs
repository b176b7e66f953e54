use std::fmt;

use uuid::Uuid;

/// One run of one gateway.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GatewayId(pub i64);

impl GatewayId {
    /// The one gateway of an SQLite database.
    pub(crate) const SOLE: Self = Self(0);

    pub(crate) fn random() -> Self {
        Self((Uuid::new_v4().as_u64_pair().0 >> 1).cast_signed())
    }
}

impl fmt::Display for GatewayId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
